#include "workspace/merge_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "io/reading.h"
#include "workspace/pair_rows.h"
#include "workspace/row_picks.h"

namespace limno {
namespace {

constexpr std::size_t conflicts_shown = 10;

bool have_one_value(const Column& a, RowId row_a, const Column& b, RowId row_b) {
  return a.value(row_a) == b.value(row_b);
}

bool start_alike(const Table& a, RowId row_a, const Table& b, RowId row_b) {
  return a.origins.line(row_a) == b.origins.line(row_b) && a.origins.file(row_a) == b.origins.file(row_b);
}

std::string shown(const Column& column, RowId row) {
  return column.state(row) == State::null ? "null" : '"' + printable(column.spelling(row)) + '"';
}

class Merge {
 public:
  Merge(const MergeInputs& inputs, const Context& context)
      : in_(inputs), fresh_(*inputs.fresh), stored_(*inputs.stored), aside_(*inputs.aside), context_(context) {
    for (ColumnId id = 0; id < fresh_.columns.size(); ++id) {
      // A format with types of its own has no spellings to keep.
      if (fresh_.schema[id].typing == Typing::stored) continue;
      const Column& a = *fresh_.columns[id];
      const Column& b = *stored_.columns[id];
      const auto is_canonical = [](const Column& column) {
        return column.places.empty() && column.spelling_codes.empty();
      };
      if (!is_canonical(a) || !is_canonical(b) || a.style != b.style) freely_spelt_.push_back(id);
    }
  }

  MergedRows run() && {
    const PairedRows paired = pair_rows(in_, context_);
    merged_.numbers = Buffer<RowId>::filled(fresh_.rows, no_row);
    for (std::size_t i = 0; i < paired.former.size(); ++i) {
      if (i % morsel_rows == 0) context_.check_cancelled();
      const FormerRow& row = paired.former[i];
      if (row.fresh != no_row) merged_.numbers[row.fresh] = row.number;
      row.aside == no_row ? follow_file(row) : reconcile(row);
    }
    RowId next = in_.next_number;
    for (RowId row = 0; row < fresh_.rows; ++row) {
      if (merged_.numbers[row] != no_row) continue;
      if (paired.others[row] != no_row) {
        adopt(row, paired.others[row]);
        continue;
      }
      added_.push_back({merged_.numbers[row] = take_number(next, fresh_.name), 0, row});
      ++merged_.outcome.added;
    }
    merged_.change = {pick_rows(std::array{in_.stored, in_.others}, std::move(removed_), context_),
                      pick_rows(std::array{in_.fresh, blend()}, std::move(added_), context_)};
    merged_.aside = {pick_rows({&in_.aside, 1}, std::move(aside_removed_), context_),
                     pick_rows({&in_.fresh, 1}, std::move(aside_added_), context_)};
    return std::move(merged_);
  }

 private:
  template <typename Describe>
  void conflict(Describe describe) {
    if (merged_.outcome.conflicts++ < conflicts_shown) merged_.outcome.first_conflicts.push_back(describe());
  }

  // A row that no update has met.
  void follow_file(const FormerRow& row) {
    const auto is_alike = [&](ColumnId id) {
      return are_written_alike(*fresh_.columns[id], row.fresh, *stored_.columns[id], row.stored);
    };
    const bool same = row.same_values && std::ranges::all_of(freely_spelt_, is_alike);
    if (same && start_alike(fresh_, row.fresh, stored_, row.stored)) return;
    removed_.push_back({row.number, 0, row.stored});
    if (row.fresh != no_row) added_.push_back({row.number, 0, row.fresh});
    if (!same) ++(row.fresh != no_row ? merged_.outcome.changed : merged_.outcome.removed);
  }

  void reconcile(const FormerRow& row) {
    aside_removed_.push_back({row.number, 0, row.aside});
    if (row.fresh == no_row) return drop_edited(row);
    if (row.stored != no_row) return merge_cells(row);
    aside_added_.push_back({row.number, 0, row.fresh});
    if (row.same_values) return;
    conflict([&] {
      return fmt::format("{} changes row {}, which was deleted here; it stays deleted", place_of_row(fresh_, row.fresh),
                         row.number + 1);
    });
  }

  void drop_edited(const FormerRow& row) {
    if (row.stored == no_row) return;
    removed_.push_back({row.number, 0, row.stored});
    ++merged_.outcome.removed;
    for (ColumnId id = 0; id < stored_.columns.size(); ++id) {
      if (have_one_value(*stored_.columns[id], row.stored, *aside_.columns[id], row.aside)) continue;
      return conflict([&] {
        return fmt::format("row {} was changed here, and is gone from {}; it is removed", row.number + 1,
                           place_of_row(aside_, row.aside));
      });
    }
  }

