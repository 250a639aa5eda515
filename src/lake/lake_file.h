#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "base/integers.h"
#include "io/source.h"

namespace limno::lake {

// What tells whether a file has changed. The digest is read only when the size or the time differs.
struct FileStamp {
  std::uint64_t size = 0;
  std::int64_t modified = 0;  // mtime + ctime; 0 if so recent that another write could have left it as it was
  UInt128 digest = 0;
};

// Here and below, a sheet of a workbook that has several is "book.xlsx#sheet". This gives the file that holds it.
std::filesystem::path file_of_table(const std::filesystem::path& table);

// With no digest. Nothing unless it is a regular file.
std::optional<FileStamp> glance_at(const std::filesystem::path& file);

FileStamp stamp_file(const std::filesystem::path& file, const Context& context);

// Whether it is gone, or holds other bytes.
bool has_changed(const std::filesystem::path& file, const FileStamp& stamp, const Context& context);

// All columns of one table, read as the index read it. `path` is within the lake, and is never taken for a glob.
Source read_lake_table(const std::filesystem::path& lake, const std::string& path, const Context& context);

}  // namespace limno::lake
