#include "api/check_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/aggregate_values.h"
#include "api/check_parts.h"
#include "api/example_scores.h"
#include "report/describe_rule.h"
#include "rules/match_call.h"

namespace limno {
namespace {

bool has_one_row_condition(const ir::Rule& rule) {
  const auto on_one_row = [](const ir::ExprPtr& condition) { return ir::free_variables(*condition).size() == 1; };
  const auto in_breach = [&](const ir::Rule::Breach& breach) {
    return std::ranges::any_of(breach.conditions, on_one_row);
  };
  return std::ranges::any_of(rule.premise.conditions, on_one_row) || std::ranges::any_of(rule.breaches, in_breach);
}

bool is_graph(const TablePtr& table) { return table && table->graph; }

}  // namespace

CheckRun::CheckRun(const CheckOptions& options, const LoadedRules& loaded, FileGuard& guard, const Context& context,
                   CheckReport& report)
    : options_(options),
      loaded_(loaded),
      context_(context),
      report_(report),
      keys_(shown_keys(loaded.bound, loaded.tables)),
      engine_(loaded.bound.program, loaded.tables, context) {
  if (!options.baseline.empty()) baseline_.emplace(options.baseline, loaded.bound.program, keys_, context);
  if (!options.split.empty()) split_.emplace(options.split, loaded, guard, context);
  if (options.violations.empty()) return;
  violations_ =
      ViolationsFile::open(options.violations, {.triples = std::ranges::any_of(loaded.tables, is_graph)}, context);
}

void CheckRun::run(bool with_spreads) {
  const std::vector<double> shares = prepare();
  const std::vector<BoundRule>& rules = loaded_.bound.rules;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (!rules[i].index) continue;
    RuleReport& report = report_.rules[i];
    const ir::Rule& rule = loaded_.bound.program.rules[*rules[i].index];
    context_.progress("checking " + rule.name, i, rules.size());
    report.seconds = shares[*rules[i].index];
    if (auto error = attempt([&] { check_rule(rule, report, with_spreads); })) {
      if (!error->where.file) error->where = rule.where;
      report.status = Status::error;
      report.errors.push_back(*error);
      report_.add_error(*std::move(error));
    }
    add_doubts(rules[i], loaded_, report);
    if (options_.fail_fast && report.status == Status::fail) break;
  }
  finish_files();
}

// Each rule's share of the seconds that it took.
std::vector<double> CheckRun::prepare() {
  const std::vector<ir::Rule>& rules = loaded_.bound.program.rules;
  std::vector<double> shares(rules.size());
  // Most of that work would be for rules that are never reached.
  if (options_.fail_fast) return shares;

  std::vector<const ir::Rule*> all;
  for (const ir::Rule& rule : rules) all.push_back(&rule);
  const Stopwatch watch;
  // What fails here fails again in the rule that needs it, and is reported there.
  attempt([&] { engine_.prepare(all); });
  const double seconds = watch.seconds();
  const auto sharers = static_cast<double>(std::ranges::count_if(rules, has_one_row_condition));
  for (std::size_t i = 0; i < rules.size(); ++i) shares[i] = has_one_row_condition(rules[i]) ? seconds / sharers : 0;
  return shares;
}

void CheckRun::check_rule(const ir::Rule& rule, RuleReport& report, bool with_spreads) {
  const ir::Program& program = loaded_.bound.program;
  const std::size_t examples = options_.examples.value_or(default_examples);
  const Stopwatch watch;
  Detection detection = engine_.detect(rule, examples);
  report.seconds += watch.seconds();

  const RuleRows rows = rows_of(rule);
  if (violations_) export_violations(rows, detection);
  if (split_) split_->add(rows, detection, report.title());
  if (baseline_) report.baseline = baseline_->compare(engine_, rows, detection, examples);
  // These only add to the examples, so the rule's result stands without them.
  std::vector<ShownCells> computed;
  attempt([&] { computed = aggregate_values(program, loaded_.tables, rule, detection.examples, context_); });
  attempt([&] { add_scores(engine_, program, rule, detection.examples, computed); });
  describe_rule(report, program, rows, detection, computed);
  for (std::string& note : ir::model_notes(program, rule)) report.notes.push_back(std::move(note));
  if (with_spreads) report.spreads = row_spreads(rows, detection);
  if (baseline_ && baseline_->outdated(rule.name)) {
    report.notes.emplace_back(
        "the baseline has other variables or columns for this rule, so it needs to be made again");
  }
}

RuleRows CheckRun::rows_of(const ir::Rule& rule) {
  const ir::Program& program = loaded_.bound.program;
  std::vector<TablePtr> tables(program.relations.size());
  for (const ir::Atom& atom : rule.premise.atoms) gather_tables(engine_, program, atom.relation, tables);
  return {program, rule, std::move(tables), keys_, loaded_.prefixes};
}

void CheckRun::export_violations(const RuleRows& rows, const Detection& detection) {
  const ir::Rule& rule = rows.rule();
  const std::string step = "writing the violations of " + rule.name;
  const auto total = static_cast<std::uint64_t>(std::min<Count>(detection.violations, UINT64_MAX));
  std::uint64_t done = 0;
  auto error = attempt([&] {
    for (const std::string& problem : rowless_problems(rule, detection)) violations_->write_rowless(rule.name, problem);
    if (detection.rows == 0) return;
    engine_.list(rule, detection, [&](const ViolationBatch& batch) {
      violations_->write(rows, batch);
      context_.progress(step, done += batch.size, total);
    });
  });
  if (!error) return;
  // The file is given up, and the check goes on.
  violations_.reset();
  report_.add_error(*std::move(error));
}

void CheckRun::finish_files() {
  if (violations_) {
    if (auto error = attempt([&] { violations_->commit(); })) report_.add_error(*std::move(error));
  }
  if (!split_) return;
  if (std::ranges::all_of(report_.rules, &RuleReport::evaluated) &&
      std::ranges::count(report_.sources, Status::error, &SourceReport::status) == 0) {
    split_->write();
    return;
  }
  throw Error({.code = "split-incomplete",
               .message = fmt::format("{} was not written: no row is known to be good until every rule has run",
                                      split_->folder().string()),
               .hint = options_.split.empty() ? "mend the other errors"
                                              : "mend the other errors, or leave their rules out with --only"});
}

}  // namespace limno
