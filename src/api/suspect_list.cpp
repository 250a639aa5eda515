#include "api/suspect_list.h"

#include <algorithm>

#include "base/text.h"
#include "workspace/row_picks.h"

namespace limno::review {
namespace {

class TextSearch {
 public:
  explicit TextSearch(std::string_view text) : wanted_(ascii_lower(text)) {}

  bool is_in(std::string_view text) const {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; };
    return wanted_.empty() || !std::ranges::search(text, wanted_, {}, lower).empty();
  }

  bool is_in(const Table& table, RowId row, ColumnId column) {
    if (column != blame::whole_row) return is_in(table.schema[column].name) || is_in(*table.columns[column], row);
    return std::ranges::any_of(table.columns, [&](const ColumnPtr& cells) { return is_in(*cells, row); });
  }

 private:
  // Each distinct text is searched once.
  bool is_in(const Column& column, RowId row) {
    if (column.type.kind != Kind::text || column.state(row) != State::value) {
      spelling_.clear();
      column.append_spelling(spelling_, row);
      return is_in(spelling_);
    }
    std::vector<std::optional<bool>>& known = known_[column.dictionary.get()];
    known.resize(column.dictionary->size());
    const auto code = static_cast<std::size_t>(column.ints[row]);
    if (!known[code]) known[code] = is_in((*column.dictionary)[code]);
    return *known[code];
  }

  std::string wanted_, spelling_;
  std::map<const Dictionary*, std::vector<std::optional<bool>>> known_;
};

}  // namespace

SuspectList::SuspectList(std::shared_ptr<const RankedWorkspace> ranked,
                         std::span<const std::shared_ptr<const StepEffect>> steps)
    : ranked_(std::move(ranked)),
      commit_(ranked_->commit),
      counts_(ranked_->counts),
      superseded_(Buffer<std::uint8_t>::zeroed(ranked_->suspects.size())) {
  std::map<blame::Cell, CellChange> changes;
  for (const std::shared_ptr<const StepEffect>& step : steps) {
    if (step->shape != ranked_->shape) continue;
    lay_over(*step, changes);
    latest_ = step;
    commit_ = step->commit;
  }
  for (const auto& [edge, cells] : gained_) {
    for (const blame::Cell cell : cells) changes[cell].has_new_edge = true;
  }
  for (const auto& [name, row] : rows_) {
    for (const auto& [column, count] : ranked_->counts.by_column) {
      if (!row.table && column.first == name.relation) changes[{name.relation, name.row, column.second}];
    }
  }
  for (const auto& [cell, change] : changes) revise(cell, change);
}

void SuspectList::lay_over(const StepEffect& step, std::map<blame::Cell, CellChange>& changes) {
  for (const auto& [source, changed] : step.rows) {
    for (const RowId number : changed.numbers) {
      const RowId place = place_of_number(*changed.now, number);
      rows_[{source, number}] = {place == no_row ? nullptr : changed.now, place};
    }
  }
  const int amount = step.step.undoes != 0 ? -1 : 1;
  for (const blame::Cell cell : step.kept) changes[cell].kept += amount;
  for (const blame::Cell cell : step.edited) changes[cell].edited += amount;
  for (const auto& [edge, cells] : step.removed) {
    if (gained_.erase(edge) == 0) lost_.insert(edge);
    for (const blame::Cell cell : cells) --changes[cell].degrees[edge.rule];
  }
  for (const auto& [edge, cells] : step.added) {
    gained_[edge] = cells;
    for (const blame::Cell cell : cells) ++changes[cell].degrees[edge.rule];
  }
}

