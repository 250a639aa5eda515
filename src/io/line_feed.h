#pragma once

#include <string>

#include "base/buffer.h"
#include "base/context.h"

namespace limno {

// The lines of a file or pipe, or of standard input for "-", as they arrive.
class LineFeed {
 public:
  LineFeed(const std::string& location, const Context& context);
  LineFeed(const LineFeed&) = delete;
  LineFeed& operator=(const LineFeed&) = delete;
  ~LineFeed();

  const std::string& name() const { return name_; }
  // Whether it is a named, regular file, which comes whole.
  bool is_file() const { return is_file_; }

  // Waits for a whole line, and gives all that are there, each with its end. Empty when there are no more.
  Buffer<char> next();

 private:
  bool read_more(int milliseconds);
  [[noreturn]] void fail() const;

  std::string name_;
  const Context& context_;
  int descriptor_;
  bool is_file_ = false, ended_ = false;
  Buffer<char> bytes_;
  std::size_t whole_ = 0;  // bytes up to the last line end
};

}  // namespace limno
