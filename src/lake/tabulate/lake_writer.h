#pragma once

#include <filesystem>
#include <mutex>
#include <span>
#include <vector>

#include "lake/tabulate/tabulation.h"

namespace limno::lake {

// Writes the tables of one graph, and keeps account of them. Any thread may call it.
class LakeWriter {
 public:
  LakeWriter(std::filesystem::path folder, std::size_t graph_rows, const Context& context)
      : folder_(std::move(folder)), context_(context), held_(Buffer<bool>::zeroed(graph_rows)) {}

  // The name of `file` is given without an extension, and its rows are counted here.
  void write(TabulatedFile file, std::span<const ColumnPtr> columns);
  // Notes that some table holds these triples.
  void hold(std::span<const RowId> triples);

  Tabulation finish(std::size_t triples) &&;

 private:
  std::filesystem::path folder_;
  const Context& context_;
  std::mutex mutex_;
  std::vector<TabulatedFile> files_;
  Buffer<bool> held_;
};

}  // namespace limno::lake
