#include "limno/reconcile.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "api/check_parts.h"
#include "api/check_run.h"
#include "api/findings_file.h"
#include "api/report_file.h"
#include "api/text_as_read.h"
#include "base/text.h"
#include "io/table_writer.h"

namespace limno {
namespace {

// What can be refused before any data is read.
void vet(const ReconcileOptions& options) {
  require_report_formats(options.reports);
  if (!options.findings.empty()) table_format(options.findings);
  if (!options.master.empty()) table_format(options.master);
  if (!options.fact.empty() && options.master.empty()) {
    throw Error({.code = "bad-option",
                 .message = "--fact names the table that the master table starts from, and none was asked for",
                 .hint = "add --master FILE"});
  }
}

void claim_files(const ReconcileOptions& options, FileGuard& guard) {
  if (!options.findings.empty()) guard.claim(options.findings);
  if (!options.master.empty()) guard.claim(options.master);
  claim_reports(options.reports, guard);
}

// The comparison says all that the check of a map from the sources would, and more exactly.
void drop_source_maps(BoundProgram& bound) {
  std::erase_if(bound.rules, [](const BoundRule& rule) { return rule.origin == RuleOrigin::source_map; });
  std::vector<ir::Rule> kept;
  for (BoundRule& rule : bound.rules) {
    if (!rule.index) continue;
    kept.push_back(std::move(bound.program.rules[*rule.index]));
    rule.index = kept.size() - 1;
  }
  bound.program.rules = std::move(kept);
}

class ReconcileRun {
 public:
  ReconcileRun(const ReconcileOptions& options, RulesFile& file, const Job& job, ReconcileReport& report)
      : options_(options),
        needs_(file.sources),
        guard_(file.guard),
        context_(job.context),
        report_(report),
        loaded_(load_rules(file, job, report)) {
    drop_source_maps(loaded_.bound);
  }

  void run() {
    for (const LoadedSource& source : loaded_.sources) {
      report_.checks.sources.push_back(source.error ? SourceReport{source.name, Status::error, source.error}
                                                    : describe_source(source.name, source.source));
    }
    report_.checks.rules = list_rules(loaded_.bound);
    if (loaded_.bound.mapping) step([&] { compare(); });
    step([&] { check_rules(); });
    report_.solution = is_solution();
  }

 private:
  // One that fails does not stop the others.
  void step(const std::function<void()>& work) {
    if (auto error = attempt(work)) report_.add_error(*std::move(error));
  }

  std::optional<Split> open_split(const ir::Mapping& mapping) {
    if (options_.split.empty()) return std::nullopt;
    std::vector<TablePtr> targets;
    for (const ir::Target& target : mapping.targets) {
      if (target.has_data) targets.push_back(loaded_.tables[target.relation]);
    }
    return Split(options_.split, loaded_, guard_, context_, targets);
  }

  void compare() {
    const ir::Mapping& mapping = *loaded_.bound.mapping;
    std::optional<warehouse::MasterPlan> master;
    if (!options_.master.empty()) master = warehouse::plan_master(mapping, options_.fact);
    std::optional<Split> split = open_split(mapping);
    const std::size_t examples = options_.examples.value_or(default_examples);
    const std::uint64_t budget = options_.budget.value_or(warehouse::default_search_budget);

    ChasedRules chased(loaded_, {.max_steps = options_.max_steps, .budget = budget}, context_, report_);
    report_.minimal = chased.minimal();
    report_.source_conflicts = chased.conflicts().size();
    report_.conflicts = chased.first_conflicts(examples);

    context_.progress("comparing with the warehouse", 0, 0);
    const warehouse::Warehouse real =
        encode_warehouse(mapping, loaded_.bound.program, loaded_.tables, chased.constants(), context_);
    // The master table has the core's text as the sources give it.
    if (master) step([&] { chased.write_master(options_.master, *master, report_); });
    expect_text_as_read(chased);
    const warehouse::Comparison comparison =
        warehouse::compare(chased.instance(), real, mapping, chased.constants(), budget, context_);
    const ComparedWarehouse compared{mapping, chased.constants(), chased.instance(), loaded_.tables, real, comparison};
    const FindingDescriber findings(compared, chased);
    report_.targets = findings.summarise(examples, context_);
    embeds_ = comparison.embeds;
    if (!embeds_ || report_.total(warehouse::Verdict::undecided) > 0) {
      report_.add_error(undecided("matching rows", budget));
    } else if (!chased.minimal()) {
      // A redundant fact may have taken a row that the core leaves unexpected.
      report_.add_error(undecided("redundant facts", budget));
    }

    if (!options_.findings.empty())
      step([&] { write_findings(options_.findings, findings, report_.checks.sources, context_); });
    if (split) mark_bad_rows(compared, *split);
    split_ = std::move(split);
  }

