#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/source.h"

namespace limno {

// Keeps a job from writing over what it reads, or writing one file twice. Links and `..` do not get past it.
class FileGuard {
 public:
  // `role` is for the message, such as "the rules file".
  void protect(const std::filesystem::path& file, std::string role);
  // The source's file, or all that its folder or glob would take in.
  void protect(const SourceSpec& source);
  // All of the folder but its `files`.
  void protect_workspace(const std::filesystem::path& folder);

  // After all inputs are protected. Throws Error if `path` must not be written, and else protects it too.
  void claim(const std::filesystem::path& path);

 private:
  struct Protected {
    std::filesystem::path path;
    std::string role;
    bool has_parts = false;           // it may be a folder or a glob
    std::filesystem::path free_part;  // a folder in it that may be written to, if any
  };
  std::vector<Protected> protected_;
};

}  // namespace limno
