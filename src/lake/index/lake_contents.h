#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "lake/index/manifest.h"

// Which files of a lake are tables, and why the others are not.
namespace limno::lake {

struct LakeListing {
  std::vector<StoredFile> files;  // in order of path, each with only its size and time
  std::vector<Omission> omissions;
};

// At any depth, but not within `index`. Throws Error if the lake itself cannot be listed.
LakeListing list_lake(const std::filesystem::path& lake, const std::filesystem::path& index, const Context& context);

// Stamps the file and hands over its tables one at a time. What cannot be read goes into its omissions.
void read_tables(const std::filesystem::path& lake, StoredFile& file, const Context& context,
                 const std::function<void(const std::string& path, const Table& table)>& take);

// Roughly what it would take as plain text.
std::uint64_t unpacked_size(const StoredFile& file);

}  // namespace limno::lake
