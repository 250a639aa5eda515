#include <fmt/format.h>

#include <algorithm>

#include "io/arrow_import.h"
#include "io/conform.h"
#include "io/file_pieces.h"
#include "io/find_files.h"
#include "io/loans.h"
#include "workspace/fold_edits.h"
#include "workspace/row_picks.h"
#include "workspace/widen.h"

namespace limno {
namespace {

// Only the options that say what cells mean.
SourceSpec with_own_dialect(SourceSpec spec) {
  const ReadOptions given = spec.options;
  spec.options = given.of_cells();
  spec.options.base = given.base;
  spec.options.separate_graphs = given.separate_graphs;
  if (spec.reading->graph) {
    spec.options.types.clear();
    spec.options.nulls.clear();
  }
  spec.column_names.clear();
  return spec;
}

bool sets_dialect(const SourceSpec& spec) {
  const ReadOptions& options = spec.options;
  return !spec.reading->graph &&
         (!spec.column_names.empty() || options.header || options.skip || options.delimiter || options.quote ||
          options.escape || options.format || options.extract || options.sheet);
}

// Whether the file's first row could be read as the source's files are without taking a name for a value or for
// another.
bool may_go_by_position(const SourceSpec& spec, const std::function<Source(const SourceSpec&)>& read) {
  const Schema known = spec.reading->schema();
  try {
    const Schema own = read({.name = spec.name, .location = spec.location}).table->schema;
    for (ColumnId id = 0; id < own.size(); ++id) {
      // A blank first cell is given such a name too.
      if (own[id].name.starts_with("column_")) continue;
      const std::vector<ColumnId> places = find_columns(known, own[id].name);
      if (!places.empty() && (places[0] != id || spec.options.header == 0U)) return false;
    }
  } catch (const Error&) {
    return true;
  }
  return true;
}

std::vector<FilePiece> pieces_of_change(const SourceSpec& spec, const Context& context) {
  std::vector<SourceNote> unheeded;
  std::vector<FilePiece> pieces;
  for (FileEntry& entry : find_files(ReadRequest(spec, {}, context), unheeded)) {
    // A pipe can be opened only once.
    if (entry.size == 0) entry.open = [file = entry.open()] { return file; };
    pieces.push_back({std::move(entry)});
  }
  return pieces;
}

Source read_change_file(SourceSpec spec, const std::string& location, const Context& context) {
  spec.location = location;
  const SourceSpec own = with_own_dialect(spec);
  const std::vector<FilePiece> pieces = is_lent(location) ? std::vector<FilePiece>() : pieces_of_change(own, context);
  const auto read = [&](const SourceSpec& how) {
    if (!is_lent(location)) return read_pieces(how, pieces, context);
    const ReadRequest request(how, {.all = true}, context);
    return source_from(read_lent_table(request), request);
  };
  try {
    return read(own);
  } catch (const Error& error) {
    // It may be written as the source's files are: with no header, for one.
    if (!sets_dialect(spec) || !may_go_by_position(spec, read)) throw;
    try {
      return read(spec);
    } catch (const Error&) {
      throw Error(error.diagnostic());
    }
  }
}

void refuse_flaws(const Source& read, const Reading& known, const ChangeFile& file) {
  if (read.reading->graph && !known.graph) {
    throw Error({.code = "mixed-source",
                 .message = fmt::format("{} holds triples, and {} is a table", file.location, read.table->name),
                 .hint = "give a file of rows"});
  }
  if (!read.broken.empty()) {
    const BrokenRow& row = read.broken.front();
    throw Error({.code = "broken-row",
                 .message = fmt::format("{}:{}: the row is broken: {}", row.file, row.line, row.cause),
                 .hint = "mend it, and give the whole change again"});
  }
  // A source may have short rows, but a change that was cut off would overwrite cells with nulls.
  for (const SourceNote& note : read.notes) {
    const std::size_t outcome = note.text.find(", padded with nulls");
    if (note.severity != Severity::warn || outcome == std::string::npos) continue;
    throw Error(
        {.code = "broken-row", .message = note.text.substr(0, outcome), .hint = "give every row all its fields"});
  }
}

// Throws Error if a column that is needed is missing.
TablePtr complete(const Table& read, const Workspace::Source& source, const Reading& known, const ChangeFile& file) {
  Table table{
      .name = read.name, .rows = read.rows, .schema = read.schema, .columns = read.columns, .graph = read.graph};
  const std::vector<ColumnId> needed =
      file.kind == EditKind::remove ? identifying_columns(source) : every_column(source.schema);
  for (ColumnId id = 0; id < table.columns.size(); ++id) {
    if (table.columns[id]) continue;
    const bool may_be_left_out = known.omits_nulls() && std::ranges::count(source.key, id) == 0;
    if (table.rows > 0 && !may_be_left_out && std::ranges::count(needed, id) > 0) {
      const std::string place = read.origins.line(0) ? file.location + ":1" : file.location;
      throw Error(missing_column_error(source, place, id, file.kind));
    }
    table.columns[id] = null_column(table.schema[id], table.rows);
  }
  table.origins = copy_origins(read);
  return std::make_shared<const Table>(std::move(table));
}

// `files` are those of one source.
EditList read_edits(Workspace& workspace, const std::string& name, std::span<const ChangeFile> files,
                    const Context& context) {
  SourceSpec spec = spec_for_changes(workspace, name);
  EditList list{.one_upsert_for_a_key = true};
  std::vector<ReadingPtr> readings;
  for (const ChangeFile& file : files) {
    const Source read = read_change_file(spec, file.location, context);
    refuse_flaws(read, *spec.reading, file);
    list.tables.push_back(complete(*read.table, *find_source(workspace, name), *spec.reading, file));
    for (std::size_t row = 0; row < read.table->rows; ++row)
      list.edits.push_back({file.kind, static_cast<RowId>(list.edits.size())});
    auto next = std::make_shared<Reading>(*read.reading);
    next->change = *spec.reading->change + (std::uint64_t{1} << 32U);
    spec.reading = readings.emplace_back(std::move(next));
  }
  for (std::size_t i = 0; i < files.size() && !spec.reading->graph; ++i) {
    if (!have_same_types(*readings[i], *spec.reading))
      list.tables[i] = rescale_rows(*list.tables[i], spec, context).table;
  }
  widen_source(workspace, name, *spec.reading, context);
  return list;
}

}  // namespace

Changes read_change_files(Workspace& workspace, std::span<const ChangeFile> files, const Context& context) {
  std::map<std::string, std::vector<ChangeFile>> by_source;
  for (const ChangeFile& file : files) {
    const Workspace::Source* const source = find_source(workspace, file.source);
    if (source == nullptr) throw Error(unknown_source_error(workspace, file.location, file.source));
    by_source[source->name].push_back(file);
  }
  std::map<std::string, EditList> lists;
  for (auto& [name, own] : by_source) {
    std::ranges::stable_sort(own, {}, &ChangeFile::kind);
    lists[name] = read_edits(workspace, name, own, context);
  }
  Changes changes(workspace.sources().size());
  for (const auto& [name, list] : lists) {
    const Workspace::Source& source = *find_source(workspace, name);
    FoldedEdits folded = fold_edits(workspace, source, list, context);
    if (folded.refused) throw Error(std::move(folded.refused->error));
    changes[source.relation] = std::move(folded.change);
  }
  return changes;
}

}  // namespace limno
