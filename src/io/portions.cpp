#include "io/portions.h"

#include <algorithm>

#include "io/arrow_import.h"
#include "io/assemble_source.h"
#include "io/encoding.h"
#include "io/find_files.h"
#include "io/formats.h"
#include "io/load_files.h"
#include "io/rdf/assemble_graph.h"

namespace limno {
namespace {

PortionRead assemble_files(std::vector<LoadedFile> files, ColumnSet& columns, PortionFindings findings = {}) {
  findings.source = findings_of_files(files);
  if (!are_graphs(files, columns.request().spec)) {
    return {std::make_shared<const Table>(assemble_portion(files, columns, findings.source)), std::move(findings)};
  }
  TablePtr table = rdf::assemble_graph_portion(files, columns.request(), findings.source);
  findings.graph = *table->graph;
  return {std::move(table), std::move(findings)};
}

std::optional<PortionRead> read_slice_of_lines(const Input& input, const FilePortion& portion, std::string_view format,
                                               const ReadRequest& request, const ColumnChoice& choice) {
  const FilePtr file = input.random_access(request.context);
  const FilePtr slice =
      bytes_of_file(file, line_start_of(*file, portion.slice), line_start_of(*file, portion.slice.next()));
  SourceSpec spec = request.spec;
  spec.options.format = format;
  const ReadRequest as_format(spec, choice, request.context);
  ColumnSet columns(as_format);
  const FileEntry entry{input.name(), slice->size(), [slice] { return FilePtr(slice); }};
  std::vector<LoadedFile> files = load_files({&entry, 1}, columns, {portion.files_before, portion.files_after});
  // Either may mean that the file is not a record on each line after all.
  if (!files[0].notes.empty() || !files[0].broken.empty()) return std::nullopt;
  return assemble_files(std::move(files), columns, {.lines = count_lines(*slice, slice->size(), request.context)});
}

std::optional<PortionRead> read_slice(const FilePortion& portion, const ReadRequest& request,
                                      const ColumnChoice& choice) {
  const FilePortion::File& named = portion.files.front();
  const Input input(named.name, found_file(request, named.name, named.size).open());
  const Format* const format = choose_format(input, request.spec);
  if (format != nullptr && format->name != "parquet") {
    return read_slice_of_lines(input, portion, format->name, request, choice);
  }

  ColumnSet columns(request);
  std::vector<csv::Workspace> workspaces(request.context.threads);
  for (unsigned worker = 0; worker < workspaces.size(); ++worker) workspaces[worker].cells.worker = worker;
  PortionFindings findings;
  std::optional<LoadedFile> file =
      format != nullptr ? to_loaded_file(read_parquet_slice(input, portion.slice, request), input.name(), columns)
                        : csv::read_csv_slice(input, portion.slice, columns, workspaces, findings.oddities.emplace());
  if (!file) return std::nullopt;
  if (findings.oddities) findings.lines = findings.oddities->lines;
  add_partitions(*file, columns, workspaces[0].cells);
  std::vector<LoadedFile> files;
  files.push_back(std::move(*file));
  return assemble_files(std::move(files), columns, std::move(findings));
}

}  // namespace

bool can_slice(const FileEntry& entry, const ReadRequest& request) {
  const ReadOptions& options = request.options;
  if (options.strict || options.extract || options.sheet) return false;
  const Input input(entry.name, entry.open());
  if (input.compression() != Compression::none) return false;
  const Format* const format = choose_format(input, request.spec);
  if (format != nullptr && format->name == "parquet") return true;
  std::vector<SourceNote> unheeded;
  if (!evident_encoding(input, request.spec, unheeded).value_or(Encoding()).is_utf8()) return false;
  return format == nullptr || format->name == "ntriples" || format->name == "nquads" ||
         (format->name == "jsonl" && request.spec.column_names.empty());
}

std::optional<PortionRead> read_portion(const FilePortion& portion, const SourceSpec& spec, const ColumnChoice& choice,
                                        const Context& context) {
  const ReadRequest request(spec, choice, context);
  if (portion.slice.count > 1) {
    try {
      return read_slice(portion, request, choice);
    } catch (const Error& error) {
      // Reading the whole file either mends it, or gives it its true place.
      if (error.diagnostic().code == "out-of-memory") throw;
      return std::nullopt;
    }
  }
  ColumnSet columns(request);
  std::vector<FileEntry> entries;
  for (const FilePortion::File& file : portion.files) entries.push_back(found_file(request, file.name, file.size));
  return assemble_files(load_files(entries, columns, {portion.files_before, portion.files_after}), columns);
}

PortionRead portion_from(Content content, const ReadRequest& request) {
  ColumnSet columns(request);
  std::vector<LoadedFile> files;
  files.push_back(to_loaded_file(std::move(content), request.spec.name, columns));
  files.back().name.clear();
  return assemble_files(std::move(files), columns);
}

void check_options_apply(const SourceSpec& spec, const Schema& schema) {
  const Context context{.threads = 1};
  const ReadRequest request(spec, {}, context);
  ColumnSet(request).check_options_apply_to(schema);
}

std::vector<TypeOptions> options_of_columns(const SourceSpec& spec, const Schema& schema) {
  SourceSpec renamed = spec;
  renamed.column_names.clear();
  const Context context{.threads = 1};
  const ReadRequest request(renamed, {.all = true}, context);
  ColumnSet columns(request);
  std::vector<std::string> names;
  for (const Field& field : schema) names.push_back(field.name);
  std::vector<TypeOptions> options;
  for (const BlockColumn& column : columns.enrol(names, spec.name)) options.push_back(column.store->options());
  return options;
}

}  // namespace limno
