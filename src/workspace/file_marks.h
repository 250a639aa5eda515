#pragma once

#include <filesystem>
#include <string>

#include "io/input.h"

// Telling whether a file has changed.
namespace limno {

// Changes whenever the file does. Empty if it is no regular file.
std::string stamp_of(const std::filesystem::path& path);
// Whether the file could still change without its stamp doing so, as its clock has not ticked since it was written.
bool is_freshly_written(const std::filesystem::path& path);

struct ContentHashes {
  std::string whole;
  std::string start;  // what `whole` would be for just the first bytes; empty if the file has no more than those
};
ContentHashes hash_content(const File& file, std::uint64_t start_bytes, const Context& context);

}  // namespace limno
