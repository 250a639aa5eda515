#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "exchange/chase/term_rows.h"
#include "exchange/instance.h"

namespace limno::warehouse::chasing {

// How many rows ahead a loop asks for the slots that it will need.
constexpr std::size_t prefetch_distance = 8;

// A fact that is in no table yet: column c holds terms[places[c]].
struct Cells {
  const Term* terms = nullptr;
  const std::uint32_t* places = nullptr;

  Term operator[](std::size_t column) const { return terms[places[column]]; }
};

// What tells a fact from the others: its key, or all of it where there is no key or the key holds a null.
struct Identity {
  std::uint32_t hash = 0;
  bool by_key = false;
};

// The facts of one target while they are chased. A row keeps its number for good, even when it is merged away.
class FactTable {
 public:
  // How much of the table's past a reader has seen.
  struct Mark {
    std::size_t rows = 0, changes = 0;

    bool operator==(const Mark&) const = default;
  };

  FactTable(std::size_t width, std::vector<ColumnId> key, std::vector<ColumnId> open);

  std::size_t size() const { return alive_.size(); }
  std::size_t width() const { return columns_.size(); }
  const std::vector<ColumnId>& key() const { return key_; }
  const std::vector<ColumnId>& open() const { return open_; }
  const std::vector<ColumnId>& identifying() const { return key_.empty() ? all_ : key_; }
  const Buffer<Term>& column(ColumnId column) const { return columns_[column]; }
  Term at(RowId row, ColumnId column) const { return columns_[column][row]; }
  bool is_alive(RowId row) const { return alive_[row] != 0; }

  Identity identify(Cells cells) const {
    std::uint64_t hash = 0;
    bool by_key = !key_.empty();
    for (const ColumnId column : key_) {
      by_key &= cells[column] != null_term;
      hash = hash_term(hash, cells[column]);
    }
    for (std::size_t column = 0; !by_key && column < width(); ++column) hash = hash_term(hash, cells[column]);
    return {short_hash(hash), by_key};
  }
  void prefetch(Identity identity) const { __builtin_prefetch(&slots_[identity.hash & (slots_.size() - 1)]); }

  void prefetch(RowId row) { prefetch(identify(row)); }
  // Fetches the cells of the row that `peek` will probably find, and gives that row.
  RowId prefetch_cells(Identity identity) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t place = identity.hash & mask; slots_[place].code_plus_one != 0; place = (place + 1) & mask) {
      if (slots_[place].hash != identity.hash) continue;
      const RowId row = slots_[place].code_plus_one - 1;
      for (const auto& column : columns_) __builtin_prefetch(&column[row]);
      return row;
    }
    return no_row;
  }

  // Any thread may call it, but it misses rows that were appended and are not yet indexed.
  RowId peek(Identity identity, Cells cells) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t place = identity.hash & mask; slots_[place].code_plus_one != 0; place = (place + 1) & mask) {
      const RowId row = slots_[place].code_plus_one - 1;
      if (slots_[place].hash == identity.hash && agrees(row, cells, identity.by_key ? key_ : all_)) return row;
    }
    return no_row;
  }
  RowId find(Identity identity, Cells cells) {
    if (indexed_ < size()) index_appended();
    return peek(identity, cells);
  }
  // After `find` has found nothing.
  void insert(Identity identity, Cells cells) {
    index(identity, static_cast<RowId>(indexed_++));
    append(cells);
  }
  bool insert_if_new(Cells cells) {
    const Identity identity = identify(cells);
    if (find(identity, cells) != no_row) return false;
    insert(identity, cells);
    return true;
  }
  // For a fact whose identity holds a fresh unknown. It is indexed only if the table is ever searched.
  void append(Cells cells) {
    for (std::size_t column = 0; column < width(); ++column) columns_[column].push_back(cells[column]);
    alive_.push_back(1);
  }
  void reserve(std::size_t rows);

  // Gives a row these terms. If another row then has its identity, the later of the two is retired and the other one
  // is returned; the cells of both can still be read.
  RowId rewrite(RowId row, std::span<const Term> terms);
  // For a column that is no part of the row's identity.
  void set(RowId row, ColumnId column, Term term);
  void read(RowId row, std::vector<Term>& terms) const;

  Mark mark() const { return {size(), changes_.size()}; }
  // The living rows that were added or changed since, in rising order.
  Buffer<RowId> rows_since(Mark mark) const;
  const TermRows& rows_by_term(ColumnId column);

  Facts finish(const Context& context) &&;

 private:
  struct Slot {
    std::uint32_t hash, code_plus_one;
  };
  struct ColumnIndex {
    TermRows rows;
    Mark mark;
  };

  bool agrees(RowId row, Cells cells, const std::vector<ColumnId>& columns) const {
    bool same = true;
    for (const ColumnId column : columns) same &= columns_[column][row] == cells[column];
    return same;
  }
  void index(Identity identity, RowId row) {
    if (2 * ++entries_ > slots_.size()) slots_ = doubled(slots_);
    const std::size_t mask = slots_.size() - 1;
    std::size_t place = identity.hash & mask;
    while (slots_[place].code_plus_one != 0) place = (place + 1) & mask;
    slots_[place] = {identity.hash, row + 1};
  }
  void unindex(Identity identity, RowId row);
  void index_appended();
  Identity identify(RowId row);

  std::vector<ColumnId> key_, open_, all_;
  std::vector<Buffer<Term>> columns_;
  Buffer<std::uint8_t> alive_;
  Buffer<RowId> changes_;
  Buffer<Slot> slots_ = Buffer<Slot>::zeroed(16);
  std::size_t entries_ = 0, indexed_ = 0;
  std::vector<ColumnIndex> by_term_;
  std::vector<Term> scratch_;
};

}  // namespace limno::warehouse::chasing
