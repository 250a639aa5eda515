#include "limno/check.h"

#include <algorithm>

#include "api/check_parts.h"
#include "api/check_run.h"
#include "api/report_file.h"
#include "io/table_writer.h"

namespace limno {
namespace {

// What can be refused before any data is read.
void vet(const CheckOptions& options) {
  require_report_formats(options.reports);
  if (!options.violations.empty()) table_format(options.violations);
  if (!options.baseline.empty()) table_format(options.baseline);
  if (options.fail_fast && !options.split.empty()) {
    throw Error({.code = "bad-option",
                 .message = "--split needs every rule to run, and --fail-fast stops early",
                 .hint = "leave one of them out"});
  }
}

void claim_files(const CheckOptions& options, FileGuard& guard) {
  guard.protect(options.baseline, "the baseline");
  if (!options.violations.empty()) guard.claim(options.violations);
  claim_reports(options.reports, guard);
}

void list_sources_and_rules(const LoadedRules& loaded, CheckReport& report) {
  for (const LoadedSource& source : loaded.sources) {
    report.sources.push_back(source.error ? SourceReport{source.name, Status::error, source.error}
                                          : describe_source(source.name, source.source));
  }
  report.rules = list_rules(loaded.bound);
}

void evaluate(const CheckOptions& options, RulesFile& file, const Job& job, CheckReport& report) {
  for (SourceNeed& source : file.sources) source.columns.all = source.columns.all || !options.split.empty();
  const LoadedRules loaded = load_rules(file, job, report);
  list_sources_and_rules(loaded, report);
  require_given_data(file, loaded, options.violations);
  const bool has_page = std::ranges::count(options.reports, ReportFormat::html, report_format) > 0;
  CheckRun(options, loaded, file.guard, job.context, report).run(has_page);
}

void run_check(const CheckOptions& options, const Job& job, CheckReport& report) {
  const Stopwatch watch;
  report.rules_file = options.rules.string();
  report.time = to_text(job.now);
  report.fit_screen = !options.examples;
  vet(options);
  RulesFile file = open_rules_for_report(options.rules, options.data, options.only, report, job.context.loans);
  read_data_with(options.with, file);
  claim_files(options, file.guard);

  // From here on the reports are written whatever goes wrong, so that an older one is not taken for today's.
  attempt_with_data(file, report, [&] { evaluate(options, file, job, report); });
  report.seconds = watch.seconds();
  write_reports(options.reports, job.context, report);
}

}  // namespace

Result check(const CheckOptions& options) {
  const auto report = std::make_shared<CheckReport>();
  return run_job(options.job, report, [&](const Job& job) { run_check(options, job, *report); });
}

}  // namespace limno
