#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "io/portions.h"

namespace limno::cluster {

// Deals a source's files into portions of about one size, in order: one for each worker, or more if those would be too
// large to hold. Files that are named in `whole` are not sliced.
std::vector<FilePortion> cut_source(std::span<const FileEntry> files, const ReadRequest& request, std::size_t workers,
                                    const std::set<std::string>& whole);

// The same files and slices, with no two in one portion.
std::vector<FilePortion> files_apart(std::span<const FilePortion> portions);

}  // namespace limno::cluster
