#include "io/file_slice.h"

#include <algorithm>
#include <atomic>

#include "base/integers.h"
#include "io/csv/record_scanner.h"

namespace limno {
namespace {

class BytesOfFile final : public File {
 public:
  BytesOfFile(FilePtr file, std::uint64_t begin, std::uint64_t end)
      : file_(std::move(file)), begin_(begin), size_(end - begin) {}

  std::uint64_t size() const override { return size_; }

  std::size_t read_at(std::uint64_t offset, std::span<char> out) const override {
    if (offset >= size_) return 0;
    return file_->read_at(begin_ + offset, out.first(std::min(out.size(), size_ - offset)));
  }

 private:
  FilePtr file_;
  std::uint64_t begin_, size_;
};

}  // namespace

std::uint64_t Slice::start_in(std::uint64_t size) const {
  return static_cast<std::uint64_t>(UInt128{size} * index / count);
}

FilePtr bytes_of_file(FilePtr file, std::uint64_t begin, std::uint64_t end) {
  return std::make_shared<BytesOfFile>(std::move(file), begin, end);
}

std::uint64_t line_start_of(const File& file, Slice slice) {
  if (slice.index == 0) return 0;
  Buffer<char> block(std::size_t{1} << 16U);
  for (std::uint64_t at = slice.start_in(file.size()); at < file.size(); at += block.size()) {
    const std::size_t end = std::string_view(block.data(), file.read_at(at, block)).find('\n');
    if (end != std::string_view::npos) return at + end + 1;
  }
  return file.size();
}

std::uint64_t count_lines(const File& file, std::uint64_t size, const Context& context) {
  constexpr std::size_t block_bytes = std::size_t{1} << 18U;
  std::vector<Buffer<char>> buffers(context.threads);
  std::atomic<std::uint64_t> lines = 0;
  parallel_for(context, (size + block_bytes - 1) / block_bytes, [&](std::size_t block, unsigned worker) {
    const std::uint64_t offset = block * block_bytes;
    Buffer<char>& bytes = buffers[worker];
    // With a byte more, since the two of a line's end may lie in two blocks.
    bytes.resize(std::min<std::uint64_t>(block_bytes + 1, size - offset));
    const std::string_view text(bytes.data(), file.read_at(offset, bytes));
    const bool splits_end = text.size() > block_bytes && text.ends_with("\r\n");
    lines += csv::count_line_ends(text.substr(0, block_bytes)) - (splits_end ? 1 : 0);
  });
  return lines;
}

}  // namespace limno
