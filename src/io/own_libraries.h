#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace limno {

// A file that came with Limno: beside the binary that holds this code, or in the folder `limno` there once installed.
std::optional<std::filesystem::path> own_library(const std::string& name);

// As dlopen(), but it prefers the copy that an installed Limno carries to any that the process has loaded.
void* open_library(const std::string& name);

}  // namespace limno
