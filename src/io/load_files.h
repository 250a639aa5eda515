#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/column_set.h"

// The steps of read_source that come before the files are made one table.
namespace limno {

// The source's files that are loaded elsewhere.
struct OtherFiles {
  std::size_t before = 0, after = 0;
};

std::vector<LoadedFile> load_files(std::span<const FileEntry> entries, ColumnSet& columns, OtherFiles others = {});

LoadedFile to_loaded_file(Content content, const std::string& name, ColumnSet& columns);
// Adds a column for each `key=value` folder in the file's name.
void add_partitions(LoadedFile& file, ColumnSet& columns, CellScratch& scratch);

// Throws Error if only some of them are.
bool are_graphs(std::span<const LoadedFile> files, const SourceSpec& spec);
[[noreturn]] void refuse_graphs_with_tables(const SourceSpec& spec, const std::string& graph, const std::string& table);

}  // namespace limno
