#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lake/keys.h"
#include "lake/lake_file.h"

namespace limno::lake {

struct IndexedColumn {
  std::string name;
  Kind kind = Kind::text;
  std::uint64_t values = 0;    // cells that have a key
  std::uint64_t distinct = 0;  // normal keys
};

struct IndexedTable {
  std::string path;  // within the lake
  FileStamp stamp;
  std::uint64_t rows = 0;
  std::vector<IndexedColumn> columns;
};

struct ColumnRef {
  std::uint32_t table = 0;
  ColumnId column = 0;

  auto operator<=>(const ColumnRef&) const = default;
};

// A distinct key of a query, with the number of its rows.
struct QueryKey {
  std::string_view text;
  std::uint64_t rows = 0;
};

// What one column of the lake shares with a query.
struct Overlap {
  ColumnRef column;
  std::uint64_t keys = 0, query_rows = 0, lake_rows = 0;
};

struct Estimate {
  ColumnRef column;
  double containment = 0;
};

// Tables are numbered in the order of their files' paths.
// A stored index as it was when it was opened, whatever refreshes follow. Any thread may read it.
class Index {
 public:
  // Throws Error for what is no index, is damaged or is of a later version.
  explicit Index(const std::filesystem::path& path);
  ~Index();

  const std::filesystem::path& lake() const;
  std::size_t table_count() const;
  IndexedTable table(std::uint32_t number) const;
  // Both are cheaper than `table`.
  const std::string& path_of(std::uint32_t table) const;
  IndexedColumn column(ColumnRef column) const;

  // Exact. Every column that has at least `least_keys` of them, and at least one.
  std::vector<Overlap> overlaps(std::span<const QueryKey> keys, KeyForm form, std::uint64_t least_keys,
                                const Context& context) const;

  // Approximate, by LSH Ensemble: the columns that seem to hold at least this share of the keys.
  std::vector<Estimate> estimates(std::span<const QueryKey> keys, KeyForm form, double threshold,
                                  const Context& context) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace limno::lake
