#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/diagnostic.h"
#include "io/descriptor.h"

// How the files of an index write numbers and texts. docs/lake-index.md describes the format.
namespace limno::lake {

static_assert(std::endian::native == std::endian::little);

constexpr FolderKind index_folder = {"an", "index"};

std::uint64_t checksum(std::string_view bytes, std::uint64_t seed);
Error damaged_index(const std::filesystem::path& file, std::string_view cause);

template <typename T>
T load(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

template <typename T>
char* store(char* at, const T& value) {
  std::memcpy(at, &value, sizeof(T));
  return at + sizeof(T);
}

template <typename T>
void append_fixed(std::string& out, const T& value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

// Seven bits a byte, the lowest first; the high bit says that more follow.
constexpr std::size_t longest_varint = 10;

constexpr std::size_t varint_size(std::uint64_t value) { return (std::bit_width(value | 1U) + 6U) / 7; }

inline char* store_varint(char* at, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) *at++ = static_cast<char>(value | 0x80U);
  *at++ = static_cast<char>(value);
  return at;
}

// Reads bytes in order, and never past their end.
class ByteReader {
 public:
  // `file` must outlive it.
  ByteReader(std::string_view bytes, const std::filesystem::path& file)
      : at_(bytes.data()), end_(at_ + bytes.size()), file_(&file) {}

  bool done() const { return at_ == end_; }

  std::string_view bytes(std::uint64_t size) {
    if (size > static_cast<std::uint64_t>(end_ - at_)) fail(*file_);
    at_ += size;
    return {at_ - size, size};
  }
  template <typename T>
  T fixed() {
    return load<T>(bytes(sizeof(T)).data());
  }
  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; at_ != end_ && shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(*at_++);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    fail(*file_);
  }
  std::string_view text() { return bytes(varint()); }

 private:
  [[noreturn]] static void fail(const std::filesystem::path& file) {
    throw damaged_index(file, "a record is cut short");
  }

  const char *at_, *end_;
  const std::filesystem::path* file_;
};

}  // namespace limno::lake
