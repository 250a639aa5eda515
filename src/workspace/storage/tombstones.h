#pragma once

#include <mutex>

#include "workspace/storage/piece_files.h"

namespace limno::storage {

// The places in one run whose rows were deleted or replaced. Each piece lists some, or is a bit for each place.
class Tombstones {
 public:
  explicit Tombstones(std::size_t rows) : rows_(rows) {}
  void unpack(const PieceFiles& files, Unpacker& in);
  void pack(Packer& out) const;

  std::size_t count() const { return count_; }
  // Any thread may ask.
  bool contains(RowId place) const { return count_ > 0 && (bits()[place / 64] >> place % 64 & 1U) != 0; }

  // None of them is here yet.
  void add(std::span<const RowId> places, PieceFiles& files);
  std::span<const PiecePtr> pieces() const { return pieces_; }

 private:
  std::size_t words() const { return rows_ / 64 + 1; }
  // A list is always shorter.
  bool is_bitmap(const Piece& piece) const { return piece.size() == words() * sizeof(std::uint64_t); }
  const std::uint64_t* bits() const {
    if (!loaded_.load(std::memory_order_acquire)) load();
    return bits_.data();
  }
  void load() const;

  std::size_t rows_, count_ = 0;
  std::vector<PiecePtr> pieces_;  // largest first
  mutable std::mutex mutex_;
  mutable std::atomic<bool> loaded_ = false;
  mutable Buffer<std::uint64_t> bits_;
};

}  // namespace limno::storage
