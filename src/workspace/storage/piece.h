#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/diagnostic.h"
#include "engine/delta/stored.h"

// A piece is the unit of storage: immutable bytes in whole blocks, and after them a checksum for each block.
namespace limno::storage {

// So small that reading one cell tests two cache lines, for 3% more space.
constexpr std::size_t block_bytes = 128;

constexpr std::size_t count_blocks(std::size_t bytes) { return (bytes + block_bytes - 1) / block_bytes; }
constexpr std::size_t padded_size(std::size_t bytes) { return count_blocks(bytes) * block_bytes; }
constexpr std::size_t stored_size(std::size_t bytes) { return count_blocks(bytes) * (block_bytes + 4); }

// What is derived lies in files of its own, so that losing one of those loses nothing.
enum class Worth : std::uint8_t { primary, derived };

// The bytes of a piece to be, as sections that each start a block. Nothing is copied until it is stored.
class Draft {
 public:
  // Both give the section's offset. What is borrowed must outlive the draft.
  std::uint64_t borrow(std::span<const std::byte> bytes);
  template <typename Owner>
  const Owner& keep(Owner owner) {
    auto kept = std::make_shared<const Owner>(std::move(owner));
    owners_.push_back(kept);
    return *kept;
  }
  // The last section: what says where the others are.
  void add_directory(std::string directory);

  std::size_t size() const { return size_; }
  std::span<const std::span<const std::byte>> sections() const { return sections_; }
  Buffer<std::uint32_t> checksums(std::uint64_t salt, const Context& context) const;

 private:
  std::vector<std::span<const std::byte>> sections_;
  std::vector<std::shared_ptr<const void>> owners_;
  std::size_t size_ = 0;
};

class Piece final : public StoredBytes {
 public:
  struct Place {
    std::uint64_t file = 0;  // 0 until it is written
    std::uint64_t offset = 0, size = 0;
    std::uint64_t salt = 0;  // of the checksums, so that sound bytes from elsewhere do not pass
    Worth worth = Worth::primary;
  };

  // `damage` is what to throw, less the cause. With no `data`, that is all that the piece can do.
  Piece(Place place, std::shared_ptr<const std::byte> data, Diagnostic damage, bool just_made);

  std::size_t size() const override { return place_.size; }
  const std::byte* read(std::size_t offset, std::size_t size) const override {
    const std::size_t block = offset / block_bytes;
    const bool within_block =
        size > 0 && size <= block_bytes - offset % block_bytes && offset < readable_ && size <= readable_ - offset;
    if (!within_block || !is_tested(block)) test(offset, size);
    return data_.get() + offset;
  }
  // For a `read` that is soon to come.
  void prefetch(std::size_t offset) const {
    if (offset >= readable_) return;
    const std::size_t block = offset / block_bytes;
    __builtin_prefetch(data_.get() + block * block_bytes);
    __builtin_prefetch(data_.get() + block * block_bytes + block_bytes / 2);
    __builtin_prefetch(checksums_ + block);
  }
  std::string_view directory() const;

  std::optional<Diagnostic> find_damage(const Context& context) const;
  bool is_known_damaged() const { return damaged_.load(); }

  const Place& place() const { return place_; }
  void move_to(std::uint64_t file, std::uint64_t offset) {
    place_.file = file;
    place_.offset = offset;
  }
  // With the checksums, and untested.
  std::span<const std::byte> stored() const { return {data_.get(), stored_size(size())}; }

 private:
  bool is_tested(std::size_t block) const {
    return !tested_ || (tested_word(block).load(std::memory_order_relaxed) >> block % 64 & 1U) != 0;
  }
  std::atomic_ref<std::uint64_t> tested_word(std::size_t block) const {
    return std::atomic_ref(tested_.get()[block / 64]);
  }
  void test(std::size_t offset, std::size_t size) const;
  [[noreturn]] void fail(const std::string& cause) const;

  Place place_;
  std::shared_ptr<const std::byte> data_;
  const std::uint32_t* checksums_ = nullptr;
  std::size_t readable_ = 0;
  // A bit for each block. From calloc, whose pages cost nothing until they are touched.
  std::unique_ptr<std::uint64_t, decltype(&std::free)> tested_{nullptr, std::free};
  Diagnostic damage_;
  mutable std::atomic<bool> damaged_ = false;
};

using PiecePtr = std::shared_ptr<Piece>;

}  // namespace limno::storage
