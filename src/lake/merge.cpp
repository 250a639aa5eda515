#include "lake/merge.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <map>

#include "base/diagnostic.h"
#include "engine/expression/aggregate.h"
#include "engine/join/grouping.h"
#include "engine/join/key_coding.h"
#include "lake/features.h"
#include "lake/fuzzy.h"

namespace limno::lake {
namespace {

constexpr std::array<std::string_view, 11> summary_names = {"rows", "first", "mean", "mode",   "count",    "distinct",
                                                            "min",  "max",   "sum",  "median", "deviation"};
constexpr Type whole{Kind::integer}, real{Kind::floating};

const Column& lake_column(const Table& table, const Join& join, const std::string& name) {
  const std::vector<ColumnId> found = find_columns(table.schema, name);
  if (found.size() == 1 && table.columns[found.front()]) return *table.columns[found.front()];
  throw Error({.code = "unknown-column",
               .message = join.table + ": the lake's table no longer has a column '" + name + "'",
               .hint = "restore the table, or run `limno index` and `limno augment` again"});
}

bool has_repeated_key(const Table& table, const Join& join) {
  if (table.rows < 2) return false;
  const Context context{.threads = 1};
  Runtime runtime{context};
  std::vector<Equality> parts;
  for (const std::string& name : join.columns) {
    if (name.empty()) continue;
    const Operand keys{share(keys_of(lake_column(table, join, name), join.form, context)), nullptr, table.rows};
    parts.push_back({keys, keys});
  }
  return !KeyIndex(code_equalities(parts, table.rows, table.rows, runtime).right, 0, runtime).unique();
}

std::vector<Summary> summaries_for(const Column& column, Aggregation aggregation, std::span<const RowId> seen) {
  using enum Summary;
  const bool numeric = is_numeric(column, seen);
  if (aggregation == Aggregation::mean) return {numeric ? mean : mode};
  const Kind kind = column.reread ? column.reread->type.kind : column.type.kind;
  std::vector<Summary> summaries;
  if (!numeric) {
    summaries = {mode, distinct};
  } else if (kind == Kind::boolean) {
    summaries = {mean, sum};
  } else {
    summaries = {mean, min, max, median, deviation};
    if (!is_temporal(kind)) summaries.push_back(sum);
  }
  if (column.nulls > 0) summaries.push_back(count);
  return summaries;
}

// A cell for each of `rows`, which is null where that is no_row.
Column take_or_null(const Column& column, std::span<const RowId> rows) {
  if (column.size == 0) {
    ColumnBuilder nulls(column.type);
    for (std::size_t i = 0; i < rows.size(); ++i) nulls.append(Value::null(column.type));
    return std::move(nulls).finish();
  }
  auto safe = Buffer<RowId>::copy_of(rows);
  std::ranges::replace(safe, no_row, 0);
  Column taken = column.take(safe);
  if (taken.states.empty()) taken.states = Buffer<State>::filled(rows.size(), State::value);
  if (!taken.spelling_codes.empty()) {
    IntVector codes(rows.size(), -1, taken.spelling_codes.max());
    for (std::size_t i = 0; i < rows.size(); ++i) codes.set(i, rows[i] == no_row ? -1 : taken.spelling_codes[i]);
    taken.spelling_codes = std::move(codes);
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] != no_row && taken.states[i] != State::spoilt) continue;
    taken.states[i] = State::null;
    if (!taken.reals.empty()) taken.reals[i] = 0;
  }
  taken.count_states();
  return taken;
}

// Text as the numbers, or the dates and times, that it mostly is.
Column as_numbers(const Column& text) {
  if (text.reread && is_temporal(text.reread->type.kind)) {
    Buffer<RowId> codes(text.size);
    for (std::size_t row = 0; row < text.size; ++row) {
      codes[row] = text.state(row) == State::value ? static_cast<RowId>(text.ints[row]) : no_row;
    }
    return take_or_null(*text.reread, codes);
  }
  Column column{.type = real, .size = text.size, .reals = numbers_of(text), .states = Buffer<State>(text.size)};
  for (std::size_t row = 0; row < text.size; ++row) {
    column.states[row] = std::isnan(column.reals[row]) ? State::null : State::value;
    if (column.states[row] == State::null) column.reals[row] = 0;
  }
  column.count_states();
  return column;
}

// The mean of dates is a date, to the nearest day.
Column as_moments(const Column& averages, Type type) {
  const double unit = std::pow(10.0, type.scale);
  ColumnBuilder moments(type);
  for (std::size_t row = 0; row < averages.size; ++row) {
    const auto units = static_cast<Int128>(std::round(averages.reals[row] * unit));
    moments.append(averages.state(row) == State::value ? Value::exact(type, units) : Value::null(type));
  }
  return std::move(moments).finish();
}

