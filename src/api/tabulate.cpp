#include "limno/tabulate.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/file_guard.h"
#include "api/graph_inputs.h"
#include "api/run_job.h"
#include "base/text.h"
#include "engine/engine.h"
#include "io/output_folder.h"
#include "report/tabulate_report.h"

namespace limno {
namespace {

namespace fs = std::filesystem;

constexpr GraphJobWords tabulate_words{.verb = "tabulate", .noun = "tabulate", .outcome = "nothing was written"};

lake::TabulateSettings tabulate_settings(const TabulateOptions& options) {
  if (options.output.empty()) {
    throw Error({.code = "bad-option", .message = "no folder was given for the tables", .hint = "name one with -o"});
  }
  if (!options.shape.empty() && options.shape != "binary" && options.shape != "class") {
    throw Error({.code = "bad-option",
                 .message = fmt::format("there is no shape '{}'", options.shape),
                 .hint = "use binary for a table of each predicate, or class for a table of each class"});
  }
  if (options.subtables && options.shape == "binary") {
    throw Error({.code = "bad-option",
                 .message = "sub-tables are cut from the tables of classes, and the binary shape has none",
                 .hint = "use --shape class, or leave out --subtables"});
  }
  lake::TabulateSettings settings{.subtables = options.subtables};
  if (options.subtables || options.shape == "class") settings.shape = lake::LakeShape::by_class;
  if (options.min_rows) settings.min_rows = settings.min_subtable_rows = *options.min_rows;
  return settings;
}

TablePtr one_graph(const std::vector<TablePtr>& graphs, const Context& context) {
  ir::Program program;
  const ir::RelationId all = add_graph_union(graphs, program);
  return Engine(program, graphs, context).table(all);
}

void remark_on_omissions(const lake::Tabulation& made, const lake::TabulateSettings& settings, Report& report) {
  if (made.left_out > 0) {
    report.remarks.push_back(
        fmt::format("--min-rows {} leaves out {}", settings.min_rows, counted(made.left_out, "triple")));
  }
  const auto subtables =
      std::ranges::count(made.files, lake::TabulatedFile::Role::subtable, &lake::TabulatedFile::role);
  if (settings.subtables && subtables == 0) {
    report.remarks.push_back(
        fmt::format("no two or three columns of a class have {}, so there is no sub-table; --min-rows sets that number",
                    counted(settings.min_subtable_rows, "row")));
  }
  if (made.narrowed_classes > 0) {
    report.remarks.push_back(fmt::format("{} over {} columns; only the fullest are in sub-tables",
                                         counted(made.narrowed_classes, "class has", "classes have"),
                                         lake::most_subtable_columns));
  }
}

// Tables of an earlier run would pass for part of this lake.
void remark_on_other_files(const fs::path& folder, std::size_t written, Report& report) {
  std::size_t tables = 0;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".csv") ++tables;
  }
  if (tables <= written) return;
  report.remarks.push_back(
      fmt::format("{} also holds {} from before", folder.string(), counted(tables - written, "other CSV file")));
}

void run_tabulate(const TabulateOptions& options, const Job& job, TabulateReport& report) {
  const Stopwatch watch;
  const lake::TabulateSettings settings = tabulate_settings(options);
  const std::vector<SourceSpec> specs = graph_specs(options.data, options.with, tabulate_words);
  FileGuard inputs;
  for (const SourceSpec& spec : specs) inputs.protect(spec);
  // The outputs all differ, so a copy of the guard spares comparing each with thousands of others.
  const auto vet = [&](const fs::path& path) { FileGuard(inputs).claim(path); };
  vet(options.output);
  OutputFolder folder(options.output);

  const TablePtr graph =
      one_graph(read_graphs(specs, tabulate_words, job.context, report.sources, report), job.context);
  lake::Tabulation made = lake::tabulate_graph(*graph, settings, folder.draft(), job.context);
  std::vector<fs::path> files;
  for (const lake::TabulatedFile& file : made.files) vet(options.output / files.emplace_back(file.name));
  job.context.check_cancelled();
  folder.commit(files);

  remark_on_omissions(made, settings, report);
  remark_on_other_files(options.output, files.size(), report);
  report.lake = std::move(made);
  report.output = options.output.string();
  report.seconds = watch.seconds();
}

}  // namespace

Result tabulate(const TabulateOptions& options) {
  const auto report = std::make_shared<TabulateReport>();
  return run_job(options.job, report, [&](const Job& job) { run_tabulate(options, job, *report); });
}

}  // namespace limno
