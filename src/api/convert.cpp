#include "limno/convert.h"

#include "api/broken_rows.h"
#include "api/data_names.h"
#include "api/file_guard.h"
#include "api/run_job.h"
#include "io/rdf/write_graph.h"
#include "io/table_writer.h"
#include "report/job_reports.h"
#include "rules/with_flags.h"

namespace limno {
namespace {

void require_table_format(const std::filesystem::path& output) {
  try {
    table_format(output);
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostic();
    diagnostic.hint += ", or for a graph in .nt or .nq";
    throw Error(std::move(diagnostic));
  }
}

void run_convert(const ConvertOptions& options, const Job& job, ConvertReport& report) {
  const bool as_triples = rdf::is_graph_output(options.output);
  if (!as_triples) require_table_format(options.output);
  SourceSpec spec = spec_of(options.data);
  spec.options = parse_with_flags(options.with);
  FileGuard guard;
  guard.protect(spec);
  guard.claim(options.output);

  const Source source = read_source(spec, {.all = true}, job.context);
  report.source = describe_source(spec.name, source);
  for (const SourceNote& note : report.source->notes) report.remarks.push_back(note.text);
  refuse_broken_rows(source, spec.options, OptionsIn::flag, "nothing was written");
  if (as_triples) {
    rdf::write_graph(options.output, *source.table, job.context);
  } else {
    write_table(options.output, *source.table, CellStyle::canonical, job.context);
  }
  report.output = options.output.string();
}

}  // namespace

Result convert(const ConvertOptions& options) {
  const auto report = std::make_shared<ConvertReport>();
  return run_job(options.job, report, [&](const Job& job) { run_convert(options, job, *report); });
}

}  // namespace limno
