#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "base/diagnostic.h"

namespace limno::storage {

// "PATH: cannot DO: CAUSE", with the remedy for that errno.
Error file_error(const std::filesystem::path& path, std::string_view action, int cause);

// An open file or folder. Every failure is an Error that names it.
class Descriptor {
 public:
  Descriptor(std::filesystem::path path, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return number_; }
  void write(std::span<const std::byte> bytes) const;
  void sync() const;

 private:
  std::filesystem::path path_;
  int number_;
};

// Makes the names in it durable.
void sync_folder(const std::filesystem::path& folder);

}  // namespace limno::storage
