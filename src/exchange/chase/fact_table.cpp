#include "exchange/chase/fact_table.h"

#include <algorithm>
#include <array>

namespace limno::warehouse::chasing {

FactTable::FactTable(std::size_t width, std::vector<ColumnId> key, std::vector<ColumnId> open)
    : key_(std::move(key)), open_(std::move(open)), all_(first_columns(width)), columns_(width), by_term_(width) {}

void FactTable::reserve(std::size_t rows) {
  for (Buffer<Term>& column : columns_) column.reserve(rows);
  alive_.reserve(rows);
  while (indexed_ == size() && slots_.size() < 2 * rows) slots_ = doubled(slots_);
}

void FactTable::read(RowId row, std::vector<Term>& terms) const {
  terms.resize(width());
  for (std::size_t column = 0; column < width(); ++column) terms[column] = columns_[column][row];
}

Identity FactTable::identify(RowId row) {
  read(row, scratch_);
  return identify({scratch_.data(), all_.data()});
}

void FactTable::index_appended() {
  std::array<Identity, 64> identities;
  while (indexed_ < size()) {
    const std::size_t count = std::min(identities.size(), size() - indexed_);
    for (std::size_t i = 0; i < count; ++i) prefetch(identities[i] = identify(static_cast<RowId>(indexed_ + i)));
    for (std::size_t i = 0; i < count; ++i) index(identities[i], static_cast<RowId>(indexed_++));
  }
}

// Later entries of the run move back into the hole, so that no tombstones pile up.
void FactTable::unindex(Identity identity, RowId row) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t hole = identity.hash & mask;
  while (slots_[hole].code_plus_one != row + 1) hole = (hole + 1) & mask;
  for (std::size_t place = (hole + 1) & mask; slots_[place].code_plus_one != 0; place = (place + 1) & mask) {
    if (((place - slots_[place].hash) & mask) < ((place - hole) & mask)) continue;
    slots_[hole] = slots_[place];
    hole = place;
  }
  slots_[hole] = {};
  --entries_;
}

RowId FactTable::rewrite(RowId row, std::span<const Term> terms) {
  const Cells cells{terms.data(), all_.data()};
  const Identity identity = identify(cells);
  const bool moves = !agrees(row, cells, identity.by_key ? key_ : all_);
  RowId other = no_row;
  if (moves) {
    other = find(identity, cells);
    unindex(identify(row), row);
    if (other != no_row && other > row) unindex(identity, other);
    if (other > row) index(identity, row);
    if (other != no_row) alive_[std::max(row, other)] = 0;
  }
  for (std::size_t column = 0; column < width(); ++column) columns_[column][row] = terms[column];
  if (is_alive(row)) changes_.push_back(row);
  return other;
}

void FactTable::set(RowId row, ColumnId column, Term term) {
  columns_[column][row] = term;
  changes_.push_back(row);
}

Buffer<RowId> FactTable::rows_since(Mark mark) const {
  Buffer<RowId> rows;
  for (std::size_t i = mark.changes; i < changes_.size(); ++i) {
    if (changes_[i] < mark.rows && is_alive(changes_[i])) rows.push_back(changes_[i]);
  }
  if (!std::ranges::is_sorted(rows)) std::ranges::sort(rows);
  rows.resize(static_cast<std::size_t>(std::unique(rows.begin(), rows.end()) - rows.begin()));
  rows.reserve(rows.size() + size() - mark.rows);
  for (auto row = static_cast<RowId>(mark.rows); row < size(); ++row) {
    if (is_alive(row)) rows.push_back(row);
  }
  return rows;
}

const TermRows& FactTable::rows_by_term(ColumnId column) {
  ColumnIndex& by_term = by_term_[column];
  if (by_term.mark == mark()) return by_term.rows;
  for (const RowId row : rows_since(by_term.mark)) by_term.rows.add(at(row, column), row);
  by_term.mark = mark();
  return by_term.rows;
}

Facts FactTable::finish(const Context& context) && {
  Facts facts{.columns = std::move(columns_), .origins = rows_since({})};
  facts.size = facts.origins.size();
  if (facts.size == size()) return facts;
  parallel_for(context, facts.columns.size(), [&](std::size_t column, unsigned) {
    Buffer<Term>& terms = facts.columns[column];
    for (std::size_t i = 0; i < facts.size; ++i) terms[i] = terms[facts.origins[i]];
    terms.resize(facts.size);
  });
  return facts;
}

}  // namespace limno::warehouse::chasing
