#include <algorithm>

#include "discover/links/link.h"

namespace limno::discovery::links {
namespace {

// A parent may have a few duplicates or nulls, which are dirt of its own.
constexpr double nearly_all = 0.98;
constexpr std::size_t fewest_rows = 3;
// Keys of several columns stand at the front of a table; further on, measures are unique together by accident.
constexpr std::size_t leading_columns = 6, most_parts = 3, most_composite_keys = 3, most_simple_keys = 8;

bool is_unique_in_sample(const MinedTable& table, std::span<const ColumnId> columns) {
  const auto rows = static_cast<double>(table.sample.size());
  double combinations = 1;
  for (const ColumnId column : columns) {
    const CodedColumn& coded = table.sample.columns[column];
    combinations *= static_cast<double>(coded.distinct() + coded.misfits + coded.set_aside);
  }
  if (combinations < nearly_all * rows || columns.size() == 1) return combinations >= nearly_all * rows;
  std::vector<Print> prints(table.sample.size(), 1);
  for (const ColumnId column : columns) {
    const std::vector<Code>& codes = table.sample.columns[column].codes;
    for (std::size_t place = 0; place < prints.size(); ++place) {
      prints[place] = combine(prints[place], static_cast<Print>(codes[place] - aside_code) + 1);
    }
  }
  std::ranges::sort(prints);
  return static_cast<double>(std::ranges::unique(prints).begin() - prints.begin()) >= nearly_all * rows;
}

class KeySearch {
 public:
  KeySearch(const MinedTable& table, Mining& mining, std::vector<ParentKey>& keys)
      : table_(table), mining_(mining), keys_(keys) {}

  void run(bool composite) {
    std::vector<ColumnId> parts;
    for (ColumnId column = 0; column < table_.sample.columns.size() && found_.size() < most_simple_keys; ++column) {
      if (!can_be_key(table_.field(column).type.kind) || add_if_key({column})) continue;
      const CodedColumn& coded = table_.sample.columns[column];
      const bool filled =
          static_cast<double>(coded.nulls) <= (1 - nearly_all) * static_cast<double>(coded.codes.size());
      if (column < leading_columns && filled && coded.distinct() > 1) parts.push_back(column);
    }
    if (!composite) return;
    const std::size_t limit = found_.size() + most_composite_keys;
    for (std::size_t size = 2; size <= most_parts; ++size) {
      for (unsigned mask = 1; mask < 1U << parts.size() && found_.size() < limit; ++mask) {
        std::vector<ColumnId> columns;
        for (std::size_t part = 0; part < parts.size(); ++part) {
          if (((mask >> part) & 1U) != 0) columns.push_back(parts[part]);
        }
        const auto is_within = [&](const auto& key) { return std::ranges::includes(columns, key); };
        if (columns.size() != size || std::ranges::any_of(found_, is_within)) continue;
        if (!mining_.budget.spend(table_.sample.size() * steps_per_print)) return;
        add_if_key(columns);
      }
    }
  }

 private:
  bool add_if_key(const std::vector<ColumnId>& columns) {
    mining_.context.check_cancelled();
    if (!is_unique_in_sample(table_, columns)) return false;
    const std::size_t rows = table_.table->rows;
    // A key is taken only if it leaves as much again to search with.
    const std::uint64_t steps = rows * columns.size() * steps_per_print;
    if (!mining_.budget.spend(2 * steps > mining_.budget.left() ? 2 * steps : steps)) return false;
    RowsByPrint index(*table_.table, columns);
    if (static_cast<double>(index.distinct()) < nearly_all * static_cast<double>(rows)) return false;
    found_.push_back(columns);
    keys_.push_back({&table_, columns, std::move(index)});
    return true;
  }

  const MinedTable& table_;
  Mining& mining_;
  std::vector<ParentKey>& keys_;
  std::vector<std::vector<ColumnId>> found_;
};

}  // namespace

std::vector<ParentKey> find_parent_keys(std::span<const MinedTable> tables, Mining& mining) {
  // Small tables first: they are the likeliest parents, and the cheapest.
  std::vector<const MinedTable*> by_size;
  for (const MinedTable& table : tables) {
    if (table.table->rows >= fewest_rows) by_size.push_back(&table);
  }
  std::ranges::stable_sort(by_size, {}, [](const MinedTable* table) { return table->table->rows; });
  std::vector<ParentKey> keys;
  for (const MinedTable* table : by_size) KeySearch(*table, mining, keys).run(tables.size() > 1);
  return keys;
}

}  // namespace limno::discovery::links
