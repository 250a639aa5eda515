#include "cluster/pieces/cut_source.h"

#include <algorithm>

namespace limno::cluster {
namespace {

constexpr std::uint64_t most_portion_bytes = std::uint64_t{256} << 20U;
constexpr std::uint64_t least_slice_bytes = std::uint64_t{4} << 10U;
// Opening a file takes about as long as reading this much of one.
constexpr std::uint64_t bytes_for_opening = std::uint64_t{1} << 10U;

bool is_sliceable(const FileEntry& file, const ReadRequest& request) {
  try {
    return can_slice(file, request);
  } catch (const Error&) {
    // The task that reads it tells of this, unless an earlier file has a fault too.
    return false;
  }
}

}  // namespace

std::vector<FilePortion> cut_source(std::span<const FileEntry> files, const ReadRequest& request, std::size_t workers,
                                    const std::set<std::string>& whole) {
  std::uint64_t total = 0;
  for (const FileEntry& file : files) total += file.size + bytes_for_opening;
  const std::uint64_t rounds = total / (workers * most_portion_bytes) + 1;
  const std::uint64_t share = total / (workers * rounds) + 1;

  std::vector<std::uint32_t> slices(files.size(), 1);
  parallel_for(request.context, files.size(), [&](std::size_t i, unsigned) {
    const std::uint64_t wanted = std::min((files[i].size + share / 2) / share, files[i].size / least_slice_bytes);
    if (wanted > 1 && !whole.contains(files[i].name) && is_sliceable(files[i], request)) {
      slices[i] = static_cast<std::uint32_t>(wanted);
    }
  });

  std::vector<FilePortion> portions;
  std::uint64_t before = 0;
  std::optional<std::uint64_t> open_share;  // that of the last portion, if more files may join it
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::uint64_t size = files[i].size + bytes_for_opening;
    const std::uint64_t own_share = (before + size / 2) / share;
    before += size;
    const bool joins = slices[i] == 1 && open_share == own_share;
    for (std::uint32_t slice = 0; slice < slices[i]; ++slice) {
      if (!joins) portions.push_back({.files_before = i, .slice = {slice, slices[i]}});
      portions.back().files.push_back({files[i].name, files[i].size});
      portions.back().files_after = files.size() - i - 1;
    }
    open_share = slices[i] == 1 ? std::optional(own_share) : std::nullopt;
  }
  return portions;
}

std::vector<FilePortion> files_apart(std::span<const FilePortion> portions) {
  std::vector<FilePortion> apart;
  for (const auto& [files, before, after, slice] : portions) {
    for (std::size_t i = 0; i < files.size(); ++i) {
      apart.push_back({{files[i]}, before + i, after + files.size() - i - 1, slice});
    }
  }
  return apart;
}

}  // namespace limno::cluster
