#pragma once

#include <mutex>
#include <span>

#include "lake/index/posting_sorter.h"

namespace limno::lake {

// Makes one segment. Columns come from any thread in any order, under numbers that hold only until `finish`.
class SegmentWriter {
 public:
  // `source_bytes` is about the size of the files, once unpacked.
  SegmentWriter(std::filesystem::path index, std::uint64_t source_bytes, const Context& context);

  // The number of the first of so many columns.
  std::uint32_t reserve(std::size_t columns);

  // Gives all but the name.
  IndexedColumn add(unsigned worker, std::uint32_t number, const Column& column);

  // Takes over the tables of these files, which are all in `from`, and renumbers their columns.
  void copy(const KeySegment& from, std::span<StoredFile* const> files);

  // Writes it durably. `files` have all the columns that were reserved, and are told where they now are.
  SegmentInfo finish(std::uint64_t number, std::span<StoredFile* const> files);

 private:
  void set_sketches(std::uint32_t number, const ColumnSketches& sketches);
  Buffer<ColumnSketches> take_sketches(Buffer<std::uint32_t> numbers);

  std::filesystem::path index_;
  const Context& context_;
  PostingSorter postings_;
  std::mutex mutex_;
  Buffer<ColumnSketches> sketches_;
};

}  // namespace limno::lake
