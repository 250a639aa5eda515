#include <fmt/format.h>

#include "api/aggregate_values.h"
#include "api/check_parts.h"
#include "api/example_scores.h"
#include "api/report_file.h"
#include "api/workspace_result.h"
#include "api/workspace_run.h"
#include "base/confinement.h"
#include "io/loans.h"
#include "limno/workspace.h"
#include "workspace/ledger.h"

namespace limno {
namespace {

namespace fs = std::filesystem;

void vet(const InitOptions& options) {
  require_report_formats(options.reports);
  require_on_disk(options.workspace);
  require_allowed(options.workspace);
  std::error_code ignored;
  if (!fs::exists(options.workspace, ignored) || fs::is_directory(options.workspace, ignored)) return;
  throw Error(
      {.code = "bad-option",
       .message = fmt::format("{} is a file, and a workspace needs a new or empty folder", options.workspace.string()),
       .hint = "the folder comes first: limno init DIR RULES [DATA…]"});
}

CheckedRule inspect(const ir::Program& program, const ir::Rule& rule, Engine& engine, Detection detection,
                    const Context& context) {
  std::vector<ShownCells> computed;
  if (!detection.examples.empty()) {
    std::vector<TablePtr> tables;
    for (ir::RelationId id = 0; id < program.relations.size(); ++id) tables.push_back(engine.table(id));
    // These only add to the examples, so the rule's result stands without them.
    attempt([&] { computed = aggregate_values(program, tables, rule, detection.examples, context); });
    attempt([&] { add_scores(engine, program, rule, detection.examples, computed); });
  }
  detection.row_counts.clear();
  return {std::move(detection), std::move(computed)};
}

// It commits unless the report has errors.
void create(const InitOptions& options, const RulesFile& file, const Job& job, CheckReport& report) {
  Workspace workspace(options.workspace, Store::Access::create, job.now, job.context);
  const auto read = [&](const SourceSpec& spec, const ColumnChoice& /*all are read*/) {
    return read_new_source(workspace.store(), spec, job.context);
  };
  Definition definition;
  std::map<std::string, TablePtr> rows;
  {
    const LoadedRules loaded = bind_rules(file, load_sources(file.sources, read), job, report);
    if (!report.errors.empty()) return;
    definition = definition_of(file, loaded);
    for (const LoadedSource& source : loaded.sources) rows[source.name] = source.source.table;
  }

  const std::size_t examples = options.examples.value_or(default_examples);
  std::vector<CheckedRule> checked;
  const auto keep = [&](const ir::Program& program, std::size_t rule, Engine& engine, Detection detection) {
    checked.push_back(inspect(program, program.rules[rule], engine, std::move(detection), job.context));
  };
  const std::vector<Workspace::RuleChange> outcomes =
      workspace.define(std::move(definition), rows, {}, {examples, keep});
  describe_workspace(workspace, examples, job.context, report, std::move(checked));
  for (std::size_t i = 0; i < outcomes.size(); ++i) report.rules[i].seconds = outcomes[i].seconds;
  if (!report.errors.empty()) return;
  job.context.check_cancelled();
  workspace.commit();
}

void run_init(const InitOptions& options, const Job& job, CheckReport& report) {
  const Stopwatch watch;
  report.time = to_text(job.now);
  report.fit_screen = !options.examples;
  vet(options);
  RulesFile file = open_rules_for_report(options.rules, options.data, {}, report, job.context.loans);
  file.may_be_empty = true;
  file.guard.claim(options.workspace);
  file.guard.protect_workspace(options.workspace);
  claim_reports(options.reports, file.guard);

  // A new store that is not committed takes away just what it made.
  attempt_with_data(file, report, [&] { create(options, file, job, report); });
  const bool made = report.errors.empty();
  if (!made) {
    report.sources.clear();
    report.rules.clear();
  }
  report.seconds = watch.seconds();
  write_reports(options.reports, job.context, report);
  if (made && !report.errors.empty()) report.remarks.emplace_back("the workspace was made");
}

}  // namespace

Result init(const InitOptions& options) {
  const auto report = std::make_shared<CheckReport>();
  return run_job(options.job, report, [&](const Job& job) { run_init(options, job, *report); });
}

}  // namespace limno
