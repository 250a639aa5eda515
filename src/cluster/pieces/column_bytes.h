#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "cluster/wire.h"
#include "table/column.h"

// Columns as bytes: their arrays as they are in memory, and of their dictionaries only what the chosen rows use.
namespace limno::cluster {

// The chosen elements, as they lie in memory.
template <typename Out, typename Element>
void write_elements(WireWriter& out, std::size_t count, Element element) {
  constexpr std::size_t batch_size = 1024;
  Out batch[batch_size];  // NOLINT(*-avoid-c-arrays, *-member-init): it is filled before it is read
  for (std::size_t done = 0; done < count; done += batch_size) {
    const std::size_t size = std::min(batch_size, count - done);
    for (std::size_t i = 0; i < size; ++i) batch[i] = static_cast<Out>(element(done + i));
    out.raw(batch, size * sizeof(Out));
  }
}

template <typename T>
Buffer<T> read_elements(WireReader& in, std::size_t count) {
  const std::string_view bytes = in.raw(count * sizeof(T));
  Buffer<T> elements(count);
  if (count > 0) std::memcpy(elements.data(), bytes.data(), bytes.size());
  return elements;
}

// `rows` rise.
void write_ints(WireWriter& out, const IntVector& ints, std::span<const RowId> rows);
IntVector read_ints(WireReader& in, std::size_t rows);

// Writes rows of some columns again and again, with working space that is as large as their dictionaries.
class ColumnsWriter {
 public:
  explicit ColumnsWriter(std::vector<ColumnPtr> columns);

  // `rows` rise.
  void write(WireWriter& out, std::span<const RowId> rows);

  // No more than this is written for any `rows` rows, beside a few bytes for each column.
  std::size_t most_bytes(std::size_t rows) const;
  // Adds to each row's weight the most that it can add to what is written.
  void weigh(std::span<std::uint64_t> weights) const;

 private:
  // Codes in one dictionary.
  struct Texts {
    const Dictionary* dictionary = nullptr;
    std::vector<const IntVector*> users;
    const Column* reread = nullptr;
    Buffer<std::uint32_t> new_codes;  // one more than each; all 0 between calls
  };

  static void write_texts(WireWriter& out, Texts& texts, std::span<const RowId> rows);

  std::vector<ColumnPtr> columns_;
  std::vector<Texts> texts_;
  std::vector<std::uint32_t> uses_;  // places in `texts_`: those of each column's spellings and texts, if it has any
  std::size_t row_bytes_ = 0;
};

std::vector<ColumnPtr> read_columns(WireReader& in, std::size_t rows);

}  // namespace limno::cluster
