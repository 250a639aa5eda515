#include "exchange/search/term_index.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace limno::warehouse {
namespace {

// Rows whose slots are fetched together, so that their cache misses overlap.
constexpr std::size_t batch_rows = 128;

// Patterns can bind any set of columns. Past this many indexes, a target gets only those on single columns.
constexpr std::size_t most_indexes = 32;

}  // namespace

std::vector<ColumnId> bound_columns(std::span<const Term> pattern) {
  std::vector<ColumnId> columns;
  for (ColumnId column = 0; column < pattern.size(); ++column) {
    if (pattern[column] != any_term) columns.push_back(column);
  }
  return columns;
}

template <typename TermAt>
std::uint32_t TermIndex::hash_of(TermAt term_at) const {
  std::uint64_t hash = 0;
  for (std::size_t place = 0; place < cells_.size(); ++place) hash = hash_term(hash, term_at(place));
  return short_hash(hash);
}

template <typename TermAt>
std::size_t TermIndex::slot_of(std::uint32_t hash, TermAt term_at) const {
  for (std::size_t slot = home_of(hash);; slot = after(slot)) {
    if (slots_[slot].group == 0) return slot;
    if (slots_[slot].hash != hash) continue;
    const RowId sample = groups_[slots_[slot].group - 1].sample;
    std::size_t place = 0;
    while (place < cells_.size() && cells_[place][sample] == term_at(place)) ++place;
    if (place == cells_.size()) return slot;
  }
}

template <typename TermAt>
std::span<const RowId> TermIndex::rows_with(std::uint32_t hash, TermAt term_at) const {
  const std::uint32_t number = slots_[slot_of(hash, term_at)].group;
  return number == 0 ? std::span<const RowId>() : group(number - 1);
}

TermIndex::TermIndex(const Facts& facts, std::vector<ColumnId> columns, const Context& context,
                     std::span<const std::uint8_t> left_out)
    : columns_(std::move(columns)), rows_(facts.size), group_of_(Buffer<std::uint32_t>::filled(facts.size, no_row)) {
  for (const ColumnId column : columns_) cells_.push_back(facts.columns[column].data());
  std::size_t count = 0;
  for (RowId row = 0; row < facts.size; ++row) {
    if (left_out.empty() || left_out[row] == 0) rows_[count++] = row;
  }
  rows_.resize(count);
  slots_ = Buffer<Slot>::zeroed(columns_.empty() ? 2 : count + count / 2 + 2);
  groups_.reserve(count);

  const auto terms_of = [&](RowId row) { return [this, row](std::size_t place) { return cells_[place][row]; }; };
  std::array<std::uint32_t, batch_rows> hashes{};
  for (std::size_t begin = 0; begin < count; begin += batch_rows) {
    context.check_cancelled();
    const std::size_t size = std::min(batch_rows, count - begin);
    for (std::size_t item = 0; item < size; ++item) {
      hashes[item] = hash_of(terms_of(rows_[begin + item]));
      __builtin_prefetch(&slots_[home_of(hashes[item])]);
    }
    for (std::size_t item = 0; item < size; ++item) {
      const RowId row = rows_[begin + item];
      Slot& slot = slots_[slot_of(hashes[item], terms_of(row))];
      if (slot.group == 0) {
        groups_.push_back({.sample = row, .begin = static_cast<RowId>(begin + item), .size = 0, .retired = 0});
        slot = {hashes[item], static_cast<std::uint32_t>(groups_.size())};
      }
      ++groups_[slot.group - 1].size;
      group_of_[row] = slot.group - 1;
    }
  }
  if (groups_.size() == count) return;

  RowId end = 0;
  for (Group& group : groups_) group.begin = end += group.size;
  Buffer<RowId> grouped(count);
  for (std::size_t item = count; item-- > 0;) grouped[--groups_[group_of_[rows_[item]]].begin] = rows_[item];
  rows_ = std::move(grouped);
}

std::span<const RowId> TermIndex::find(std::span<const Term> key) const {
  const auto term_at = [&](std::size_t place) { return key[place]; };
  return rows_with(hash_of(term_at), term_at);
}

