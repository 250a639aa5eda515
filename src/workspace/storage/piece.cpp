#include "workspace/storage/piece.h"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

#include "workspace/storage/packing.h"

namespace limno::storage {
namespace {

constexpr std::size_t blocks_per_task = 16384;

std::uint32_t checksum_of(const std::byte* bytes, std::size_t block, std::uint64_t salt) {
  return static_cast<std::uint32_t>(XXH3_64bits_withSeed(bytes, block_bytes, salt + block));
}

}  // namespace

void throw_malformed() {
  throw Error({.code = "damaged-workspace",
               .message = "the workspace is damaged: something in it is not laid out as its version requires",
               .hint = "restore the workspace from a copy, or make a new one with `limno init`"});
}

std::uint64_t Draft::borrow(std::span<const std::byte> bytes) {
  if (bytes.empty()) return 0;
  const std::uint64_t offset = padded_size(size_);
  sections_.push_back(bytes);
  size_ = offset + bytes.size();
  return offset;
}

void Draft::add_directory(std::string directory) {
  const std::uint64_t size = directory.size();
  directory.append(reinterpret_cast<const char*>(&size), sizeof size);
  borrow(std::as_bytes(std::span(keep(std::move(directory)))));
}

Buffer<std::uint32_t> Draft::checksums(std::uint64_t salt, const Context& context) const {
  Buffer<std::uint32_t> sums(count_blocks(size_));
  std::size_t first = 0;
  for (const auto section : sections_) {
    const std::size_t whole = section.size() / block_bytes;
    const auto sum_blocks = [&](std::size_t begin, std::size_t end, unsigned) {
      for (std::size_t i = begin; i < end; ++i)
        sums[first + i] = checksum_of(&section[i * block_bytes], first + i, salt);
    };
    if (whole > morsel_rows) {
      parallel_ranges(context, whole, sum_blocks);
    } else {
      sum_blocks(0, whole, 0);
    }
    first += whole;
    if (const auto rest = section.subspan(whole * block_bytes); !rest.empty()) {
      std::array<std::byte, block_bytes> last{};
      std::ranges::copy(rest, last.begin());
      sums[first] = checksum_of(last.data(), first, salt);
      ++first;
    }
  }
  return sums;
}

Piece::Piece(Place place, std::shared_ptr<const std::byte> data, Diagnostic damage, bool just_made)
    : place_(place), data_(std::move(data)), damage_(std::move(damage)), damaged_(!data_) {
  if (!data_) return;
  readable_ = place_.size;
  checksums_ = reinterpret_cast<const std::uint32_t*>(data_.get() + padded_size(readable_));
  if (just_made) return;
  tested_.reset(static_cast<std::uint64_t*>(std::calloc(count_blocks(readable_) / 64 + 1, sizeof(std::uint64_t))));
  if (!tested_) throw std::bad_alloc();
}

void Piece::fail(const std::string& cause) const {
  damaged_ = true;
  Diagnostic damage = damage_;
  damage.message += cause;
  throw Error(std::move(damage));
}

void Piece::test(std::size_t offset, std::size_t size) const {
  if (!data_) fail("");
  if (size > readable_ || offset > readable_ - size) fail("it refers to bytes that it does not have");
  if (!tested_ || size == 0) return;
  const std::size_t end = count_blocks(offset + size);
  for (std::size_t block = offset / block_bytes; block < end;) {
    const auto word = tested_word(block);
    const std::uint64_t before = word.load(std::memory_order_relaxed);
    std::uint64_t bits = before;
    const std::size_t stop = std::min(end, block / 64 * 64 + 64);
    for (; block < stop && ~bits != 0; ++block) {
      const std::uint64_t bit = std::uint64_t{1} << block % 64;
      if ((bits & bit) == 0 &&
          checksum_of(data_.get() + block * block_bytes, block, place_.salt) != checksums_[block]) {
        fail(fmt::format("the block at byte {} fails its checksum", place_.offset + block * block_bytes));
      }
      bits |= bit;
    }
    block = stop;
    // Another thread's bits may be lost, which only has their blocks tested again.
    if (bits != before) word.store(bits, std::memory_order_relaxed);
  }
}

std::string_view Piece::directory() const {
  std::uint64_t length = 0;
  const std::size_t end = size() - sizeof length;
  std::memcpy(&length, read(end, sizeof length), sizeof length);
  return {reinterpret_cast<const char*>(read(end - length, length)), length};
}

std::optional<Diagnostic> Piece::find_damage(const Context& context) const {
  constexpr std::size_t step = blocks_per_task * block_bytes;
  try {
    parallel_for(context, size() / step + 1,
                 [&](std::size_t task, unsigned) { test(task * step, std::min(step, size() - task * step)); });
  } catch (const Error& error) {
    return error.diagnostic();
  }
  return std::nullopt;
}

}  // namespace limno::storage
