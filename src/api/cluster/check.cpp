#include <algorithm>

#include "api/check_parts.h"
#include "api/cluster/agendas.h"
#include "api/cluster/findings.h"
#include "api/report_file.h"

namespace limno::cluster {
namespace detect {
namespace {

Findings before_any_count(Cluster& cluster, RulesFile file, const Tactics& tactics, const Job& job, Report& report) {
  const auto basis = std::make_shared<Findings::Basis>(Findings::Basis{std::move(file), job.now, tactics});
  const SpreadRules& rules = basis->rules = spread_rules(cluster, basis->file, job, report);
  const Agenda& agenda = basis->agenda = agenda_of(rules.loaded.bound, rules.shapes, rules.loaded.prefixes);
  basis->mistakes = report.errors;
  basis->homes = cluster.workers();
  for (const BoundRule& rule : rules.loaded.bound.rules) {
    if (!rule.index) continue;
    basis->chosen.push_back(static_cast<RuleId>(*rule.index));
    std::ranges::copy(agenda.helpers[*rule.index], std::back_inserter(basis->chosen));
  }

  Findings findings{.basis = basis,
                    .relations = {.shapes = rules.shapes},
                    .sources = rules.sources,
                    .totals = std::vector<Totals>(agenda.program.rules.size()),
                    .summaries = std::vector<Summary>(agenda.program.rules.size()),
                    .survey = Survey::of_nothing(agenda)};
  for (const std::optional<Relation>& relation : rules.relations) {
    findings.relations.pieces.push_back(relation ? relation->pieces : Dataset());
    findings.rows.push_back(relation ? relation->shape.rows : 0);
    findings.copies.emplace_back();
    findings.views.push_back(relation && relation->shape.is_view ? relation : std::nullopt);
  }
  return findings;
}

std::vector<Dataset> pieces_to_survey(const Findings& findings) {
  std::vector<bool> is_read(findings.rows.size());
  for (const RuleId id : findings.basis->chosen) {
    const std::vector<bool> beneath = relations_beneath(findings.basis->agenda, id);
    for (std::size_t relation = 0; relation < is_read.size(); ++relation)
      is_read[relation] = is_read[relation] || beneath[relation];
  }
  std::vector<Dataset> pieces;
  for (std::size_t relation = 0; relation < is_read.size(); ++relation) {
    if (is_read[relation] && findings.rows[relation] > 0) pieces.push_back(findings.relations.pieces[relation]);
  }
  return pieces;
}

void run_spread_check(Cluster& cluster, const CheckJob& options, const Job& job, CheckReport& report,
                      std::shared_ptr<const Findings>& findings, Figures& figures) {
  const Stopwatch watch;
  const std::size_t examples = options.examples.value_or(default_examples);
  report.rules_file = options.rules.string();
  report.time = to_text(job.now);
  report.fit_screen = !options.examples;
  RulesFile file = open_rules_for_report(options.rules, options.data, options.only, report, job.context.loans);
  // A copy, since updates go on with the file's guard and may write the same reports.
  FileGuard guard = file.guard;
  claim_reports(options.reports, guard);
  if (options.for_updates) read_keyless_sources_whole(file);

  findings = find_and_report(options.reports, examples, watch, job.context, report, [&] {
    require_usable_data(file);
    return check_spread(cluster, std::move(file), options.tactics, examples, job, report, figures);
  });
}

}  // namespace

std::shared_ptr<const Findings> find_and_report(std::span<const std::filesystem::path> reports, std::size_t examples,
                                                const Stopwatch& watch, const Context& context, CheckReport& report,
                                                const std::function<Findings()>& find) {
  std::shared_ptr<const Findings> findings;
  auto error = attempt([&] {
    Findings found = find();
    describe_findings(found, examples, context, report);
    findings = std::make_shared<const Findings>(std::move(found));
  });
  if (error) report.add_error(*std::move(error));
  report.seconds = watch.seconds();
  write_reports(reports, context, report);
  return findings;
}

Findings check_spread(Cluster& cluster, RulesFile file, const Tactics& tactics, std::size_t examples, const Job& job,
                      Report& report, Figures& figures) {
  Findings findings = before_any_count(cluster, std::move(file), tactics, job, report);
  Round round = round_on(findings, examples);
  round.rules = round.surveyed = findings.basis->chosen;
  round.new_pieces = pieces_to_survey(findings);
  Counted counted = count_round(cluster, round, job.context);
  findings.counts = counted.counts;
  take_round(std::move(counted), round.rules, job.context, findings, figures);
  return findings;
}

}  // namespace detect

Run check(Cluster& cluster, const CheckJob& job) {
  const auto report = std::make_shared<CheckReport>();
  std::shared_ptr<const Findings> findings;
  Figures figures;
  const Result result = run_job(job.job, report, [&](const Job& running) {
    detect::run_spread_check(cluster, job, running, *report, findings, figures);
  });
  return {result, figures, std::move(findings)};
}

}  // namespace limno::cluster
