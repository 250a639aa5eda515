#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/buffer.h"
#include "base/context.h"

namespace limno {

// Bytes that can be read at any place, by any thread. Failures are Errors that name the file.
class File {
 public:
  virtual ~File() = default;
  virtual std::uint64_t size() const = 0;
  // Fills all of `out`, except at the end of the file. Returns the number of bytes.
  virtual std::size_t read_at(std::uint64_t offset, std::span<char> out) const = 0;
};
using FilePtr = std::shared_ptr<const File>;

// Bytes in order, for one thread at a time.
class Stream {
 public:
  virtual ~Stream() = default;
  // Fills all of `out`, except at the end of the stream. Returns the number of bytes.
  virtual std::size_t read(std::span<char> out) = 0;
};
using StreamPtr = std::unique_ptr<Stream>;

Buffer<char> read_to_end(Stream& stream, std::uint64_t expected_size, const Context& context);

// A file of a source. It is opened only when its turn comes, as there may be more files than descriptors.
struct FileEntry {
  std::string name;  // as users see it, so with no password. Its `key=value` folders are Hive partitions.
  std::uint64_t size = 0;
  std::function<FilePtr()> open;
};

enum class Compression : std::uint8_t { none, gzip, zstd, bzip2 };

// An open file, seen through its compression, which its first bytes give away.
class Input {
 public:
  Input(std::string name, FilePtr file);

  const std::string& name() const { return name_; }
  Compression compression() const { return compression_; }
  std::uint64_t stored_size() const { return file_->size(); }

  // From the first byte, as often as need be.
  StreamPtr stream() const;
  // The first `bytes` bytes, or all if there are fewer.
  std::string head(std::size_t bytes) const;
  Buffer<char> read_all(const Context& context) const;
  // The file itself or, if that is compressed, its content in memory.
  FilePtr random_access(const Context& context) const;

 private:
  std::string name_;
  FilePtr file_;
  Compression compression_ = Compression::none;
};

// Past this many bytes, content may be at most `max_expansion` times the size of its compressed form.
constexpr std::uint64_t unchecked_expansion_bytes = std::uint64_t{256} << 20U;
constexpr std::uint64_t max_expansion = 500;
// Throws the Error that names the limit, if `packed` bytes of the file `name` may not give `unpacked` bytes.
void check_expansion(const std::string& name, std::uint64_t packed, std::uint64_t unpacked);

FilePtr memory_file(Buffer<char> bytes);

}  // namespace limno
