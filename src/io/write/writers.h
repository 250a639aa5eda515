#pragma once

#include "io/table_writer.h"

namespace limno {

std::unique_ptr<TableWriter> open_csv_writer(const std::filesystem::path& path, std::span<const OutputColumn> columns,
                                             CellStyle style, const Context& context);
std::unique_ptr<TableWriter> open_jsonl_writer(const std::filesystem::path& path, std::span<const OutputColumn> columns,
                                               CellStyle style, const Context& context);
std::unique_ptr<TableWriter> open_parquet_writer(const std::filesystem::path& path, std::vector<OutputColumn> columns,
                                                 const Context& context);
std::unique_ptr<TableWriter> open_memory_writer(const std::filesystem::path& location,
                                                std::vector<OutputColumn> columns, const Context& context);

}  // namespace limno
