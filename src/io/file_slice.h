#pragma once

#include <cstdint>

#include "io/input.h"

// Cutting a file, so that several processes can each read some of it.
namespace limno {

// One of `count` stretches of about the same size.
struct Slice {
  std::uint32_t index = 0, count = 1;

  Slice next() const { return {index + 1, count}; }
  std::uint64_t start_in(std::uint64_t size) const;
};

FilePtr bytes_of_file(FilePtr file, std::uint64_t begin, std::uint64_t end);

// Where the first line that starts within the slice does, or else a later one, or else the file's end.
std::uint64_t line_start_of(const File& file, Slice slice);

// In its first `size` bytes.
std::uint64_t count_lines(const File& file, std::uint64_t size, const Context& context);

}  // namespace limno
