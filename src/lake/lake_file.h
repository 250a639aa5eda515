#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "base/integers.h"
#include "io/source.h"

namespace limno::lake {

// What tells whether a file has changed. The digest is read only when the size or the time differs.
struct FileStamp {
  std::uint64_t size = 0;
  std::int64_t modified = 0;  // nanoseconds
  UInt128 digest = 0;
};

FileStamp stamp_file(const std::filesystem::path& file, const Context& context);

// Whether it is gone, or holds other bytes.
bool has_changed(const std::filesystem::path& file, const FileStamp& stamp, const Context& context);

// All columns of one table, read as the index read it. `path` is within the lake, and is never taken for a glob.
Source read_lake_table(const std::filesystem::path& lake, const std::string& path, const Context& context);

}  // namespace limno::lake
