#pragma once

#include <span>

#include "io/loaded_file.h"
#include "io/part.h"

namespace limno {

// A reading with no columns yet. It has these files, and those of the spec's own reading.
Reading reading_of_files(std::span<const LoadedFile> files, const SourceSpec& spec);

// Gives a table that was read from `files`, and its reading, the columns of the spec's reading in their order.
// Throws Error for a column that does not belong, or that all the source's files have lost.
void conform(Table& table, Reading& reading, std::span<const LoadedFile> files, const ReadRequest& request);

ColumnPtr null_column(const Field& field, std::size_t rows);

}  // namespace limno