// The rows of a lake table that some base row asks for, in their groups. Its results have a cell for each group.
class Groups {
 public:
  Groups(const Partners& partners, const Context& context)
      : count_(partners.first_lake_rows.size()), context_(context) {
    for (RowId row = 0; row < partners.group_of_lake_row.size(); ++row) {
      if (partners.group_of_lake_row[row] == no_row) continue;
      rows_.push_back(row);
      groups_.push_back(partners.group_of_lake_row[row]);
    }
  }

  // Those of its cells that summarise() takes.
  Column cells_of(const Column& column) const { return column.take(rows_); }

  Column sizes_for(std::span<const RowId> groups) const {
    auto sizes = Buffer<std::int64_t>::zeroed(count_);
    for (const RowId group : groups_) ++sizes[group];
    Buffer<std::int64_t> wanted(groups.size());
    for (std::size_t i = 0; i < groups.size(); ++i) wanted[i] = groups[i] == no_row ? 0 : sizes[groups[i]];
    return {.type = whole, .size = groups.size(), .ints = IntVector::copy_of(wanted)};
  }

  Column summarise(const Column& cells, Summary summary) const {
    if (count_ == 0) return ColumnBuilder(summary == Summary::mode ? Type{} : real).finish();
    if (summary == Summary::mode) return modes(share(keys_of(cells, KeyForm::literal, context_)));
    if (summary == Summary::count) return aggregate(ir::Op::count, whole, cells);
    if (summary == Summary::distinct) return aggregate(ir::Op::count_distinct, whole, cells);
    if (cells.type.kind == Kind::text) return summarise(as_numbers(cells), summary);
    const Type type = cells.type;
    if (summary == Summary::min) return aggregate(ir::Op::min, type, cells);
    if (summary == Summary::max) return aggregate(ir::Op::max, type, cells);
    if (summary == Summary::deviation) return aggregate(ir::Op::stddev, real, cells);
    if (summary == Summary::sum) {
      const Type total{type.scale > 0 ? Kind::decimal : Kind::integer, type.scale};
      return aggregate(ir::Op::sum, is_exact(type.kind) ? total : real, cells);
    }
    Column averages = aggregate(summary == Summary::mean ? ir::Op::avg : ir::Op::median, real, cells);
    return is_temporal(type.kind) ? as_moments(averages, type) : std::move(averages);
  }

 private:
  Column aggregate(ir::Op op, Type type, const Column& cells) const {
    const auto aggregator = Aggregator::create(*ir::call(op, type, {ir::column(0, 0, cells.type)}), count_, context_);
    aggregator->add(&cells, groups_);
    return aggregator->finish();
  }

  // Of texts that are equally common, the first in byte order, so that the order of the rows does not matter.
  Column modes(const ColumnPtr& texts) const {
    Column numbers{.type = whole, .size = groups_.size(), .ints = IntVector(groups_.size(), 0, count_)};
    for (std::size_t item = 0; item < groups_.size(); ++item) numbers.ints.set(item, groups_[item]);
    Runtime runtime{context_};
    const Grouping variants = group_rows({share(std::move(numbers)), texts}, groups_.size(), runtime);
    auto uses = Buffer<std::uint32_t>::zeroed(variants.first_items.size());
    for (const RowId variant : variants.group_of_item) ++uses[variant];

    const auto text_of = [&](RowId item) { return (*texts->dictionary)[static_cast<std::size_t>(texts->ints[item])]; };
    auto best = Buffer<RowId>::filled(count_, no_row);
    auto most = Buffer<std::uint32_t>::zeroed(count_);
    for (RowId variant = 0; variant < uses.size(); ++variant) {
      const RowId item = variants.first_items[variant], group = groups_[item];
      if (texts->state(item) != State::value || uses[variant] < most[group]) continue;
      if (uses[variant] == most[group] && text_of(best[group]) < text_of(item)) continue;
      best[group] = item;
      most[group] = uses[variant];
    }
    return take_or_null(*texts, best);
  }

  std::size_t count_;
  const Context& context_;
  Buffer<RowId> rows_, groups_;  // by item
};

}  // namespace

