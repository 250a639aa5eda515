#pragma once

#include <filesystem>
#include <string_view>

#include "server/routes.h"

namespace limno::server {

// An upload, which appears under its name whole or not at all. Until then it lies beside the folder of uploads, where
// no source that reads that folder can see it. Its methods throw HttpError.
class IncomingFile {
 public:
  IncomingFile(const Paths& paths, std::filesystem::path file);
  ~IncomingFile();
  IncomingFile(const IncomingFile&) = delete;
  IncomingFile& operator=(const IncomingFile&) = delete;

  void write(std::string_view bytes);
  // Durable on return.
  void finish();

 private:
  [[noreturn]] void fail(int error) const;

  std::filesystem::path file_, temporary_;
  int descriptor_ = -1;
};

// Removes the parts that a server left when it was killed.
void remove_unfinished_uploads(const Paths& paths);

}  // namespace limno::server
