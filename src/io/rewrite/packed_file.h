#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "io/input.h"
#include "io/output_file.h"

namespace limno::rewrite {

// An OutputFile that may be compressed.
class PackedFile {
 public:
  class Packer;

  PackedFile(std::filesystem::path path, Compression compression);
  ~PackedFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void pack(std::string_view bytes, bool last);

  OutputFile file_;
  std::unique_ptr<Packer> packer_;
  Buffer<char> packed_;
};

}  // namespace limno::rewrite
