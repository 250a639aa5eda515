#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/context.h"
#include "base/integers.h"
#include "table/table.h"

// What incremental evaluation needs of a store. Rows go by their numbers, which never change and are never reused.
// A table of stored rows has them in `origins.number(row)`, and a view's lineage holds numbers too.
namespace limno {

// What one transaction does to a relation. Each table is null if it would be empty, and else has all the columns and
// rising numbers. A number that is in both is a row that was changed in place.
struct Change {
  TablePtr removed, added;

  bool empty() const { return !removed && !added; }
};

// As the program's relations.
using Changes = std::vector<Change>;

// Stored bytes, whose checksums are tested as they are first asked for. Any thread may read.
class StoredBytes {
 public:
  virtual ~StoredBytes() = default;
  virtual std::size_t size() const = 0;
  // Aligned as `offset` is, up to 64, and valid while this lives. Throws Error, naming the file, if they are damaged.
  virtual const std::byte* read(std::size_t offset, std::size_t size) const = 0;
};

struct IndexSpec;

// Some rows that were written together, of which some may since have been deleted or replaced.
class StoredRun {
 public:
  virtual ~StoredRun() = default;
  virtual std::size_t rows() const = 0;
  // What build_index gave for this run's rows.
  virtual const StoredBytes& index(const IndexSpec& spec) const = 0;
  // Whether the row at this place in the run is still in the relation.
  virtual bool is_live(RowId place) const = 0;
  virtual std::size_t dead_rows() const = 0;
  // The rows at these places, in this order. Other columns are null. Without `with_origins` only numbers are set.
  virtual Table take(std::span<const RowId> places, std::span<const ColumnId> columns, bool with_origins) const = 0;
};

// A source or view as it was before the transaction. Any thread may read.
class StoredRelation {
 public:
  virtual ~StoredRelation() = default;
  virtual std::size_t rows() const = 0;
  virtual RowId next_number() const = 0;
  virtual std::span<const StoredRun* const> runs() const = 0;

  // Both with rising numbers, origins and lineage. `numbers` rise, and those of no live row are passed over.
  virtual Table take(std::span<const RowId> numbers, std::span<const ColumnId> columns) const = 0;
  virtual Table all(std::span<const ColumnId> columns, const Context& context) const = 0;
};

// As the program's relations.
using StoredRelations = std::span<const StoredRelation* const>;

// Rising row numbers, each with an amount to add to its count.
struct CountChanges {
  Buffer<RowId> numbers;
  Buffer<std::int64_t> amounts;
  // What does not fit 64 bits, for the same rows; usually empty.
  Buffer<Int128> wide_amounts;
};

// For each row of a relation, the violations of one rule that it is in.
class StoredCounts {
 public:
  virtual ~StoredCounts() = default;
  // `numbers` rise.
  virtual Buffer<Count> at(std::span<const RowId> numbers) const = 0;
  // Up to `wanted` rows that have a count, from among those with the highest.
  virtual Buffer<RowId> leading_rows(std::size_t wanted) const = 0;
};

}  // namespace limno
