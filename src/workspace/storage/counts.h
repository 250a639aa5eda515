#pragma once

#include "workspace/storage/array.h"
#include "workspace/storage/piece_files.h"

namespace limno::storage {

// A row's count is the sum of its amounts in all the runs. A run lists its rows, or is dense where that is smaller.
class Counts final : public StoredCounts {
 public:
  explicit Counts(PieceFiles& files) : files_(files) {}
  Counts(PieceFiles& files, Unpacker& in);
  void pack(Packer& out) const;

  Buffer<Count> at(std::span<const RowId> numbers) const override;
  Buffer<RowId> leading_rows(std::size_t wanted) const override;

  void add(const CountChanges& changes);
  std::span<const PiecePtr> pieces() const { return pieces_; }

 private:
  void insert(const CountChanges& changes);

  PieceFiles& files_;
  std::vector<PiecePtr> pieces_;  // largest first
};

}  // namespace limno::storage
