#include "workspace/event_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "io/rdf/line_chunk.h"
#include "workspace/row_picks.h"
#include "workspace/widen.h"

namespace limno {

EventRows::EventRows(const Workspace& workspace, const Workspace::Source& source, std::string file, EventParser& parser)
    : source_(source),
      spec_(spec_for_changes(workspace, source.name)),
      file_(std::move(file)),
      parser_(parser),
      identifying_(identifying_columns(source)),
      all_(every_column(source.schema)) {}

RowId EventRows::start_row(std::uint64_t line) {
  for (std::size_t id = 0; id < all_.size(); ++id) cells_.push_back({});
  lines_.push_back(line);
  return static_cast<RowId>(lines_.size() - 1);
}

void EventRows::set(RowId row, ColumnId id, std::string_view text) {
  cell(row, id) = {bytes_.size(), text.size(), true};
  bytes_.append(text);
}

std::optional<ColumnId> EventRows::column_named(std::string_view name, ColumnId likely) {
  if (likely < all_.size() && source_.schema[likely].name == name) return likely;
  auto known = names_.find(name);
  if (known == names_.end()) {
    const std::vector<ColumnId> found = find_columns(source_.schema, name);
    known = names_.emplace(name, found.size() == 1 ? std::optional(found[0]) : std::nullopt).first;
  }
  return known->second;
}

void EventRows::read_row(RowId row, std::string_view json, const ChangeEvent& event, bool whole) {
  if (spec_.reading->graph) return read_triple(row, json, lines_[row]);
  if (!json.starts_with('{') && (whole || source_.key.size() != 1))
    throw BadEvent("the row must be a JSON object", "name each of its columns");
  ColumnId likely = 0;
  const auto is_column = [&](std::string_view name) { return column_named(name, likely).has_value(); };
  parser_.read_cells(json, is_column, [&](const EventCell& given) {
    const std::optional<ColumnId> id = json.starts_with('{') ? column_named(given.name, likely) : source_.key[0];
    if (!id) {
      std::vector<std::string> names;
      for (const Field& field : source_.schema) names.push_back(field.name);
      const std::string inner = std::string(given.name) + '.';
      if (given.text.empty() && std::ranges::any_of(names, [&](const auto& name) { return name.starts_with(inner); }))
        return;
      const std::string nearest = suggest_nearest(given.name, names);
      throw BadEvent(fmt::format("{} has no column '{}'", source_.name, printable(given.name)),
                     nearest.empty() ? "name the columns as the source does" : nearest);
    }
    likely = *id + 1;
    if (cell(row, *id).given)
      throw BadEvent(fmt::format("it has the field \"{}\" twice", printable(given.name)), "keep one");
    if (whole && given.text == "__debezium_unavailable_value") {
      throw BadEvent(fmt::format("Debezium left out the value of '{}'", printable(given.name)),
                     "give the table REPLICA IDENTITY FULL");
    }
    const ColumnReading& column = spec_.reading->columns[*id];
    std::optional<std::string> text;
    if (event.is_debezium)
      text = decode_debezium(given, column.field.type.kind, parser_.encoding(event.schema, given.name));
    if (column.decimal_mark == ',' && is_number(column.field.type.kind) && (text || given.is_number)) {
      text = text.value_or(std::string(given.text));
      std::ranges::replace(*text, '.', ',');
    }
    set(row, *id, text ? *text : given.text);
  });
}

void EventRows::read_triple(RowId row, std::string_view json, std::uint64_t line) {
  const std::string hint = R"(write "triple": "<s> <p> <o> .", or a row of subject, predicate and object)";
  std::array<std::string, 4> terms;
  parser_.read_cells(
      json, [](std::string_view) { return true; },
      [&](const EventCell& given) {
        const std::optional<ColumnId> id = given.name.empty() ? 0 : column_named(given.name, 0);
        if (!id) throw BadEvent(fmt::format("a triple has no '{}'", printable(given.name)), hint);
        terms.at(*id) = given.text;
      });
  std::string text(trimmed(fmt::format("{} {} {} {}", terms[0], terms[1], terms[2], terms[3])));
  text += text.ends_with('.') ? "\n" : " .\n";
  const auto padded = Buffer<char>::copy_of(text);
  rdf::GraphBuilder graph(file_, rdf::blank_scope(source_.name, 0, 1));
  graph.read_as_change(*spec_.reading->change);
  const rdf::TurtleSettings settings{file_, spec_.options.base.value_or(""), true};
  const LoadedFile read = rdf::read_line_chunk({padded.data(), padded.size()}, settings, graph.stretch(line)).content;
  if (!read.broken.empty()) throw BadEvent("the triple is broken: " + read.broken[0].cause, hint);
  if (read.graph->blocks.size() != 1 || read.graph->blocks[0].statements.size() != 1)
    throw BadEvent("a change must have one triple", hint);
  const rdf::TripleBlock& block = read.graph->blocks[0];
  const rdf::CodedStatement statement = block.statements[0];
  set(row, subject_column, (*block.nodes)[statement.subject]);
  set(row, predicate_column, (*block.predicates)[statement.predicate]);
  set(row, object_column, (*block.nodes)[statement.object]);
  set(row, graph_column, (*block.graphs)[statement.graph]);
}

void EventRows::require(RowId row, std::span<const ColumnId> columns, EditKind kind) {
  for (const ColumnId id : columns) {
    if (cell(row, id).given || (spec_.reading->omits_nulls() && std::ranges::count(source_.key, id) == 0)) continue;
    const Diagnostic error = missing_column_error(source_, "", id, kind);
    throw BadEvent(error.message.substr(2), error.hint);
  }
}

void EventRows::add(const ChangeEvent& event, std::uint64_t line) {
  Edit edit{event.kind, start_row(line)};
  const std::string_view old = event.before.empty() ? event.key : event.before;
  if (event.kind == EditKind::remove) {
    read_row(edit.row, old.empty() ? event.row : old, event, false);
    require(edit.row, identifying_, event.kind);
    edits_.push_back(edit);
    return;
  }
  read_row(edit.row, event.row, event, true);
  if (event.kind == EditKind::upsert && !old.empty()) {
    edit.before = start_row(line);
    read_row(edit.before, old, event, false);
    // The old row need name only what was different, and the new one need not repeat a key.
    for (const ColumnId id : identifying_) {
      if (!cell(edit.before, id).given) cell(edit.before, id) = cell(edit.row, id);
      if (!cell(edit.row, id).given && event.before.empty()) cell(edit.row, id) = cell(edit.before, id);
    }
  } else if (event.is_update && source_.key.empty()) {
    throw BadEvent(fmt::format("{} has no key, and the update does not say what the row was", source_.name),
                   R"(give the source a `key`, or the change a "before")");
  }
  require(edit.row, all_, event.kind);
  // Debezium delivers at least once, and a snapshot tells of rows that are known.
  if (event.is_debezium && !source_.key.empty()) edit.kind = EditKind::upsert;
  edits_.push_back(edit);
}

EditList EventRows::finish(Workspace& workspace, const Context& context) && {
  Table loose{.name = source_.name, .rows = lines_.size(), .columns = std::vector<ColumnPtr>(all_.size())};
  for (const Field& field : source_.schema) loose.schema.push_back({.name = field.name, .typing = Typing::inferred});
  parallel_for(context, all_.size(), [&](std::size_t id, unsigned) {
    loose.columns[id] = loose_cells(loose.rows, [&](RowId row) {
      const Cell& own = cell(row, static_cast<ColumnId>(id));
      return std::string_view(bytes_.data() + own.begin, own.size);
    });
  });
  loose.origins.start_file(0, file_);
  for (RowId row = 0; row < loose.rows; ++row) loose.origins.mark_line(row, lines_[row]);

  if (spec_.reading->graph) {
    loose.schema = source_.schema;
    loose.graph = std::make_shared<const GraphFacts>(*spec_.reading->graph);
    return {.tables = {std::make_shared<const Table>(std::move(loose))}, .edits = std::move(edits_)};
  }
  const Source typed = retype_rows(loose, spec_, context);
  widen_source(workspace, source_.name, *typed.reading, context);
  return {.tables = {typed.table}, .edits = std::move(edits_)};
}

}  // namespace limno
