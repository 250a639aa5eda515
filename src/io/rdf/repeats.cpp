#include "io/rdf/repeats.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace limno::rdf {
namespace {

struct Entry {
  std::uint32_t hash;
  RowId row;
};

// The rows of a morsel, dealt by hash into partitions and otherwise in order.
struct Dealt {
  Buffer<Entry> entries;
  std::vector<std::uint32_t> bounds;

  std::span<const Entry> of(std::size_t partition) const {
    return {entries.data() + bounds[partition], entries.data() + bounds[partition + 1]};
  }
};

Dealt deal(std::span<const Column> columns, std::size_t begin, std::size_t end, std::size_t partitions) {
  auto hashes = Buffer<std::uint64_t>::zeroed(end - begin);
  for (const Column& column : columns) {
    column.ints.visit([&](const auto* codes) {
      for (std::size_t i = 0; i < hashes.size(); ++i) {
        const std::uint64_t mixed = (hashes[i] + static_cast<std::uint64_t>(codes[begin + i])) * 0x9E3779B97F4A7C15ULL;
        hashes[i] = mixed ^ (mixed >> 29U);
      }
    });
  }
  Dealt dealt{Buffer<Entry>(hashes.size()), std::vector<std::uint32_t>(partitions + 1)};
  for (const std::uint64_t hash : hashes) ++dealt.bounds[hash & (partitions - 1)];
  std::inclusive_scan(dealt.bounds.begin(), dealt.bounds.end(), dealt.bounds.begin());
  for (std::size_t i = hashes.size(); i-- > 0;) {
    dealt.entries[--dealt.bounds[hashes[i] & (partitions - 1)]] = {static_cast<std::uint32_t>(hashes[i] >> 32U),
                                                                   static_cast<RowId>(begin + i)};
  }
  return dealt;
}

// False if an equal row is there already.
bool insert(Buffer<Entry>& table, Entry entry, std::span<const Column> columns) {
  const std::size_t mask = table.size() - 1;
  for (std::size_t index = entry.hash & mask;; index = (index + 1) & mask) {
    const Entry found = table[index];
    if (found.row == no_row) {
      table[index] = entry;
      return true;
    }
    const auto agrees = [&](const Column& column) { return column.ints[found.row] == column.ints[entry.row]; };
    if (found.hash == entry.hash && std::ranges::all_of(columns, agrees)) return false;
  }
}

}  // namespace

// Each partition's table fits in cache.
Buffer<RowId> find_repeated_rows(std::span<const Column> columns, const Context& context) {
  const std::size_t rows = columns[0].size;
  const std::size_t partitions = std::min<std::size_t>(std::bit_ceil(rows / 32768 + 1), 2048);
  std::vector<Dealt> morsels(count_morsels(rows));
  parallel_ranges(context, rows, [&](std::size_t begin, std::size_t end, unsigned) {
    morsels[begin / morsel_rows] = deal(columns, begin, end, partitions);
  });

  auto is_repeat = Buffer<bool>::zeroed(rows);
  std::vector<Buffer<Entry>> tables(context.threads);
  parallel_for(context, partitions, [&](std::size_t partition, unsigned worker) {
    std::size_t count = 0;
    for (const Dealt& morsel : morsels) count += morsel.of(partition).size();
    Buffer<Entry>& table = tables[worker];
    table.clear();
    table.resize(std::bit_ceil(std::min(4 * count, count + count / 2 + morsel_rows) + 1));
    std::ranges::fill(table, Entry{no_row, no_row});
    for (const Dealt& morsel : morsels) {
      for (const Entry entry : morsel.of(partition)) {
        if (!insert(table, entry, columns)) is_repeat[entry.row] = true;
      }
    }
  });

  Buffer<RowId> repeats;
  for (RowId row = 0; row < rows; ++row) {
    if (is_repeat[row]) repeats.push_back(row);
  }
  return repeats;
}

void drop_rows(std::span<Column> columns, std::span<const RowId> rows, const Context& context) {
  parallel_for(context, columns.size(), [&](std::size_t task, unsigned) {
    Column& column = columns[task];
    IntVector kept(column.size - rows.size(), column.ints.min(), column.ints.max());
    kept.visit([&]<typename T>(T* out) {
      const auto* const codes = static_cast<const T*>(column.ints.visit([](const void* any) { return any; }));
      std::size_t from = 0;
      for (const RowId row : rows) out = std::copy(codes + std::exchange(from, row + 1), codes + row, out);
      std::copy(codes + from, codes + column.size, out);
    });
    column.size = kept.size();
    column.ints = std::move(kept);
  });
}

}  // namespace limno::rdf
