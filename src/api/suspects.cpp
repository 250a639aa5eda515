#include "limno/suspects.h"

#include "api/describe_sources.h"
#include "api/list_suspects.h"
#include "api/pending_work.h"
#include "api/report_file.h"
#include "api/reviewed_workspace.h"

namespace limno {
namespace {

void rank_and_list(const ir::Program& program, const LoadedRules& loaded, const blame::Options& ranking,
                   const SuspectsOptions& options, const Job& job, SuspectsReport& report) {
  // With no rule left, to say that nothing is suspect would mislead.
  if (program.rules.empty() && !report.errors.empty()) return;
  blame::Suspects found = Evidence(program, loaded.tables, job.context, report).rank(ranking);
  list_suspects(std::move(found), program, loaded.tables, loaded.prefixes, options, job.context, report);
}

void take_options(const SuspectsOptions& options, RulesFile& file) {
  read_data_with(options.with, file);
  if (!options.output.empty()) file.guard.claim(options.output);
  require_json_or_html(options.reports);
  claim_reports(options.reports, file.guard);
}

void run_suspects(const SuspectsOptions& options, const Job& job, SuspectsReport& report) {
  const Stopwatch watch;
  blame::Options ranking = ranking_of(options);
  if (is_workspace(options.rules)) {
    ReviewedWorkspace reviewed(options.rules, options.data, options.only, job, report);
    take_options(options, reviewed.file);
    remark_on_changed_data(reviewed.workspace, options.rules, report);
    report.sources = reviewed.sources;
    ranking.kept = reviewed.kept;
    const ir::Program& program = reviewed.without_rejected ? *reviewed.without_rejected : reviewed.loaded.bound.program;
    rank_and_list(program, reviewed.loaded, ranking, options, job, report);
  } else {
    RulesFile file = open_rules_for_report(options.rules, options.data, options.only, report, job.context.loans);
    take_options(options, file);
    attempt_with_data(file, report, [&] {
      const LoadedRules loaded = load_all_columns(file, job, report);
      report.sources = describe_sources(loaded, report);
      require_given_data(file, loaded, options.output);
      rank_and_list(loaded.bound.program, loaded, ranking, options, job, report);
    });
  }
  report.seconds = watch.seconds();
  write_reports(options.reports, job.context, report);
}

}  // namespace

Result suspects(const SuspectsOptions& options) {
  const auto report = std::make_shared<SuspectsReport>();
  return run_job(options.job, report, [&](const Job& job) { run_suspects(options, job, *report); });
}

}  // namespace limno
