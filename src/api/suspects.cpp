#include "limno/suspects.h"

#include "api/describe_sources.h"
#include "api/list_suspects.h"

namespace limno {
namespace {

void run_suspects(const SuspectsOptions& options, const Job& job, SuspectsReport& report) {
  const Stopwatch watch;
  const blame::Options ranking = ranking_of(options);
  RulesFile file = open_rules(options.rules, options.data, options.only, report);
  if (!options.output.empty()) file.guard.claim(options.output);
  const LoadedRules loaded = load_all_columns(file, job, report);
  report.sources = describe_sources(loaded, report);
  const ir::Program& program = loaded.bound.program;
  // With no rule left, to say that nothing is suspect would mislead.
  if (program.rules.empty() && !report.errors.empty()) return;

  blame::Suspects found = Evidence(program, loaded.tables, job.context, report).rank(ranking);
  list_suspects(std::move(found), program, loaded.tables, loaded.prefixes, options, job.context, report);
  report.seconds = watch.seconds();
}

}  // namespace

Result suspects(const SuspectsOptions& options) {
  const auto report = std::make_shared<SuspectsReport>();
  return run_job(options.job, report, [&](const Job& job) { run_suspects(options, job, *report); });
}

}  // namespace limno
