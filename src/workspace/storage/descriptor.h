#pragma once

#include <fcntl.h>

#include "io/descriptor.h"

namespace limno::storage {

constexpr FolderKind workspace_folder = {"a", "workspace"};

inline Error file_error(const std::filesystem::path& path, std::string_view action, int cause) {
  return limno::file_error(workspace_folder, path, action, cause);
}

struct Descriptor : OpenFile {
  Descriptor(std::filesystem::path path, int flags) : OpenFile(workspace_folder, std::move(path), flags) {}
};

// Makes the names in it durable.
inline void sync_folder(const std::filesystem::path& folder) { Descriptor(folder, O_RDONLY | O_DIRECTORY).sync(); }

}  // namespace limno::storage
