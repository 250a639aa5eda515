#include "workspace/pair_rows.h"

#include <algorithm>
#include <array>

#include "workspace/row_picks.h"

namespace limno {
namespace {

class Pairing {
 public:
  Pairing(const MergeInputs& inputs, const Context& context)
      : in_(inputs),
        context_(context),
        paired_{.others = Buffer<RowId>::filled(inputs.fresh->rows, no_row)},
        taken_(Buffer<bool>::zeroed(inputs.fresh->rows)) {}

  PairedRows run() && {
    list_former_rows();
    if (in_.fresh->rows == 0) return std::move(paired_);
    pair_by_place(false);
    pair_by_place(true);
    pair_by_values();
    if (!in_.key.empty()) pair_by_key();
    return std::move(paired_);
  }

 private:
  void list_former_rows() {
    RowId next = 0;
    for (const RowId number : in_.numbers) {
      // Numbers mostly rise.
      const bool is_next = next < in_.stored->rows && in_.stored->origins.number(next) == number;
      const RowId stored = is_next ? next : place_of_number(*in_.stored, number);
      const RowId aside = place_of_number(*in_.aside, number);
      if (stored != no_row) next = stored + 1;
      if (stored != no_row || aside != no_row) paired_.former.push_back({number, stored, aside});
    }
  }

  void pair(RowId former, RowId fresh, bool same_values) {
    if (former == no_row) return;
    paired_.former[former].fresh = fresh;
    paired_.former[former].same_values = same_values;
    taken_[fresh] = true;
  }

  // Most rows of a rewritten file are as far from its start, or from its end, as they were.
  void pair_by_place(bool from_end) {
    const std::size_t former = paired_.former.size();
    const std::size_t fresh = in_.fresh->rows;
    parallel_ranges(context_, std::min(former, fresh), [&](std::size_t begin, std::size_t end, unsigned) {
      for (std::size_t i = begin; i < end; ++i) {
        const auto place = static_cast<RowId>(from_end ? former - 1 - i : i);
        const auto row = static_cast<RowId>(from_end ? fresh - 1 - i : i);
        const FormerRow& own = paired_.former[place];
        if (own.fresh != no_row || own.aside != no_row || taken_[row]) continue;
        const auto is_alike = [&](const ColumnPtr& a, const ColumnPtr& b) {
          return are_written_alike(*a, row, *b, own.stored);
        };
        if (std::ranges::equal(in_.fresh->columns, in_.stored->columns, is_alike)) pair(place, row, true);
      }
    });
  }

  RowList fresh_rows_left() const {
    Buffer<RowId> rows;
    for (RowId row = 0; row < taken_.size(); ++row) {
      if (!taken_[row]) rows.push_back(row);
    }
    return share(std::move(rows));
  }

  void pair_by_values() {
    const Buffer<FormerRow>& former = paired_.former;
    const RowList fresh = fresh_rows_left();
    Buffer<RowId> left;
    Buffer<RowId> stored;
    Buffer<RowId> item_of_stored(in_.stored->rows);
    for (RowId i = 0; i < former.size(); ++i) {
      if (former[i].fresh != no_row) continue;
      left.push_back(i);
      if (former[i].stored == no_row) continue;
      item_of_stored[former[i].stored] = static_cast<RowId>(stored.size());
      stored.push_back(former[i].stored);
    }
    if (fresh->empty() || left.empty()) return;
    const Schema& schema = in_.fresh->schema;
    const std::array<TablePart, 3> parts = {{{in_.fresh, fresh}, {in_.stored, share(std::move(stored))}, {in_.aside}}};
    const RowClasses classes = classify_rows(parts, schema, every_column(schema), context_);
    const RowId* const of_fresh = classes.of_item.data();
    const RowId* const of_stored = of_fresh + fresh->size();
    const RowId* const of_aside = of_stored + parts[1].size();
    const auto class_here = [&](RowId i) { return of_stored[item_of_stored[former[i].stored]]; };
    const auto class_in_file = [&](RowId i) {
      return former[i].aside != no_row ? of_aside[former[i].aside] : class_here(i);
    };

    // Where a file has lost some of several equal rows, they are those that updates have already dealt with.
    auto surplus = Buffer<std::int32_t>::zeroed(classes.count);
    for (const RowId i : left) ++surplus[class_in_file(i)];
    for (std::size_t item = 0; item < fresh->size(); ++item) --surplus[of_fresh[item]];
    ClassQueues waiting(classes.count, former.size());
    for (const RowId i : left) {
      if (former[i].aside == no_row || surplus[class_in_file(i)]-- <= 0) waiting.push(class_in_file(i), i);
    }
    for (std::size_t item = 0; item < fresh->size(); ++item) pair(waiting.pop(of_fresh[item]), (*fresh)[item], true);

    // The file may have been given the very edit that an update made.
    ClassQueues edited(classes.count, former.size());
    for (const RowId i : left) {
      const FormerRow& row = former[i];
      if (row.fresh == no_row && row.aside != no_row && row.stored != no_row) edited.push(class_here(i), i);
    }
    for (std::size_t item = 0; item < fresh->size(); ++item) {
      if (!taken_[(*fresh)[item]]) pair(edited.pop(of_fresh[item]), (*fresh)[item], false);
    }
  }

  void pair_by_key() {
    const RowList fresh = fresh_rows_left();
    std::array<Buffer<RowId>, 2> places;  // in `stored`, and in `aside`
    Buffer<RowId> left;
    for (RowId i = 0; i < paired_.former.size(); ++i) {
      const FormerRow& row = paired_.former[i];
      if (row.fresh != no_row) continue;
      left.push_back(i);
      places.at(row.aside != no_row ? 1 : 0).push_back(row.aside != no_row ? row.aside : row.stored);
    }
    if (fresh->empty() || left.size() + in_.others->rows == 0) return;
    const std::array<TablePart, 4> parts = {{{in_.fresh, fresh},
                                             {in_.stored, share(std::move(places[0]))},
                                             {in_.aside, share(std::move(places[1]))},
                                             {in_.others}}};
    const RowClasses classes = classify_rows(parts, in_.fresh->schema, in_.key, context_);
    const RowId* of_stored = classes.of_item.data() + parts[0].size();
    const RowId* of_aside = of_stored + parts[1].size();
    const RowId* const of_others = of_aside + parts[2].size();
    ClassQueues former(classes.count, paired_.former.size());
    for (const RowId i : left) former.push(paired_.former[i].aside != no_row ? *of_aside++ : *of_stored++, i);
    ClassQueues others(classes.count, in_.others->rows);
    for (RowId row = 0; row < in_.others->rows; ++row) others.push(of_others[row], row);
    for (std::size_t item = 0; item < parts[0].size(); ++item) {
      const RowId row = parts[0].row(item);
      const RowId same_key = former.pop(classes.of_item[item]);
      // A row that was deleted and inserted again lives on under its new number.
      const bool was_replaced = same_key != no_row && paired_.former[same_key].stored == no_row &&
                                others.front(classes.of_item[item]) != no_row;
      if (!was_replaced) pair(same_key, row, false);
      if (!taken_[row]) paired_.others[row] = others.pop(classes.of_item[item]);
    }
  }

  const MergeInputs& in_;
  const Context& context_;
  PairedRows paired_;
  Buffer<bool> taken_;  // fresh rows that are former ones
};

}  // namespace

PairedRows pair_rows(const MergeInputs& inputs, const Context& context) { return Pairing(inputs, context).run(); }

}  // namespace limno
