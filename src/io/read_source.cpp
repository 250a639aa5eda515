#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>

#include "base/text.h"
#include "io/arrow_import.h"
#include "io/assemble_source.h"
#include "io/csv/read_csv.h"
#include "io/file_pieces.h"
#include "io/find_files.h"
#include "io/formats.h"
#include "io/load_files.h"
#include "io/loans.h"
#include "io/location.h"
#include "io/mapping/documents.h"
#include "io/mapping/extract.h"
#include "io/mapping/table_graph.h"
#include "io/rdf/assemble_graph.h"
#include "io/source.h"
#include "io/xml/read_rdf_xml.h"

namespace limno {
namespace {

template <typename Test>
const Format* find_format(Test test) {
  const auto found = std::ranges::find_if(file_formats(), test);
  return found == file_formats().end() ? nullptr : &*found;
}

const Format* format_with_extension(std::string_view extension) {
  return find_format([&](const Format& format) { return std::ranges::count(format.extensions, extension) > 0; });
}

// Null for delimited text.
const Format* format_named(const SourceSpec& spec) {
  std::string name = ascii_lower(*spec.options.format);
  if (name.starts_with("n-")) name.erase(1, 1);  // as in N-Triples
  if (name == "rdf/xml") name = "rdfxml";
  if (is_delimited_text_extension(name)) return nullptr;
  if (const Format* named = find_format([&](const Format& format) { return format.name == name; })) return named;
  if (const Format* by_extension = format_with_extension(name)) return by_extension;
  std::vector<std::string_view> names = {"csv", "tsv"};
  for (const Format& format : file_formats()) names.push_back(format.name);
  throw Error({.code = "bad-option",
               .where = spec.where,
               .message = fmt::format("'{}' is not a known format", printable(name)),
               .hint = fmt::format("the formats are {}", fmt::join(names, ", "))});
}

Block to_block(Part part, const std::string& file, ColumnSet& columns) {
  std::vector<std::string> names;
  for (PartColumn& column : part.columns) names.push_back(std::move(column.name));
  Block block{.rows = part.rows, .columns = columns.enrol(names, file)};
  for (std::size_t i = 0; i < names.size(); ++i) {
    BlockColumn& column = block.columns[i];
    column.cells = std::move(part.columns[i].cells);
    column.typing = column.cells ? part.columns[i].typing : Typing::inferred;
    if (!column.cells) column.segments.push_back(Segment::of_nulls(part.rows));
  }
  for (std::size_t row = 0; row < part.lines.size(); ++row) {
    if (row == 0 || part.lines[row] != part.lines[row - 1] + 1) block.marks.push_back({row, part.lines[row]});
  }
  return block;
}

// Null where the file is read as a table.
rdf::GraphReader graph_reader_for(const Format* format) { return format != nullptr ? format->read_graph : nullptr; }

void warn_of_table_options(LoadedFile& file, const ReadRequest& request) {
  const ReadOptions& options = request.options;
  for (const auto& [given, name] : {std::pair(!request.spec.column_names.empty(), "the column list"),
                                    {options.delimiter.has_value(), "`delimiter`"},
                                    {options.quote.has_value(), "`quote`"},
                                    {options.escape.has_value(), "`escape`"},
                                    {options.skip.has_value(), "`skip`"},
                                    {options.header.has_value(), "`header`"},
                                    {options.sheet.has_value(), "`sheet`"},
                                    {options.table.has_value(), "`table`"},
                                    {!options.subject_key.empty(), "`key`"},
                                    {!options.types.empty(), "`types`"},
                                    {!options.nulls.empty(), "`nulls`"}}) {
    if (given) file.notes.push_back({Severity::warn, fmt::format("{}: {} does not apply to triples", file.name, name)});
  }
}

LoadedFile load_graph(const Input& input, rdf::GraphReader read, std::string blank_scope, const ReadRequest& request) {
  rdf::GraphBuilder graph(input.name(), blank_scope);
  if (request.spec.reading && request.spec.reading->change) graph.read_as_change(*request.spec.reading->change);
  read(input, request, graph);
  LoadedFile file = std::move(graph).finish();
  file.reading.blank_scope = std::move(blank_scope);
  warn_of_table_options(file, request);
  if (file.graph->blocks.empty() && file.broken.empty()) {
    file.notes.push_back({Severity::warn, input.name() + ": it holds no triples"});
  }
  return file;
}

// A file that was read before keeps its blank nodes, and one that is new gets others.
std::string blank_scope_of(std::span<const FileEntry> entries, std::size_t index, OtherFiles others,
                           const SourceSpec& spec) {
  if (!spec.reading) {
    return rdf::blank_scope(spec.name, others.before + index, others.before + entries.size() + others.after);
  }
  if (spec.reading->change) return rdf::blank_scope(spec.name, 0, 1);
  if (const FileReading* known = spec.reading->file(entries[index].name)) return known->blank_scope;
  const std::size_t place = spec.reading->files.size() + index;
  return rdf::blank_scope(spec.name, place, place + 1);
}

bool holds_documents(const Format* format) { return format != nullptr && format->add_documents != nullptr; }

[[noreturn]] void refuse_mixed_mapping(const SourceSpec& spec, const std::string& nested, const std::string& other) {
  throw Error({.code = "mixed-source",
               .where = spec.where,
               .message = fmt::format(
                   "{} holds nested records and {} does not, so they map to triples in different ways", nested, other),
               .hint = "make each kind a source of its own, with a pattern such as *.json"});
}

// Nothing unless the first file is JSON or XML.
std::optional<Source> read_documents(std::span<FileEntry> entries, const ReadRequest& request,
                                     std::vector<SourceNote>& notes) {
  // A pipe can be opened only once.
  entries[0].open = [file = entries[0].open()] { return file; };
  mapping::Documents documents(request);
  for (const FileEntry& entry : entries) {
    const Input input(entry.name, entry.open());
    const Format* format = choose_format(input, request.spec);
    if (!holds_documents(format) && &entry == entries.data()) return std::nullopt;
    if (!holds_documents(format)) refuse_mixed_mapping(request.spec, entries[0].name, entry.name);
    format->add_documents(input, request, documents);
    if (data_extension(entry.name) == "jsonld") {
      notes.push_back({Severity::warn, entry.name +
                                           ": JSON-LD is mapped as plain JSON, so @context and @id name nothing; "
                                           "for its own triples, have another tool write it as N-Quads"});
    }
  }
  return std::move(documents).to_graph(std::move(notes));
}

LoadedFile load_file(std::span<const FileEntry> entries, std::size_t index, OtherFiles others, ColumnSet& columns,
                     std::span<csv::Workspace> workspaces) {
  const ReadRequest& request = columns.request();
  const FileEntry& entry = entries[index];
  const Input input(entry.name, entry.open());
  const Format* format = choose_format(input, request.spec);
  if (const rdf::GraphReader read = graph_reader_for(format)) {
    LoadedFile graph = load_graph(input, read, blank_scope_of(entries, index, others, request.spec), request);
    graph.reading.format = format->name;
    return graph;
  }
  if (request.options.as_graph && holds_documents(format))
    refuse_mixed_mapping(request.spec, entry.name, entries[0].name);
  LoadedFile file = format != nullptr         ? to_loaded_file(format->read(input, request), entry.name, columns)
                    : request.options.extract ? read_extracted(input, columns, workspaces)
                                              : csv::read_csv(input, columns, workspaces);
  if (format != nullptr) file.reading.format = format->name;
  add_partitions(file, columns, workspaces[0].cells);
  if (request.options.sheet && (format == nullptr || format->name != "xlsx")) {
    file.notes.push_back({Severity::warn, entry.name + ": `sheet` does not apply, since this is not a workbook"});
  }
  return file;
}

void move_lines_down(LoadedFile& file, std::uint64_t lines) {
  for (Block& block : file.blocks) {
    for (LineMark& mark : block.marks) mark.line += lines;
  }
  for (BrokenRow& row : file.broken) row.line += lines;
  if (!file.graph) return;
  for (rdf::TripleBlock& block : file.graph->blocks) block.lines_before += lines;
}

Source assemble(std::vector<LoadedFile> files, ColumnSet& columns, std::vector<SourceNote> notes) {
  const ReadRequest& request = columns.request();
  if (are_graphs(files, request.spec)) return rdf::assemble_graph(std::move(files), request, std::move(notes));
  return assemble_source(std::move(files), columns, std::move(notes));
}

}  // namespace

LoadedFile to_loaded_file(Content content, const std::string& name, ColumnSet& columns) {
  LoadedFile file{.name = name, .notes = std::move(content.notes), .broken = std::move(content.broken)};
  for (Part& part : content.parts) file.blocks.push_back(to_block(std::move(part), name, columns));
  return file;
}

// A column of the file's own outranks a folder of the same name, and an inner folder an outer one.
void add_partitions(LoadedFile& file, ColumnSet& columns, CellScratch& scratch) {
  const auto partitions = hive_partitions(file.name);
  for (Block& block : file.blocks) {
    const auto own_columns = std::ssize(block.columns);
    for (auto partition = partitions.rbegin(); partition != partitions.rend(); ++partition) {
      BlockColumn column = columns.enrol_partition(partition->first);
      if (std::ranges::count(block.columns, column.key, &BlockColumn::key) > 0) continue;
      const std::string padded = partition->second + std::string(cell_padding, '\0');
      const std::vector<std::string_view> cells(std::min(block.rows, morsel_rows),
                                                {padded.data(), partition->second.size()});
      for (std::size_t row = 0; column.store != nullptr && row < block.rows; row += cells.size()) {
        // All but the last are alike, and can share their memory.
        const std::size_t rows = std::min(cells.size(), block.rows - row);
        const bool repeats = row > 0 && rows == cells.size();
        column.segments.push_back(repeats ? column.segments[0]
                                          : column.store->add(std::span(cells).first(rows), scratch));
      }
      block.columns.insert(block.columns.begin() + own_columns, std::move(column));
    }
  }
}

// Each thread takes whole files, but for those so large that the others would be left waiting.
std::vector<LoadedFile> load_files(std::span<const FileEntry> entries, ColumnSet& columns, OtherFiles others) {
  const Context& context = columns.request().context;
  std::vector<csv::Workspace> workspaces(context.threads);
  for (unsigned worker = 0; worker < context.threads; ++worker) workspaces[worker].cells.worker = worker;
  std::uint64_t total = 0;
  for (const FileEntry& entry : entries) total += entry.size;
  const auto is_large = [&](const FileEntry& entry) { return entry.size * 8 * context.threads >= total; };

  const std::string step = "reading " + columns.request().spec.name;
  std::vector<LoadedFile> files(entries.size());
  std::atomic<std::uint64_t> done = 0;
  for (std::size_t first = 0; first < entries.size();) {
    if (is_large(entries[first])) {
      files[first] = load_file(entries, first, others, columns, workspaces);
      done += entries[first++].size;
      continue;
    }
    const auto end = static_cast<std::size_t>(std::ranges::find_if(entries.subspan(first), is_large) - entries.begin());
    parallel_for(context, end - first, [&](std::size_t task, unsigned worker) {
      files[first + task] = load_file(entries, first + task, others, columns, std::span(workspaces).subspan(worker, 1));
      context.progress(step, done += entries[first + task].size, total);
    });
    first = end;
  }
  return files;
}

bool are_graphs(std::span<const LoadedFile> files, const SourceSpec& spec) {
  const auto is_graph = [](const LoadedFile& file) { return file.graph.has_value(); };
  const auto graph = std::ranges::find_if(files, is_graph);
  const auto table = std::ranges::find_if_not(files, is_graph);
  if (graph == files.end() || table == files.end()) return graph != files.end();
  refuse_graphs_with_tables(spec, graph->name, table->name);
}

void refuse_graphs_with_tables(const SourceSpec& spec, const std::string& graph, const std::string& table) {
  throw Error({.code = "mixed-source",
               .where = spec.where,
               .message = fmt::format("{} mixes graphs and tables: {} holds triples, and {} holds rows",
                                      without_secrets(spec.location), graph, table),
               .hint = "make each kind a source of its own, with a pattern such as *.nt"});
}

const Format* choose_format(const Input& input, const SourceSpec& spec) {
  const std::string head = input.head(4096);
  if (head.empty()) {
    // The standards say that no bytes are a graph with no triples.
    const Format* named =
        spec.options.format ? format_named(spec) : format_with_extension(data_extension(input.name()));
    if (named != nullptr && named->read_graph != nullptr) return named;
    throw Error({.code = "empty-file",
                 .where = spec.where,
                 .message = input.name() + ": the file is empty",
                 .hint = "check what wrote it; even a table with no rows needs its column names"});
  }
  if (spec.options.extract) return nullptr;
  if (spec.options.format) return format_named(spec);
  const auto passes = [&](auto test) {
    return find_format([&](const Format& format) { return format.*test != nullptr && (format.*test)(head); });
  };
  if (const Format* signed_as = passes(&Format::has_signature)) return signed_as;
  const std::string extension = data_extension(input.name());
  const Format* by_extension = format_with_extension(extension);
  const bool may_be_xml = by_extension != nullptr ? extension == "xml" : !is_delimited_text_extension(extension);
  if (may_be_xml && has_rdf_root(input)) return format_with_extension("rdf");
  if (by_extension != nullptr) return by_extension;
  return is_delimited_text_extension(extension) || spec.options.delimiter ? nullptr : passes(&Format::resembles);
}

Source source_from(Content content, const ReadRequest& request) {
  ColumnSet columns(request);
  std::vector<LoadedFile> files;
  files.push_back(to_loaded_file(std::move(content), request.spec.name, columns));
  files.back().name.clear();
  return assemble_source(std::move(files), columns, {});
}

Source read_pieces(const SourceSpec& spec, std::span<const FilePiece> pieces, const Context& context) {
  const ReadRequest request(spec, {.all = true}, context);
  ColumnSet columns(request);
  std::vector<FileEntry> entries;
  for (const FilePiece& piece : pieces) entries.push_back(piece.entry);
  std::vector<LoadedFile> files = load_files(entries, columns);
  for (std::size_t i = 0; i < files.size(); ++i) move_lines_down(files[i], pieces[i].lines_left_out);
  return assemble(std::move(files), columns, {});
}

Source read_source(const SourceSpec& spec, const ColumnChoice& columns, const Context& context) {
  require_allowed_source(spec);
  if (spec.options.as_graph && spec.reading) {
    // The reading is of the triples, and says nothing of the rows that they are made from.
    SourceSpec afresh = spec;
    afresh.reading = nullptr;
    return read_source(afresh, columns, context);
  }
  const ReadRequest request(spec, spec.options.as_graph ? ColumnChoice{.all = true} : columns, context);
  const auto as_asked = [&](Source rows) {
    if (spec.options.as_graph) return mapping::table_to_graph(std::move(rows), request);
    return rows;
  };
  if (std::optional<Content> content = read_database(request))
    return as_asked(source_from(std::move(*content), request));
  if (spec.options.query) {
    throw Error({.code = "bad-option",
                 .where = spec.where,
                 .message = fmt::format("`query` is for databases, and {} is not one", without_secrets(spec.location)),
                 .hint = "give a URL that starts with postgresql://, or use a view"});
  }
  if (is_lent(spec.location)) return as_asked(source_from(read_lent_table(request), request));
  ColumnSet column_set(request);
  std::vector<SourceNote> notes;
  std::vector<FileEntry> entries = find_files(request, notes);
  if (spec.options.as_graph) {
    if (std::optional<Source> graph = read_documents(entries, request, notes)) return std::move(*graph);
  }
  Source source = assemble(load_files(entries, column_set), column_set, std::move(notes));
  return source.table->graph ? std::move(source) : as_asked(std::move(source));
}

}  // namespace limno