Partners find_partners(std::span<const ColumnPtr> key, const Table& table, const Join& join, const Context& context) {
  const std::size_t rows = key.front()->size;
  std::vector<Equality> parts;
  for (std::size_t part = 0; part < key.size(); ++part) {
    if (join.columns[part].empty()) continue;
    const ColumnPtr theirs = share(keys_of(lake_column(table, join, join.columns[part]), join.form, context));
    Column ours = keys_of(*key[part], join.form, context);
    if (join.fuzzy) ours = with_fuzzy_partners(ours, *theirs, context);
    parts.push_back({.left = {theirs, nullptr, table.rows}, .right = {share(std::move(ours)), nullptr, rows}});
  }
  if (rows == 0 || table.rows == 0) {
    return {Buffer<RowId>::filled(rows, no_row), Buffer<RowId>::filled(table.rows, no_row)};
  }

  // The base table is indexed, so that a key which it lacks never gets a group.
  Runtime runtime{context};
  const JoinKeys keys = code_equalities(parts, table.rows, rows, runtime);
  const KeyIndex index(keys.right, table.rows, runtime);
  Partners partners{index.find_all(keys.right, context), index.find_all(keys.left, context)};
  auto group_of_first = Buffer<RowId>::filled(rows, no_row);
  for (RowId row = 0; row < table.rows; ++row) {
    RowId& found = partners.group_of_lake_row[row];
    if (found == no_row) continue;
    if (group_of_first[found] == no_row) {
      group_of_first[found] = static_cast<RowId>(partners.first_lake_rows.size());
      partners.first_lake_rows.push_back(row);
    }
    found = group_of_first[found];
  }
  for (RowId& found : partners.group_of_base_row) found = found == no_row ? no_row : group_of_first[found];
  return partners;
}

std::vector<Brought> summaries_of(const Table& table, const Join& join, Aggregation aggregation) {
  std::vector<Brought> brought;
  if (aggregation != Aggregation::first) brought.push_back({.summary = Summary::rows});
  const bool as_they_are = aggregation == Aggregation::first || !has_repeated_key(table, join);
  const Buffer<RowId> rows = rows_below(as_they_are ? 0 : table.rows);
  for (ColumnId id = 0; id < table.schema.size(); ++id) {
    const std::string& name = table.schema[id].name;
    const ColumnPtr& column = table.columns[id];
    if (!column || column->nulls == column->size || std::ranges::count(join.columns, name) > 0) continue;
    for (const Summary summary :
         as_they_are ? std::vector{Summary::first} : summaries_for(*column, aggregation, rows)) {
      brought.push_back({name, summary});
    }
  }
  return brought;
}

Merged merge(std::span<const ColumnPtr> key, const Table& table, const Join& join, std::vector<Brought> brought,
             const Context& context) {
  const Partners partners = find_partners(key, table, join, context);
  const Buffer<RowId>& wanted = partners.group_of_base_row;
  Merged merged{.brought = std::move(brought), .matched = Buffer<std::uint8_t>(wanted.size())};
  Buffer<RowId> first_rows(wanted.size());
  for (std::size_t row = 0; row < wanted.size(); ++row) {
    merged.matched[row] = wanted[row] == no_row ? 0 : 1;
    first_rows[row] = wanted[row] == no_row ? no_row : partners.first_lake_rows[wanted[row]];
  }

  const Groups groups(partners, context);
  merged.columns.resize(merged.brought.size());
  std::map<std::string, std::vector<std::size_t>> places_by_column;
  for (std::size_t place = 0; place < merged.brought.size(); ++place) {
    if (merged.brought[place].summary == Summary::rows) {
      merged.columns[place] = share(groups.sizes_for(wanted));
    } else {
      places_by_column[merged.brought[place].column].push_back(place);
    }
  }
  const std::vector<std::pair<std::string, std::vector<std::size_t>>> tasks(places_by_column.begin(),
                                                                            places_by_column.end());
  parallel_for(context, tasks.size(), [&](std::size_t task, unsigned /*worker*/) {
    const Column& column = lake_column(table, join, tasks[task].first);
    std::optional<Column> cells;
    for (const std::size_t place : tasks[task].second) {
      const Summary summary = merged.brought[place].summary;
      if (summary == Summary::first) {
        merged.columns[place] = share(take_or_null(column, first_rows));
        continue;
      }
      if (!cells) cells = groups.cells_of(column);
      merged.columns[place] = share(take_or_null(groups.summarise(*cells, summary), wanted));
    }
  });
  return merged;
}

std::string_view summary_name(Summary summary) { return summary_names.at(static_cast<std::size_t>(summary)); }

std::optional<Summary> summary_named(std::string_view name) {
  const auto* found = std::ranges::find(summary_names, name);
  if (found == summary_names.end()) return std::nullopt;
  return static_cast<Summary>(found - summary_names.begin());
}

std::string name_of(const Join& join, const Brought& brought) {
  std::filesystem::path stem = std::filesystem::path(join.table).filename();
  const std::string extension = stem.extension().string();
  if (extension == ".gz" || extension == ".zst" || extension == ".bz2" || extension == ".xz") stem = stem.stem();
  std::string name = stem.stem().string() + "." + brought.column;
  if (brought.summary == Summary::first) return name;
  return name + (brought.summary == Summary::rows ? "" : "_") + std::string(summary_name(brought.summary));
}

}  // namespace limno::lake
