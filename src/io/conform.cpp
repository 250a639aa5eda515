#include "io/conform.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "io/location.h"

namespace limno {
namespace {

constexpr std::string_view retype_hint = "if the source has other columns now, run `limno sync --retype`";

// The header, or else the first record that has a value for the column.
std::string place_of_column(const Table& table, ColumnId id, std::span<const LoadedFile> files) {
  for (const LoadedFile& file : files) {
    const auto has_it = [&](const Block& block) {
      return std::ranges::count(block.columns, table.schema[id].name, &BlockColumn::name) > 0;
    };
    if (std::ranges::none_of(file.blocks, has_it) || file.name.empty()) continue;
    if (!file.reading.delimiter.empty()) return fmt::format("{}:{}", file.name, file.reading.title_lines + 1);
    for (RowId row = 0; table.columns[id] && row < table.rows; ++row) {
      if (table.columns[id]->state(row) == State::null || !table.origins.line(row)) continue;
      return fmt::format("{}:{}", table.origins.file(row), *table.origins.line(row));
    }
    return file.name;
  }
  return table.name;
}

[[noreturn]] void refuse_column(const Table& table, ColumnId id, std::span<const LoadedFile> files,
                                const Reading& known) {
  std::vector<std::string> names;
  for (const ColumnReading& column : known.columns) names.push_back(column.field.name);
  std::string hint = suggest_nearest(table.schema[id].name, names);
  if (!known.change) hint = retype_hint;
  if (hint.empty()) hint = "name the columns as the source does";
  throw Error({.code = "unknown-column",
               .message = fmt::format("{}: {} has no column '{}'", place_of_column(table, id, files), table.name,
                                      printable(table.schema[id].name)),
               .hint = std::move(hint)});
}

// JSON writes a null in place of an object, whose fields are the columns.
bool stands_for_inner_fields(const Table& table, ColumnId id, const Schema& known) {
  const std::string prefix = table.schema[id].name + '.';
  return table.columns[id] && table.columns[id]->nulls == table.rows &&
         std::ranges::any_of(known, [&](const Field& field) { return field.name.starts_with(prefix); });
}

ColumnReading carried_on(const ColumnReading& known, ColumnReading found) {
  if (known.field.untyped) {
    found.field.name = known.field.name;
    found.late = !found.field.untyped;
    return found;
  }
  ColumnReading kept = known;
  kept.field.type = found.field.type;
  kept.field.mostly = found.field.mostly;
  return kept;
}

}  // namespace

Reading reading_of_files(std::span<const LoadedFile> files, const SourceSpec& spec) {
  std::map<std::string_view, const FileReading*> by_name;
  if (spec.reading) {
    for (const FileReading& file : spec.reading->files) by_name[file.name] = &file;
  }
  if (!spec.reading || !spec.reading->change) {
    for (const LoadedFile& file : files) by_name[file.name] = &file.reading;
  }
  Reading reading;
  for (const auto& [name, file] : by_name) reading.files.emplace_back(*file).name = name;
  return reading;
}

ColumnPtr null_column(const Field& field, std::size_t rows) {
  const auto nulls = [](Type type, std::size_t size) {
    ColumnBuilder builder(type);
    const Value null = Value::null(type);
    for (std::size_t row = 0; row < size; ++row) builder.append(null);
    return std::move(builder).finish();
  };
  Column column = nulls(field.type, rows);
  if (field.mostly) column.reread = share(nulls(*field.mostly, column.dictionary->size()));
  return share(std::move(column));
}

void conform(Table& table, Reading& reading, std::span<const LoadedFile> files, const ReadRequest& request) {
  const Reading& known = *request.spec.reading;
  if (known.graph) {
    throw Error({.code = "mixed-source",
                 .message = fmt::format("{} holds rows, and {} is a graph",
                                        files[0].name.empty() ? without_secrets(request.spec.location) : files[0].name,
                                        table.name),
                 .hint = known.change ? "write the change as N-Triples, N-Quads or Turtle" : std::string(retype_hint)});
  }
  const Schema schema = known.schema();
  std::vector<ColumnReading> readings = known.columns;
  std::vector<ColumnPtr> columns(schema.size());
  std::vector<bool> present(schema.size());
  for (ColumnId id = 0; id < table.schema.size(); ++id) {
    const std::vector<ColumnId> places = find_columns(schema, table.schema[id].name);
    if (places.empty() && stands_for_inner_fields(table, id, schema)) continue;
    if (places.size() != 1 || present[places[0]]) refuse_column(table, id, files, known);
    present[places[0]] = true;
    columns[places[0]] = table.columns[id];
    if (table.columns[id]) readings[places[0]] = carried_on(known.columns[places[0]], reading.columns[id]);
  }
  for (ColumnId id = 0; id < schema.size() && !known.change; ++id) {
    if (present[id]) continue;
    if (reading.files.size() == files.size() && !reading.omits_nulls()) {
      throw Error(
          {.code = "missing-column",
           .message = fmt::format("{}: the column '{}' is gone", files[0].name.empty() ? table.name : files[0].name,
                                  printable(schema[id].name)),
           .hint = std::string(retype_hint)});
    }
    columns[id] = null_column(schema[id], table.rows);
  }
  reading.columns = std::move(readings);
  table.schema = reading.schema();
  table.columns = std::move(columns);
}

}  // namespace limno
