#include "io/input.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/diagnostic.h"
#include "io/decompress.h"

namespace limno {
namespace {

class MemoryFile : public File {
 public:
  explicit MemoryFile(Buffer<char> bytes) : bytes_(std::move(bytes)) {}

  std::uint64_t size() const override { return bytes_.size(); }
  std::size_t read_at(std::uint64_t offset, std::span<char> out) const override {
    if (offset >= bytes_.size()) return 0;
    const std::size_t count = std::min(out.size(), bytes_.size() - offset);
    std::copy_n(bytes_.data() + offset, count, out.data());
    return count;
  }

 private:
  Buffer<char> bytes_;
};

class FileStream : public Stream {
 public:
  explicit FileStream(FilePtr file) : file_(std::move(file)) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t count = file_->read_at(offset_, out);
    offset_ += count;
    return count;
  }

 private:
  FilePtr file_;
  std::uint64_t offset_ = 0;
};

}  // namespace

Input::Input(std::string name, FilePtr file) : name_(std::move(name)), file_(std::move(file)) {
  compression_ = compression_of(head(10));
}

StreamPtr Input::stream() const { return decompressed(std::make_unique<FileStream>(file_), compression_, name_); }

std::string Input::head(std::size_t bytes) const {
  std::string text(bytes, '\0');
  text.resize(stream()->read(text));
  return text;
}

Buffer<char> Input::read_all(const Context& context) const { return read_to_end(*stream(), stored_size(), context); }

FilePtr Input::random_access(const Context& context) const {
  return compression_ == Compression::none ? file_ : memory_file(read_all(context));
}

Buffer<char> read_to_end(Stream& stream, std::uint64_t expected_size, const Context& context) {
  constexpr std::size_t largest_step = std::size_t{16} << 20U;
  Buffer<char> bytes;
  std::size_t capacity = expected_size + 1;
  for (;;) {
    context.check_cancelled();
    const std::size_t size = bytes.size();
    if (size == capacity) capacity *= 2;
    bytes.reserve(capacity);
    const std::size_t step = std::min(capacity - size, largest_step);
    bytes.resize(size + stream.read({bytes.data() + size, step}));
    if (bytes.size() < size + step) return bytes;
  }
}

void check_expansion(const std::string& name, std::uint64_t packed, std::uint64_t unpacked) {
  if (unpacked <= unchecked_expansion_bytes || unpacked / max_expansion <= packed) return;
  throw Error({.code = "limit",
               .message = fmt::format("{}: it unpacks to more than {} times its size, which is the limit on the "
                                      "decompression ratio",
                                      name, max_expansion),
               .hint = "if you trust the file, unpack it first"});
}

FilePtr memory_file(Buffer<char> bytes) { return std::make_shared<MemoryFile>(std::move(bytes)); }

}  // namespace limno
