#include <algorithm>
#include <array>

#include "engine/delta/views/running.h"
#include "engine/delta/views/view_update.h"
#include "engine/view.h"

namespace limno::views {
namespace {

// A change costs its own size: its rows are folded alone, and the results taken from or added to the stored ones.
// Only where that does not settle a group are its members read.
class GroupUpdate {
 public:
  GroupUpdate(const StoredView& view, const Changes& changes)
      : view_(view),
        select_(view.relation().selects.front()),
        input_(select_.from.atoms.front().relation),
        change_(changes[input_]),
        identity_(view.upkeep().identity),
        read_(reads_of(view.relation(), view.maintained.program).at(input_)),
        runtime_(view.runtime()) {}

  Change run() && {
    const Table left = fold(change_.removed), joined = fold(change_.added);
    const Table old = view_.find(stack({&left, &joined}), runtime_);
    const Buffer<RowId> left_of = pair_rows(old, left, identity_, runtime_);
    const Buffer<RowId> joined_of = pair_rows(old, joined, identity_, runtime_);

    // A group with none of its old members is just those that joined.
    const ColumnId members = members_column(select_);
    auto is_whole = Buffer<bool>::filled(joined.rows, true);
    Partials partials{.columns = stack({&old, &left, &joined}).columns};
    for (RowId row = 0; row < old.rows; ++row) {
      const bool has_left = left_of[row] != no_row, has_joined = joined_of[row] != no_row;
      const bool emptied = has_left && left.columns[members]->ints[left_of[row]] == old.columns[members]->ints[row];
      if (emptied && (has_joined || !identity_.empty())) continue;
      if (has_joined) is_whole[joined_of[row]] = false;
      partials.stored.push_back(row);
      partials.left.push_back(has_left ? old.rows + left_of[row] : no_row);
      partials.joined.push_back(has_joined ? old.rows + left.rows + joined_of[row] : no_row);
    }
    const Table whole = rows_at(joined, places_where(is_whole, true));
    if (partials.stored.empty()) return view_.replace(old, whole, runtime_);

    auto unknown = Buffer<bool>::zeroed(partials.stored.size());
    const Table advanced{.rows = unknown.size(), .columns = advance_groups(select_, partials, unknown, view_.context)};
    const Table known = rows_at(advanced, places_where(unknown, false));
    const Table refolded = refold(rows_at(advanced, places_where(unknown, true)));
    return view_.replace(old, stack({&whole, &known, &refolded}), runtime_);
  }

 private:
  static Buffer<RowId> places_where(std::span<const bool> marks, bool mark) {
    Buffer<RowId> places;
    for (RowId place = 0; place < marks.size(); ++place) {
      if (marks[place] == mark) places.push_back(place);
    }
    return places;
  }

  Table stack(std::initializer_list<const Table*> tables) const {
    return stacked(tables, view_.columns(), view_.context);
  }

  Table fold(const TablePtr& rows) {
    if (!rows) return view_.stored[view_.id]->take({}, view_.columns());
    runtime_.tables[input_] = rows;
    return compute_rows(view_.relation(), runtime_);
  }

  // These groups from all their members.
  Table refold(Table groups) {
    if (groups.rows == 0) return groups;
    const Table folded = fold(share(after_change(stored_members(view_, groups, read_), change_, read_, view_.context)));
    return rows_at(folded, pair_rows(groups, folded, identity_, runtime_));
  }

  const StoredView& view_;
  const ir::Select& select_;
  ir::RelationId input_;
  const Change& change_;
  const std::vector<ColumnId>& identity_;
  std::vector<ColumnId> read_;
  Runtime runtime_;
};

}  // namespace

Table stored_members(const StoredView& view, const Table& groups, std::span<const ColumnId> columns) {
  const IndexSpec& members = view.upkeep().members;
  const StoredRelation& input = *view.stored[members.relation];
  if (!members.keys.empty()) {
    return find_by_keys(input, members, std::span(groups.columns).first(members.keys.size()), columns, view.context);
  }
  if (!view.upkeep().by_bucket) return input.all(columns, view.context);
  Buffer<RowId> numbers;
  for (RowId group = 0; group < groups.rows; ++group) {
    const auto first = static_cast<RowId>(groups.columns.front()->ints[group]);
    for (RowId number = first; number < first + bucket_rows; ++number) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return input.take(numbers, columns);
}

Change update_groups(const StoredView& view, const Changes& changes) { return GroupUpdate(view, changes).run(); }

}  // namespace limno::views
