#include "engine/delta/stack_rows.h"

#include <algorithm>
#include <numeric>

#include "table/concatenate.h"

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

}  // namespace

Table stack_rows(std::span<const TablePart> parts, const Schema& schema, std::span<const ColumnId> columns,
                 const Context& context) {
  Table table{.schema = schema, .columns = std::vector<ColumnPtr>(schema.size())};
  for (const TablePart& part : parts) table.rows += part.size();
  const auto stack = [&](std::size_t task, unsigned /*worker*/) {
    if (task == columns.size()) {
      Buffer<RowId> numbers(table.rows);
      RowId* out = numbers.data();
      for (const TablePart& part : parts) {
        for (std::size_t item = 0, size = part.size(); item < size; ++item) *out++ = part.number(item);
      }
      return table.origins.set_numbers(share(std::move(numbers)));
    }
    std::vector<ColumnPtr> cells;
    for (const TablePart& part : parts) {
      const ColumnPtr& column = part.table->columns[columns[task]];
      if (part.size() > 0) cells.push_back(part.rows ? share(column->take(*part.rows)) : column);
    }
    table.columns[columns[task]] = stack_cells(std::move(cells), schema[columns[task]]);
  };
  if (table.rows < morsel_rows / 8) {
    for (std::size_t task = 0; task <= columns.size(); ++task) stack(task, 0);
  } else {
    parallel_for(context, columns.size() + 1, stack);
  }
  return table;
}

}  // namespace limno
