#include "engine/delta/stack_rows.h"

#include <algorithm>
#include <numeric>

#include "table/concatenate.h"
#include "table/merge_dictionaries.h"

namespace limno {
namespace {

Column copy_of(const Column& column) {
  Buffer<RowId> rows(column.size);
  std::iota(rows.begin(), rows.end(), 0);
  return column.take(rows);
}

ColumnPtr no_cells(const Field& field) {
  Column column = ColumnBuilder(field.type).finish();
  if (field.mostly) column.reread = share(ColumnBuilder(*field.mostly).finish());
  return share(std::move(column));
}

// The same cells, each with its spelling written out, so that they need no style.
ColumnPtr spelt_out(const Column& column) {
  Column spelt = copy_of(column);
  DictionaryBuilder spellings;
  Buffer<std::int64_t> codes(column.size);
  for (std::size_t row = 0; row < column.size; ++row) codes[row] = spellings.intern(column.spelling(row));
  spelt.spelling_codes = IntVector::copy_of(std::span<const std::int64_t>(codes));
  spelt.spellings = std::move(spellings).finish();
  spelt.style.reset();
  return share(std::move(spelt));
}

ColumnPtr reread_of(const Column& whole, std::span<const ColumnPtr> parts, Type type) {
  for (const ColumnPtr& part : parts) {
    if (part->dictionary == whole.dictionary && part->reread) return part->reread;
  }
  std::vector<std::pair<const Column*, std::size_t>> sources(whole.dictionary->size());
  std::size_t first = 0;
  for (const ColumnPtr& part : parts) {
    for (std::size_t row = 0; part->reread && row < part->size; ++row) {
      if (part->state(row) == State::null) continue;
      sources[static_cast<std::size_t>(whole.ints[first + row])] = {part->reread.get(), part->ints[row]};
    }
    first += part->size;
  }
  ColumnBuilder builder(type);
  for (const auto& [reread, code] : sources)
    builder.append(reread != nullptr ? reread->value(code) : Value::null(type));
  return share(std::move(builder).finish());
}

ColumnPtr stack_cells(std::vector<ColumnPtr> parts, const Field& field) {
  if (parts.empty()) return no_cells(field);
  if (parts.size() == 1) return parts.front();
  std::optional<TimestampStyle> style = std::ranges::max(parts, {}, &Column::size)->style;
  for (ColumnPtr& part : parts) {
    if (part->style != style) part = spelt_out(*part);
  }
  ColumnPtr plain = concatenate(parts);
  if (!style && !field.mostly) return plain;
  Column whole = copy_of(*plain);
  whole.style = style;
  if (field.mostly) whole.reread = reread_of(whole, parts, *field.mostly);
  return share(std::move(whole));
}

// Whether the cells are just integers or codes, and any dictionaries are few enough texts to be merged whole.
bool are_plain(std::span<const TablePart> parts, ColumnId id, const Field& field, std::size_t rows) {
  std::size_t texts = 0;
  for (const TablePart& part : parts) {
    const Column& column = *part.table->columns[id];
    if (column.ints.empty() || column.type != field.type || column.style) return false;
    if (!column.places.empty() || !column.spelling_codes.empty()) return false;
    if (field.type.kind == Kind::text) texts += column.dictionary->size();
  }
  return !field.mostly && texts <= 2 * rows;
}

template <typename From, typename To>
void copy_cells(const TablePart& part, const From* from, const std::uint32_t* codes, To* out) {
  const RowId* const rows = part.rows ? part.rows->data() : nullptr;
  const std::size_t size = part.size();
  for (std::size_t item = 0; item < size; ++item) {
    const From cell = from[rows != nullptr ? rows[item] : item];
    out[item] = codes != nullptr ? static_cast<To>(codes[static_cast<std::size_t>(cell)]) : static_cast<To>(cell);
  }
}

// Picks, recodes and widens in one pass.
ColumnPtr stack_plain(std::span<const TablePart> parts, ColumnId id, Type type, std::size_t rows,
                      const Context& context) {
  Column whole{.type = type, .size = rows};
  std::vector<DictionaryPtr> texts;
  Int128 min = parts.front().table->columns[id]->ints.min(), max = min;
  for (const TablePart& part : parts) {
    const Column& column = *part.table->columns[id];
    min = std::min(min, column.ints.min());
    max = std::max(max, column.ints.max());
    if (type.kind == Kind::text) texts.push_back(column.dictionary);
    if (!column.states.empty() && whole.states.empty()) whole.states = Buffer<State>::filled(rows, State::value);
  }
  MergedDictionaries merged;
  if (!texts.empty()) {
    merged = merge_dictionaries(std::move(texts), context);
    whole.dictionary = merged.dictionary;
    min = 0;
    max = merged.dictionary->size() - 1;
  }
  whole.ints = IntVector(rows, min, max);
  for (std::size_t i = 0, first = 0; i < parts.size(); first += parts[i++].size()) {
    const Column& column = *parts[i].table->columns[id];
    const std::uint32_t* const codes = whole.dictionary ? merged.codes_of(i) : nullptr;
    whole.ints.visit([&](auto* out) {
      column.ints.visit([&](const auto* from) { copy_cells(parts[i], from, codes, out + first); });
    });
    for (std::size_t item = 0; !column.states.empty() && item < parts[i].size(); ++item)
      whole.states[first + item] = column.states[parts[i].row(item)];
  }
  whole.count_states();
  return share(std::move(whole));
}

// All but the elements from `begin` up to `end`.
template <typename T>
Buffer<T> without(const Buffer<T>& all, std::size_t begin, std::size_t end) {
  if (all.empty()) return {};
  Buffer<T> rest(all.size() - (end - begin));
  std::copy(all.begin() + end, all.end(), std::copy_n(all.begin(), begin, rest.begin()));
  return rest;
}

IntVector without(const IntVector& all, std::size_t begin, std::size_t end) {
  if (all.empty()) return {};
  IntVector rest(all.size() - (end - begin), all.min(), all.max());
  // Bounds that were tightened may give `rest` a smaller width.
  all.visit([&](const auto* from) {
    rest.visit([&]<typename T>(T* out) {
      const auto cast = [](auto cell) { return static_cast<T>(cell); };
      std::transform(from + end, from + all.size(), std::transform(from, from + begin, out, cast), cast);
    });
  });
  return rest;
}

// One task for each column, and a last one for the numbers.
void for_columns(std::size_t columns, std::size_t rows, const Context& context,
                 const std::function<void(std::size_t task, unsigned worker)>& run) {
  if (rows >= morsel_rows / 8) return parallel_for(context, columns + 1, run);
  for (std::size_t task = 0; task <= columns; ++task) run(task, 0);
}

}  // namespace

Table stack_rows(std::span<const TablePart> parts, const Schema& schema, std::span<const ColumnId> columns,
                 const Context& context) {
  Table table{.schema = schema, .columns = std::vector<ColumnPtr>(schema.size())};
  std::vector<TablePart> filled;
  for (const TablePart& part : parts) {
    table.rows += part.size();
    if (part.size() > 0) filled.push_back(part);
  }
  for_columns(columns.size(), table.rows, context, [&](std::size_t task, unsigned /*worker*/) {
    if (task == columns.size()) {
      Buffer<RowId> numbers(table.rows);
      RowId* out = numbers.data();
      for (const TablePart& part : filled) {
        for (std::size_t item = 0, size = part.size(); item < size; ++item) *out++ = part.number(item);
      }
      return table.origins.set_numbers(share(std::move(numbers)));
    }
    const ColumnId id = columns[task];
    if (filled.size() > 1 && are_plain(filled, id, schema[id], table.rows)) {
      table.columns[id] = stack_plain(filled, id, schema[id].type, table.rows, context);
      return;
    }
    std::vector<ColumnPtr> cells;
    for (const TablePart& part : filled) {
      const ColumnPtr& column = part.table->columns[id];
      cells.push_back(part.rows ? share(column->take(*part.rows)) : column);
    }
    table.columns[id] = stack_cells(std::move(cells), schema[id]);
  });
  return table;
}

Table without_rows(const Table& table, std::size_t begin, std::size_t end, const Context& context) {
  Table rest{.name = table.name, .rows = table.rows - (end - begin), .schema = table.schema, .columns = table.columns};
  for_columns(table.columns.size(), rest.rows, context, [&](std::size_t task, unsigned /*worker*/) {
    if (task == table.columns.size()) {
      Buffer<RowId> numbers(rest.rows);
      for (RowId row = 0; row < begin; ++row) numbers[row] = table.origins.number(row);
      for (auto row = static_cast<RowId>(end); row < table.rows; ++row)
        numbers[row - (end - begin)] = table.origins.number(row);
      return rest.origins.set_numbers(share(std::move(numbers)));
    }
    if (!table.columns[task]) return;
    const Column& all = *table.columns[task];
    Column column{.type = all.type,
                  .size = rest.rows,
                  .ints = without(all.ints, begin, end),
                  .reals = without(all.reals, begin, end),
                  .dictionary = all.dictionary,
                  .states = without(all.states, begin, end),
                  .places = without(all.places, begin, end),
                  .spelling_codes = without(all.spelling_codes, begin, end),
                  .spellings = all.spellings,
                  .style = all.style,
                  .reread = all.reread};
    column.count_states();
    rest.columns[task] = share(std::move(column));
  });
  return rest;
}

}  // namespace limno