  void expect_text_as_read(ChasedRules& chased) {
    for (ir::TargetId id = 0; id < chased.mapping().targets.size(); ++id) {
      const ir::Target& target = chased.mapping().targets[id];
      const auto need = std::ranges::find(needs_, target.name, [](const SourceNeed& one) { return one.spec.name; });
      const auto real = std::ranges::find(loaded_.sources, target.name, &LoadedSource::name);
      std::ranges::move(put_text_as_read(target, chased.schema(id), real->source, need->spec.options, chased.facts(id),
                                         chased.constants(), context_),
                        std::back_inserter(report_.remarks));
    }
  }

  static Diagnostic undecided(std::string_view sought, std::uint64_t budget) {
    return {.code = "undecided",
            .message = fmt::format("the search for {} gave up after {}", sought, counted(budget, "candidate")),
            .hint = "raise --budget, or give the targets keys, so that their rows are looked up"};
  }

  void check_rules() {
    const CheckOptions options{.examples = options_.examples};
    CheckRun run(options, loaded_, guard_, context_, report_.checks);
    if (split_) run.take_split(*std::move(split_));
    run.run(std::ranges::count(options_.reports, ReportFormat::html, report_format) > 0);
  }

  std::optional<bool> is_solution() const {
    if (report_.source_conflicts > 0 || embeds_ == false) return false;
    std::optional<bool> solution = embeds_;
    for (std::size_t i = 0; i < loaded_.bound.rules.size(); ++i) {
      if (loaded_.bound.rules[i].origin == RuleOrigin::rule) continue;
      const RuleReport& dependency = report_.checks.rules[i];
      if (dependency.violations > 0) return false;
      if (!dependency.evaluated()) solution.reset();
    }
    return solution;
  }

  const ReconcileOptions& options_;
  const std::vector<SourceNeed>& needs_;
  FileGuard& guard_;
  const Context& context_;
  ReconcileReport& report_;
  LoadedRules loaded_;
  std::optional<Split> split_;  // once it has the comparison's bad rows
  std::optional<bool> embeds_;
};

void run_reconcile(const ReconcileOptions& options, const Job& job, ReconcileReport& report) {
  const Stopwatch watch;
  CheckReport& checks = report.checks;
  checks.rules_file = options.rules.string();
  checks.time = to_text(job.now);
  checks.fit_screen = !options.examples;
  vet(options);
  RulesFile file =
      open_mapping(options.rules, options.data, RealTargets::needed, report, job.context.loans, options.only);
  read_data_with(options.with, file);
  claim_files(options, file.guard);
  for (SourceNeed& source : file.sources) {
    source.columns.all = source.columns.all || (source.is_target && !options.split.empty());
  }

  // From here on the reports are written whatever goes wrong, so that an older one is not taken for today's.
  attempt_with_data(file, report, [&] { ReconcileRun(options, file, job, report).run(); });
  for (const Diagnostic& error : checks.errors) report.add_error(error);
  checks.errors = report.errors;
  checks.seconds = watch.seconds();
  write_reports(options.reports, job.context, report);
}

}  // namespace

Result reconcile(const ReconcileOptions& options) {
  const auto report = std::make_shared<ReconcileReport>();
  return run_job(options.job, report, [&](const Job& job) { run_reconcile(options, job, *report); });
}

}  // namespace limno