void SuspectList::revise(blame::Cell cell, const CellChange& change) {
  ListedSuspect suspect{.score = blame::bystander_score, .cell = cell};
  std::vector<std::uint32_t> rules;
  bool needs_no_violation = false;  // as a gap or a misfit
  if (const std::uint32_t index = ranked_->find(cell); index != no_index) {
    const ListedSuspect& old = ranked_->suspects[index];
    superseded_[index] = 1;
    counts_.add(old, rules_of(old), -1);
    // What was found against it was found against another value.
    if (change.edited == 0) suspect = old;
    needs_no_violation = change.edited == 0 && old.violations == 0;
  }
  if (row({cell.relation, cell.row}).table == nullptr) return;
  if (change.kept + (change.edited <= 0 && ranked_->is_kept(cell) ? 1 : 0) > 0) return;
  if (change.edited > 0 && !change.has_new_edge) return;

  std::map<std::uint32_t, Count> degrees = ranked_->degrees_of(cell);
  for (const auto& [rule, amount] : change.degrees) {
    Count& degree = degrees[rule];
    degree = amount >= 0 ? degree + amount : degree - std::min<Count>(degree, -amount);
  }
  suspect.violations = 0;
  for (const auto& [rule, degree] : degrees) {
    suspect.violations += degree;
    if (degree > 0) rules.push_back(rule);
  }
  if (rules.empty() && !needs_no_violation) return;
  if (!rules.empty()) {
    if (rule_sets_.empty() || rule_sets_.back() != rules) rule_sets_.push_back(std::move(rules));
    suspect.rules = ranked_->rule_sets.size() + rule_sets_.size() - 1;
  }
  counts_.add(suspect, rules_of(suspect), 1);
  revised_.push_back(suspect);
}

const std::vector<std::uint32_t>& SuspectList::rules_of(const ListedSuspect& suspect) const {
  const std::size_t first = ranked_->rule_sets.size();
  return suspect.rules < first ? ranked_->rule_sets[suspect.rules] : rule_sets_[suspect.rules - first];
}

const ListedSuspect& SuspectList::at(std::uint32_t index) const {
  const std::size_t first = ranked_->suspects.size();
  return index < first ? ranked_->suspects[index] : revised_[index - first];
}

const ListedSuspect* SuspectList::find(blame::Cell cell) const {
  const auto revised = std::ranges::lower_bound(revised_, cell, {}, &ListedSuspect::cell);
  if (revised != revised_.end() && revised->cell == cell) return &*revised;
  const std::uint32_t index = ranked_->find(cell);
  return index == no_index || superseded_[index] != 0 ? nullptr : &ranked_->suspects[index];
}

Count SuspectList::most_violations() const {
  const Buffer<std::uint32_t>& order = ranked_->orders[static_cast<std::size_t>(blame::Ranking::count)];
  const std::uint32_t* const first = std::ranges::find(order, 0, [&](std::uint32_t i) { return superseded_[i]; });
  Count most = first != order.end() ? at(*first).violations : 0;
  for (const ListedSuspect& suspect : revised_) most = std::max(most, suspect.violations);
  return most;
}

SuspectList::Row SuspectList::row(RowRef name) const {
  if (const auto changed = rows_.find(name); changed != rows_.end())
    return {changed->second.table.get(), changed->second.place};
  const Table& table = ranked_->table(name.relation);
  const RowId place = place_of_number(table, name.row);
  return {place == no_row ? nullptr : &table, place};
}

// For each index, whether the filter selects it.
Buffer<std::uint8_t> SuspectList::mark(const SuspectFilter& filter) const {
  const std::size_t first_revised = ranked_->suspects.size();
  auto marks = Buffer<std::uint8_t>::zeroed(first_revised + revised_.size());
  const std::uint32_t rule = std::ranges::find(ranked_->rule_names, filter.rule) - ranked_->rule_names.begin();
  TextSearch search(filter.text);
  std::optional<blame::Place> column;
  bool is_column_selected = false;
  for (std::uint32_t index = 0; index < marks.size(); ++index) {
    const ListedSuspect& suspect = at(index);
    const blame::Cell cell = suspect.cell;
    const Table& table = ranked_->table(cell.relation);
    if (const blame::Place own{cell.relation, cell.column}; column != own) {
      column = own;
      is_column_selected = (filter.source.empty() || filter.source == table.name) &&
                           (filter.column.empty() ||
                            (cell.column != blame::whole_row && filter.column == table.schema[cell.column].name));
    }
    if (!is_column_selected || (index < first_revised && superseded_[index] != 0)) continue;
    if (filter.likely && !suspect.standing().is_likely()) continue;
    if (!filter.rule.empty() && !std::ranges::binary_search(rules_of(suspect), rule)) continue;
    if (!filter.text.empty()) {
      const Row now = index < first_revised ? Row{&table, suspect.place} : row({cell.relation, cell.row});
      const bool is_suggested =
          suspect.advice != no_index && search.is_in(ranked_->advice[suspect.advice].suggestion.value_or(""));
      if (!is_suggested && !search.is_in(*now.table, now.place, cell.column)) continue;
    }
    marks[index] = 1;
  }
  return marks;
}

