#include <algorithm>

#include "io/assemble_source.h"
#include "io/conform.h"
#include "io/reading.h"
#include "table/used_texts.h"

namespace limno {
namespace {

// A typed column that is only to be rescaled need not be read again, which could misread a cell from another file.
bool keeps_values(const Field& field, const Column& cells, const SourceSpec& spec) {
  // Uniting columns does not keep the style of timestamps.
  if (cells.style) return false;
  if (!spec.reading) return field.typing == Typing::stored;
  const Schema schema = spec.reading->schema();
  const std::vector<ColumnId> places = find_columns(schema, field.name);
  if (places.empty()) return false;
  const Field& wanted = schema[places[0]];
  return !wanted.untyped && wanted.type.kind == cells.type.kind &&
         (cells.type.kind != Kind::text || field.typing == Typing::stored);
}

// Null markers are part of what was written.
ColumnPtr as_written(const Column& column, char decimal_mark) {
  std::string text;
  return loose_cells(column.size, [&](RowId row) {
    text.clear();
    column.append_spelling(text, row);
    // A change file may have brought a point into a column of decimal commas.
    const bool is_canonical = column.spelling_codes.empty() || column.spelling_codes[row] < 0;
    if (is_canonical && is_number(column.type.kind)) std::ranges::replace(text, '.', decimal_mark);
    return std::string_view(text);
  });
}

Source type_rows(const Table& rows, SourceSpec spec, bool keep_values, const Context& context) {
  spec.column_names.clear();
  const Schema wanted = spec.reading ? spec.reading->schema() : rows.schema;
  if (spec.reading) {
    auto as_change = std::make_shared<Reading>(*spec.reading);
    as_change->change = 0;
    spec.reading = std::move(as_change);
  }
  const ReadRequest request(spec, {.all = true}, context);
  ColumnSet columns(request);
  std::vector<ColumnId> ids;
  std::vector<std::string> names;
  for (ColumnId id = 0; id < rows.schema.size(); ++id) {
    if (!rows.columns[id] || find_columns(wanted, rows.schema[id].name).empty()) continue;
    ids.push_back(id);
    names.push_back(rows.schema[id].name);
  }
  std::vector<LoadedFile> files(1);
  Block& block = files[0].blocks.emplace_back(Block{.rows = rows.rows, .columns = columns.enrol(names, spec.name)});
  parallel_for(context, ids.size(), [&](std::size_t i, unsigned) {
    const ColumnPtr& cells = rows.columns[ids[i]];
    const Field& field = rows.schema[ids[i]];
    const bool kept = (keep_values || field.typing == Typing::stored) && keeps_values(field, *cells, spec);
    const char mark = spec.reading ? spec.reading->columns[find_columns(wanted, field.name)[0]].decimal_mark : '.';
    const bool spells_itself = cells->type.kind == Kind::text ? cells->spelling_codes.empty() : mark == '.';
    block.columns[i].cells = kept || spells_itself ? cells : as_written(*cells, mark);
    block.columns[i].typing = kept ? Typing::stored : Typing::inferred;
  });
  files[0].expects_decimal_comma = spec.reading != nullptr;

  Source source = assemble_source(std::move(files), columns, {});
  Table table{.name = spec.name, .rows = rows.rows, .schema = source.table->schema, .columns = source.table->columns};
  for (ColumnId id = 0; id < table.columns.size(); ++id) {
    if (!table.columns[id]) table.columns[id] = null_column(table.schema[id], table.rows);
  }
  table.origins = copy_origins(rows);
  source.table = std::make_shared<const Table>(std::move(table));
  return source;
}

}  // namespace

ColumnPtr loose_cells(std::size_t rows, const std::function<std::string_view(RowId)>& text_of) {
  Column column{.size = rows, .states = Buffer<State>(rows)};
  DictionaryBuilder texts;
  Buffer<std::uint32_t> codes(rows);
  for (RowId row = 0; row < rows; ++row) {
    const std::string_view text = text_of(row);
    column.states[row] = text.empty() ? State::null : State::value;
    codes[row] = text.empty() ? 0 : texts.intern(text);
  }
  column.count_states();
  set_texts(column, codes, std::move(texts).finish());
  return share(std::move(column));
}

Origins copy_origins(const Table& table) {
  Origins origins;
  Buffer<RowId> numbers(table.rows);
  std::uint64_t last_line = 0;
  auto file = table.origins.files().begin();
  for (RowId row = 0; row < table.rows; ++row) {
    for (; file != table.origins.files().end() && file->first_row == row; ++file) origins.start_file(row, file->name);
    const std::uint64_t line = table.origins.line(row).value_or(0);
    if (line != 0 || last_line != 0) origins.mark_line(row, line);
    last_line = line;
    numbers[row] = table.origins.number(row);
  }
  origins.set_numbers(share(std::move(numbers)));
  return origins;
}

Source retype_rows(const Table& rows, const SourceSpec& spec, const Context& context) {
  return type_rows(rows, spec, false, context);
}

Source rescale_rows(const Table& rows, const SourceSpec& spec, const Context& context) {
  return type_rows(rows, spec, true, context);
}

Source rows_from_texts(const std::vector<std::vector<std::string>>& rows, const SourceSpec& spec,
                       const Context& context) {
  Table loose{.rows = rows.size()};
  for (const ColumnReading& column : spec.reading->columns) {
    const std::size_t id = loose.columns.size();
    loose.columns.push_back(loose_cells(rows.size(), [&](RowId row) { return std::string_view(rows[row][id]); }));
    loose.schema.push_back({.name = column.field.name, .typing = Typing::inferred});
  }
  return retype_rows(loose, spec, context);
}

}  // namespace limno