void TermIndex::find_many(std::span<const Term> keys, std::span<std::span<const RowId>> found) const {
  std::array<std::uint32_t, batch_rows> hashes{}, likely_groups{};
  for (std::size_t begin = 0; begin < found.size(); begin += batch_rows) {
    const std::size_t size = std::min(batch_rows, found.size() - begin);
    const auto key_of = [&](std::size_t item) {
      return [key = keys.data() + (begin + item) * cells_.size()](std::size_t place) { return key[place]; };
    };
    for (std::size_t item = 0; item < size; ++item) {
      hashes[item] = hash_of(key_of(item));
      __builtin_prefetch(&slots_[home_of(hashes[item])]);
    }
    for (std::size_t item = 0; item < size; ++item) {
      std::size_t slot = home_of(hashes[item]);
      while (slots_[slot].group != 0 && slots_[slot].hash != hashes[item]) slot = after(slot);
      likely_groups[item] = slots_[slot].group;
      if (likely_groups[item] != 0) __builtin_prefetch(&groups_[likely_groups[item] - 1]);
    }
    for (std::size_t item = 0; item < size; ++item) {
      if (likely_groups[item] == 0) continue;
      const Group& likely = groups_[likely_groups[item] - 1];
      __builtin_prefetch(rows_.data() + likely.begin);
      for (const Term* cells : cells_) __builtin_prefetch(cells + likely.sample);
    }
    for (std::size_t item = 0; item < size; ++item) found[begin + item] = rows_with(hashes[item], key_of(item));
  }
}

std::span<const RowId> TermIndex::find_like(std::span<const Term> pattern, RowId hint) const {
  if (hint != no_row && group_of_[hint] != no_row) {
    std::size_t place = 0;
    while (place < cells_.size() && cells_[place][hint] == pattern[columns_[place]]) ++place;
    if (place == cells_.size()) return group(group_of_[hint]);
  }
  const auto term_at = [&](std::size_t place) { return pattern[columns_[place]]; };
  return rows_with(hash_of(term_at), term_at);
}

void TermIndex::retire(RowId row, std::span<const std::uint8_t> left_out) {
  Group& group = groups_[group_of_[row]];
  ++group.retired;
  // Most searches take the first row, so the front is kept clear at once.
  while (group.size > 0 && left_out[rows_[group.begin]] != 0) {
    ++group.begin;
    --group.size;
    --group.retired;
  }
  if (group.retired <= group.size / 2) return;
  RowId* const rows = rows_.data() + group.begin;
  group.size = std::remove_if(rows, rows + group.size, [&](RowId other) { return left_out[other] != 0; }) - rows;
  group.retired = 0;
}

FactFinder::FactFinder(const Instance& instance, const Context& context) : instance_(instance), context_(context) {
  for (const Facts& facts : instance.targets) targets_.push_back({.erased = Buffer<std::uint8_t>::zeroed(facts.size)});
}

std::span<const RowId> FactFinder::candidates(ir::TargetId target, std::span<const Term> pattern, RowId hint) {
  const auto is_bound = [&](ColumnId column) { return pattern[column] != any_term; };
  const std::size_t bound = pattern.size() - std::ranges::count(pattern, any_term);
  std::optional<std::span<const RowId>> fewest;
  const auto suffices = [&](const TermIndex& index) {
    const std::span<const RowId> rows = index.find_like(pattern, hint);
    if (!fewest || rows.size() < fewest->size()) fewest = rows;
    return rows.size() <= few_rows || index.columns().size() == bound;
  };
  for (const auto& index : targets_[target].indexes) {
    if (std::ranges::all_of(index->columns(), is_bound) && suffices(*index)) return *fewest;
  }

  std::vector<ColumnId> columns = bound_columns(pattern);
  if (bound == 0 || targets_[target].indexes.size() < most_indexes) {
    return index_on(target, std::move(columns)).find_like(pattern, hint);
  }
  for (const ColumnId column : columns) {
    if (suffices(index_on(target, {column}))) break;
  }
  return *fewest;
}

const TermIndex& FactFinder::index_on(ir::TargetId target, std::vector<ColumnId> columns) {
  auto& [erased, indexes] = targets_[target];
  auto place = indexes.begin();
  for (; place != indexes.end() && (*place)->columns().size() >= columns.size(); ++place) {
    if ((*place)->columns() == columns) return **place;
  }
  return **indexes.insert(place,
                          std::make_unique<TermIndex>(instance_.targets[target], std::move(columns), context_, erased));
}

bool FactFinder::fits(FactRef fact, std::span<const Term> pattern) const {
  if (erased(fact)) return false;
  const Facts& facts = instance_.targets[fact.target];
  for (std::size_t column = 0; column < pattern.size(); ++column) {
    if (pattern[column] != any_term && pattern[column] != facts.columns[column][fact.row]) return false;
  }
  return true;
}

void FactFinder::erase(FactRef fact) {
  auto& [erased, indexes] = targets_[fact.target];
  if (std::exchange(erased[fact.row], 1) != 0) return;
  for (const auto& index : indexes) index->retire(fact.row, erased);
}

}  // namespace limno::warehouse
