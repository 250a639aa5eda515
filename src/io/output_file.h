#pragma once

#include <atomic>
#include <filesystem>
#include <string>
#include <string_view>

namespace limno {

// A file that appears whole or not at all. It is written under a temporary name beside `path`, whose folder is made if
// need be, and takes its real name in commit(). A device or a pipe, such as /dev/stdout, is written directly.
// Every failure, a full disk included, is an Error. For one thread at a time.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Removes what was not committed, and leaves an older file of that name as it was.
  ~OutputFile();

  void write(std::string_view bytes);
  // Gives it its real name with what was written so far, and keeps it open for more. For a file that others follow.
  void publish();
  void commit();

 private:
  void create_temporary();
  void write_through(std::string_view bytes);
  void discard() noexcept;
  [[noreturn]] void fail(int cause);

  std::filesystem::path path_, target_;  // as the user gave it, and with links followed
  std::string temporary_, buffer_;
  std::atomic<const char*>* pending_ = nullptr;
  int descriptor_ = -1;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

// Removes the temporary file of every open OutputFile. For a signal handler that is about to end the process.
void remove_pending_outputs() noexcept;

}  // namespace limno
