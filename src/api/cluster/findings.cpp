#include "api/cluster/findings.h"

#include <algorithm>

namespace limno::cluster::detect {

Round round_on(const Findings& findings, std::size_t examples) {
  const Findings::Basis& basis = *findings.basis;
  PlanOptions options{.split_heavy_blocks = basis.tactics.split, .single_shuffle = basis.tactics.single_shuffle};
  if (basis.tactics.force_split) options.block_cost = 1;
  if (!basis.tactics.copy_small) options.freely_copied_rows = 0;
  return {.agenda = basis.agenda,
          .subject = basis.rules.recipe,
          .supplies = findings.relations,
          .options = options,
          .examples = examples,
          .homes = basis.homes};
}

void take_round(Counted counted, std::span<const RuleId> rules, const Context& context, Findings& findings,
                Figures& figures) {
  const Agenda& agenda = findings.basis->agenda;
  figures = {counted.blocks, counted.split, counted.rows_shipped};
  findings.survey.add(counted.survey);
  findings.stages = std::move(counted.stages);
  findings.notes = std::move(counted.notes);
  for (const RuleId id : rules) findings.summaries[id] = std::move(counted.rules[id]);
  Runtime runtime{context, {}, bounded_tables(agenda, findings.survey)};
  for (const RuleId id : rules) {
    Summary& summary = findings.summaries[id];
    if (!summary.error) summary.error = findings.survey.rules[id].error;
    for (const RuleId helper : agenda.helpers[id]) {
      if (!summary.error) summary.error = findings.summaries[helper].error;
    }
    attempt_rule(summary.error, [&] {
      require_surveyable(agenda, id, runtime);
      (findings.totals[id] += summary.added) -= summary.removed;
    });
  }
}

void read_keyless_sources_whole(RulesFile& file) {
  for (SourceNeed& source : file.sources) {
    const auto gives_key = [&](const syntax::Source& one) {
      return one.name.text == source.spec.name && !one.key.empty();
    };
    if (std::ranges::none_of(file.syntax.sources, gives_key)) source.columns.all = true;
  }
}

}  // namespace limno::cluster::detect
