#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "engine/delta/stored.h"

// The immutable files of a workspace. Each has a version and checksums, and is mapped rather than read.
// Writers sync nothing: the store syncs all the new files of a transaction at once.
namespace limno {

// A file of bytes, such as an index.
void write_bytes(const std::filesystem::path& path, std::span<const std::byte> bytes, const Context& context);
// Throws Error if it is missing, cut short, or of a newer version.
std::shared_ptr<const StoredBytes> open_bytes(const std::filesystem::path& path);
// Tests every checksum.
void verify_file(const std::filesystem::path& path, const Context& context);

// All the columns of `rows`, with spellings, origins, lineage and numbers, which rise.
Buffer<std::byte> encode_rows(const Table& rows, const Context& context);

// Reads what encode_rows made. Any thread may call it.
class RowFile {
 public:
  explicit RowFile(std::shared_ptr<const StoredBytes> bytes);
  ~RowFile();

  std::size_t rows() const;
  RowId number(RowId place) const;
  // The place of each of these rising numbers, or no_row.
  Buffer<RowId> places(std::span<const RowId> numbers) const;
  // As StoredRun::take. The cost is that of the rows taken: a text column gets a dictionary of just their texts.
  Table take(std::span<const RowId> places, std::span<const ColumnId> columns, bool with_origins) const;
  Table all(std::span<const ColumnId> columns, const Context& context) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Count runs: a count is the sum over all of a rule's runs.
Buffer<std::byte> encode_counts(const CountChanges& counts);
std::unique_ptr<StoredCounts> open_counts(std::vector<std::shared_ptr<const StoredBytes>> runs);
Buffer<std::byte> merge_counts(std::span<const std::shared_ptr<const StoredBytes>> runs);

}  // namespace limno
