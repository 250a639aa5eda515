#pragma once

#include <filesystem>
#include <optional>

namespace limno {

// Copies a file that `discover` is about to replace to a new name beside it, and gives that name.
// Nothing needs keeping of a file that is missing, empty, or just as `discover` wrote it.
std::optional<std::filesystem::path> keep_edits(const std::filesystem::path& output);

}  // namespace limno