  void merge_cells(const FormerRow& row) {
    const std::size_t first = keeps_cell_.size();
    bool keeps_any = false;
    bool takes_any = false;
    for (ColumnId id = 0; id < fresh_.columns.size(); ++id) {
      const Column& now = *fresh_.columns[id];
      const Column& here = *stored_.columns[id];
      const Column& then = *aside_.columns[id];
      const bool agree = have_one_value(now, row.fresh, here, row.stored);
      const bool keeps = agree ? !are_written_alike(now, row.fresh, here, row.stored) &&
                                     are_written_alike(now, row.fresh, then, row.aside)
                               : have_one_value(now, row.fresh, then, row.aside);
      keeps_cell_.push_back(keeps);
      keeps_any = keeps_any || keeps;
      takes_any = takes_any || (!agree && !keeps);
      if (agree || keeps || have_one_value(here, row.stored, then, row.aside)) continue;
      conflict([&] {
        return fmt::format("{} sets '{}' of row {} to {}, which replaces the {} that it was given here",
                           place_of_row(fresh_, row.fresh), fresh_.schema[id].name, row.number + 1,
                           shown(now, row.fresh), shown(here, row.stored));
      });
    }
    if (keeps_any) aside_added_.push_back({row.number, 0, row.fresh});
    if (takes_any) ++merged_.outcome.changed;
    // A row that an update replaced goes on naming that update's file.
    const bool moves =
        start_alike(stored_, row.stored, aside_, row.aside) && !start_alike(fresh_, row.fresh, aside_, row.aside);
    const bool is_blended = keeps_any && (takes_any || moves);
    if (!is_blended) keeps_cell_.resize(first);
    if (keeps_any && !is_blended) return;
    removed_.push_back({row.number, 0, row.stored});
    added_.push_back({row.number, is_blended ? 1U : 0U, is_blended ? static_cast<RowId>(blended_.size()) : row.fresh});
    if (is_blended) blended_.push_back(row);
  }

  // The file has caught up with an update.
  void adopt(RowId row, RowId other) {
    const RowId number = in_.others->origins.number(other);
    if (has_number(in_.of_other_files, number)) return;
    merged_.numbers[row] = number;
    removed_.push_back({number, 1, other});
    added_.push_back({number, 0, row});
    for (ColumnId id = 0; id < fresh_.columns.size(); ++id) {
      if (have_one_value(*fresh_.columns[id], row, *in_.others->columns[id], other)) continue;
      ++merged_.outcome.changed;
      return conflict([&] {
        return fmt::format("{} has the key of row {}, which was added here with other values; it replaces them",
                           place_of_row(fresh_, row), number + 1);
      });
    }
  }

  // The rows that have cells from both sides.
  TablePtr blend() const {
    if (blended_.empty()) return nullptr;
    const auto rows = static_cast<RowId>(blended_.size());
    Buffer<RowPick> picks;
    for (const FormerRow& row : blended_) picks.push_back({static_cast<RowId>(picks.size()), 0, row.fresh});
    for (const FormerRow& row : blended_) picks.push_back({static_cast<RowId>(picks.size()), 1, row.stored});
    const TablePtr both = pick_rows(std::array{in_.fresh, in_.stored}, std::move(picks), context_);
    Table table{.name = both->name, .rows = rows, .schema = both->schema, .origins = copy_origins(*both)};
    Buffer<RowId> sides(rows);
    for (ColumnId id = 0; id < both->columns.size(); ++id) {
      for (RowId row = 0; row < rows; ++row)
        sides[row] = row + (keeps_cell_[row * both->columns.size() + id] ? rows : 0);
      table.columns.push_back(share(both->columns[id]->take(sides)));
    }
    return std::make_shared<const Table>(std::move(table));
  }

  const MergeInputs& in_;
  const Table &fresh_, &stored_, &aside_;
  const Context& context_;
  std::vector<ColumnId> freely_spelt_;
  Buffer<RowPick> removed_, added_, aside_removed_, aside_added_;
  Buffer<FormerRow> blended_;
  Buffer<bool> keeps_cell_;  // for each column of each of those
  MergedRows merged_;
};

}  // namespace

bool are_written_alike(const Column& a, RowId row_a, const Column& b, RowId row_b) {
  const auto has_spelling = [](const Column& column, RowId row) {
    return !column.spelling_codes.empty() && column.spelling_codes[row] >= 0;
  };
  const auto places = [](const Column& column, RowId row) {
    return column.places.empty() ? Int128{column.type.scale} : column.places[row];
  };
  if (a.state(row_a) != b.state(row_b)) return false;
  if (a.type.kind == Kind::text && a.state(row_a) == State::value)
    return (*a.dictionary)[static_cast<std::size_t>(a.ints[row_a])] ==
           (*b.dictionary)[static_cast<std::size_t>(b.ints[row_b])];
  if (!is_exact(a.type.kind) || a.style != b.style || has_spelling(a, row_a) || has_spelling(b, row_b))
    return a.spelling(row_a) == b.spelling(row_b);
  return a.state(row_a) != State::value || (a.ints[row_a] == b.ints[row_b] && places(a, row_a) == places(b, row_b));
}

MergedRows merge_rows(const MergeInputs& inputs, const Context& context) { return Merge(inputs, context).run(); }

}  // namespace limno
