#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "base/diagnostic.h"

// Files in a folder that Limno keeps for itself.
namespace limno {

// What such a folder is, for errors and their codes.
struct FolderKind {
  std::string_view article, noun;  // "a", "workspace"
};

// "PATH: cannot DO: CAUSE", with the remedy for that errno.
Error file_error(FolderKind kind, const std::filesystem::path& path, std::string_view action, int cause);

// An open file or folder. Every failure is an Error that names it.
class OpenFile {
 public:
  OpenFile(FolderKind kind, std::filesystem::path path, int flags);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  int get() const { return number_; }
  void write(std::span<const std::byte> bytes) const;
  // Fills all of `out`.
  void read_at(std::uint64_t offset, std::span<std::byte> out) const;
  void sync() const;

 private:
  FolderKind kind_;
  std::filesystem::path path_;
  int number_;
};

// The right to write to a folder. It ends with its process, however that ends.
class FolderLock {
 public:
  // Throws Error, naming the holder, if there is one.
  FolderLock(FolderKind kind, const std::filesystem::path& folder, std::string_view file_name);
  ~FolderLock();

 private:
  OpenFile file_;
};

}  // namespace limno