SuspectList::Selection SuspectList::select(const SuspectFilter& filter, blame::Ranking ranking) const {
  {
    const std::scoped_lock lock(mutex_);
    for (const Remembered& known : remembered_) {
      if (known.ranking == ranking && known.filter == filter) return known.selection;
    }
  }
  const Buffer<std::uint8_t> marks = mark(filter);
  const auto before = [&](std::uint32_t a, std::uint32_t b) {
    return blame::ranks_before(at(a).standing(), at(b).standing(), ranking);
  };
  std::vector<std::uint32_t> revised;
  for (auto index = static_cast<std::uint32_t>(ranked_->suspects.size()); index < marks.size(); ++index) {
    if (marks[index] != 0) revised.push_back(index);
  }
  std::ranges::sort(revised, before);

  // The revised ones are few, so their places in the order are searched for, and the rest is copied.
  const Buffer<std::uint32_t>& order = ranked_->orders.at(static_cast<std::size_t>(ranking));
  Buffer<std::uint32_t> selected;
  selected.reserve(std::ranges::count(marks, 1));
  const std::uint32_t* next = order.begin();
  const auto copy_until = [&](const std::uint32_t* end) {
    for (; next != end; ++next) {
      if (marks[*next] != 0) selected.push_back(*next);
    }
  };
  for (const std::uint32_t index : revised) {
    copy_until(std::lower_bound(next, order.end(), index, before));
    selected.push_back(index);
  }
  copy_until(order.end());

  constexpr std::size_t most_remembered = 8;
  Selection selection = share(std::move(selected));
  const std::scoped_lock lock(mutex_);
  if (remembered_.size() == most_remembered) remembered_.pop_front();
  remembered_.push_back({filter, ranking, selection});
  return selection;
}

ShownSuspect SuspectList::show(const ListedSuspect& suspect, blame::Ranking ranking) const {
  blame::Suspect found = blame::suspect_of(suspect.standing(), rules_of(suspect), ranking);
  if (suspect.advice != no_index) {
    found.suggestion = ranked_->advice[suspect.advice].suggestion;
    found.remove = ranked_->advice[suspect.advice].remove;
  }
  found.cell.row = suspect.place;
  found.reason =
      suspect.place != no_row ? ranked_->reason_for(found) : "it takes part in a conflict that is yet to be weighed";
  const Row now = row({suspect.cell.relation, suspect.cell.row});
  found.cell.row = now.place;
  return show_suspect(std::move(found), *now.table);
}

bool SuspectList::has_lost(const blame::EdgeName& edge) const {
  const auto is_deleted = [&](RowRef name) {
    const auto changed = rows_.find(name);
    return changed != rows_.end() && !changed->second.table;
  };
  return (lost_.contains(edge) && !gained_.contains(edge)) || std::ranges::any_of(edge.rows, is_deleted);
}

bool SuspectList::find_edges(blame::Cell cell, std::size_t most, blame::Edges& edges) const {
  const bool is_whole = ranked_->find_edges(cell, most, edges);
  // Another process may have inserted one of its rows.
  const auto is_known = [&](RowRef name) { return row(name).table != nullptr; };
  for (const auto& [edge, cells] : gained_) {
    if (std::ranges::binary_search(cells, cell) && std::ranges::all_of(edge.rows, is_known)) edges[edge] = cells;
  }
  std::erase_if(edges, [&](const auto& edge) { return has_lost(edge.first); });
  return is_whole;
}

}  // namespace limno::review
