#include "exchange/chase/fact_store.h"

#include <algorithm>
#include <array>

namespace limno::warehouse::chasing {
namespace {

constexpr std::size_t conflict_rows = 8;
constexpr std::array<std::uint32_t, 5> conflict_places = {0, 1, 2, 3, 4};
// An index of a column costs about as much as this many scans of it.
constexpr std::size_t scans_per_index = 32;

}  // namespace

FactStore::FactStore(const ir::Mapping& mapping, std::optional<std::uint64_t> most_steps, const Context& context)
    : mapping_(mapping),
      context_(context),
      history_(std::make_shared<History>(mapping)),
      steps_left_(most_steps.value_or(UINT64_MAX)),
      reported_(conflict_places.size(), {}, {}) {
  for (const ir::Target& target : mapping.targets) {
    std::vector<ColumnId> open = first_columns(target.columns.size());
    std::erase_if(open, [&](ColumnId column) { return !target.columns[column].open; });
    tables_.emplace_back(target.columns.size(), target.key, std::move(open));
    cell_causes_.emplace_back(target.columns.size());
  }
}

std::size_t FactStore::add_set(std::size_t width, std::vector<ColumnId> open) {
  tables_.emplace_back(width, std::vector<ColumnId>(), std::move(open));
  return tables_.size() - 1;
}

Term FactStore::fresh_unknown() {
  if (unknowns_ == max_rows) {
    throw Error({.code = "row-limit",
                 .message = "the maps make more unknowns than a chase can hold",
                 .hint = "give the targets keys, or map the sources a part at a time"});
  }
  return unknown_term(unknowns_++);
}

Unknown FactStore::root_of(Unknown unknown) {
  // Union by size keeps the paths short.
  while (is_unknown(classes_[unknown].parent) && unknown_of(classes_[unknown].parent) != unknown) {
    unknown = unknown_of(classes_[unknown].parent);
  }
  return unknown;
}

Term FactStore::canonical(Term term) { return is_stale(term) ? classes_[root_of(unknown_of(term))].parent : term; }

Witnessed FactStore::canonical(Witnessed value) {
  if (!is_stale(value.term)) return value;
  const Class& root = classes_[root_of(unknown_of(value.term))];
  return {root.parent, is_unknown(root.parent) ? value.cause : root.cause};
}

Witnessed FactStore::witnessed(CellRef cell) const {
  const auto [target, row] = cell.fact;
  const Buffer<Cause>& causes = cell_causes_[target][cell.column];
  const bool is_later = row < causes.size() && causes[row] != no_cause;
  return {tables_[target].at(row, cell.column), is_later ? causes[row] : history_->first_cause(cell.fact)};
}

void FactStore::set_cause(CellRef cell, Cause cause) {
  Buffer<Cause>& causes = cell_causes_[cell.fact.target][cell.column];
  while (causes.size() <= cell.fact.row) causes.push_back(no_cause);
  causes[cell.fact.row] = cause;
}

bool FactStore::equate(Witnessed a, Witnessed b) {
  if (!is_unknown(a.term)) std::swap(a, b);
  if (!is_unknown(a.term)) return false;
  classes_.reserve(unknowns_);
  while (classes_.size() < unknowns_) {
    classes_.push_back({unknown_term(static_cast<Unknown>(classes_.size())), no_cause, 1});
  }
  if (is_unknown(b.term)) {
    // The larger class stands for both, or else the older unknown.
    const auto weight = [&](Term term) { return std::pair(classes_[unknown_of(term)].size, term); };
    if (weight(a.term) > weight(b.term)) std::swap(a, b);
    classes_[unknown_of(b.term)].size += classes_[unknown_of(a.term)].size;
  }
  Class& merged = classes_[unknown_of(a.term)];
  merged.parent = b.term;
  merged.cause = b.cause;
  merged_.push_back(a.term);
  return true;
}

void FactStore::report(std::optional<std::size_t> map, CellRef cell, Witnessed kept, Witnessed dropped) {
  const auto [target, row] = cell.fact;
  const std::array<Term, conflict_places.size()> name = {map ? static_cast<Term>(*map) : -1, target, row, cell.column,
                                                         dropped.term};
  if (!reported_.insert_if_new({name.data(), conflict_places.data()})) return;
  conflicts_.push_back({.dependency = map ? mapping_.maps[*map].name : "",
                        .target = target,
                        .column = cell.column,
                        .kept = kept.term,
                        .dropped = dropped.term,
                        .kept_from = history_->behind(kept.cause, conflict_rows),
                        .dropped_from = history_->behind(dropped.cause, conflict_rows)});
  if (map) return;
  for (const ColumnId column : tables_[target].key()) conflicts_.back().key.push_back(tables_[target].at(row, column));
}

// A few passes scan. A long cascade of small merges goes through indexes, so that it costs only what it changes.
Buffer<RowId> FactStore::stale_rows(FactTable& facts, std::span<const Term> merged) {
  Buffer<RowId> rows;
  if (facts.open().empty()) return rows;
  if (passes_ > scans_per_index && merged.size() * scans_per_index < facts.size()) {
    for (const ColumnId column : facts.open()) {
      const TermRows& index = facts.rows_by_term(column);
      for (const Term term : merged) {
        index.any_of(term, [&](RowId row) {
          if (facts.at(row, column) == term) rows.push_back(row);
          return false;
        });
      }
    }
    std::ranges::sort(rows);
    rows.resize(static_cast<std::size_t>(std::unique(rows.begin(), rows.end()) - rows.begin()));
    return rows;
  }
  std::vector<Buffer<RowId>> parts(count_morsels(facts.size()));
  parallel_ranges(context_, facts.size(), [&](std::size_t begin, std::size_t end, unsigned) {
    for (auto row = static_cast<RowId>(begin); row < end; ++row) {
      const auto is_stale_at = [&](ColumnId column) { return is_stale(facts.at(row, column)); };
      if (facts.is_alive(row) && std::ranges::any_of(facts.open(), is_stale_at))
        parts[begin / morsel_rows].push_back(row);
    }
  });
  for (const Buffer<RowId>& part : parts) rows.append(part);
  return rows;
}

void FactStore::refresh(std::size_t index, RowId row, const Overruled* overruled) {
  FactTable& facts = tables_[index];
  if (!facts.is_alive(row)) return;
  const FactRef fact{static_cast<ir::TargetId>(index), row};
  facts.read(row, scratch_);
  if (overruled != nullptr) {
    scratch_[overruled->cell.column] = overruled->value.term;
    set_cause(overruled->cell, overruled->value.cause);
  }
  for (const ColumnId column : facts.open()) {
    const Witnessed value = canonical(Witnessed{scratch_[column]});
    scratch_[column] = value.term;
    if (value.cause != no_cause && is_target(index)) set_cause({fact, column}, value.cause);
  }
  const RowId other = facts.rewrite(row, scratch_);
  if (other != no_row && is_target(index)) merge_facts({fact.target, std::min(row, other)}, std::max(row, other));
}

void FactStore::merge_facts(FactRef into, RowId merged) {
  FactTable& facts = tables_[into.target];
  bool informs = false;
  for (ColumnId column = 0; column < facts.width(); ++column) {
    if (facts.at(into.row, column) == facts.at(merged, column)) continue;
    Witnessed kept = canonical(witnessed({into, column}));
    Witnessed other = canonical(witnessed({{into.target, merged}, column}));
    if (kept.term == other.term) continue;
    if (equate(kept, other)) {
      informs |= !is_unknown(other.term);
      continue;
    }
    if (other.cause < kept.cause) {
      std::swap(kept, other);
      facts.set(into.row, column, kept.term);
      set_cause({into, column}, kept.cause);
      informs = true;
    }
    report(std::nullopt, {into, column}, kept, other);
  }
  history_->merge(into, merged, informs);
}

void FactStore::settle() {
  for (const Overruled& overruled : overruled_) {
    if (overruled.value.cause > canonical(witnessed(overruled.cell)).cause) continue;
    refresh(overruled.cell.fact.target, overruled.cell.fact.row, &overruled);
  }
  overruled_.clear();
  while (!merged_.empty()) {
    ++passes_;
    const Buffer<Term> merged = std::exchange(merged_, {});
    for (std::size_t index = 0; index < tables_.size(); ++index) {
      const Buffer<RowId> rows = stale_rows(tables_[index], merged);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (i % morsel_rows == 0) context_.check_cancelled();
        if (i + prefetch_distance < rows.size()) tables_[index].prefetch(rows[i + prefetch_distance]);
        refresh(index, rows[i], nullptr);
      }
    }
  }
}

Chased FactStore::finish() && {
  Chased chased{.provenance = history_, .conflicts = std::move(conflicts_), .finished = !stopped_};
  chased.instance.unknowns = unknowns_;
  for (std::size_t target = 0; is_target(target); ++target) {
    chased.instance.targets.push_back(std::move(tables_[target]).finish(context_));
  }
  for (SourceConflict& conflict : chased.conflicts) {
    for (Term& term : conflict.key) term = canonical(term);
  }
  return chased;
}

}  // namespace limno::warehouse::chasing
