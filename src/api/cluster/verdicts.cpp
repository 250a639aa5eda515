#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "api/check_parts.h"
#include "api/cluster/findings.h"
#include "api/example_scores.h"
#include "engine/detect.h"
#include "report/describe_rule.h"

namespace limno::cluster::detect {
namespace {

Detection judged_totals(const Findings& findings, RuleId id) {
  const Agenda& agenda = findings.basis->agenda;
  const ir::Rule& rule = agenda.rule(id);
  const Totals& totals = findings.totals[id];
  const Survey::OfRule& survey = findings.survey.rules[id];
  Detection detection{.violations = totals.violations + rule.schema_findings.size(),
                      .rows = totals.rows,
                      .excess = totals.excess,
                      .skipped = survey.skipped,
                      .eligible_rows = survey.eligible_rows,
                      .misfit_rows = survey.misfit_rows,
                      .symmetric = is_symmetric(rule),
                      .self_pairs = totals.self_pairs,
                      .key_group_count = totals.key_groups};
  for (const RuleId helper : agenda.helpers[id]) detection.eligible_rows += findings.totals[helper].rows;
  judge(rule, agenda.program, [&](ir::RelationId source) { return findings.rows[source]; }, detection);
  return detection;
}

ShownCells shown_sample_values(const Agenda& agenda, RuleId id, std::span<const Value> values) {
  const ir::Naming naming = ir::naming_of(agenda.program, agenda.rule(id));
  ShownCells shown;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const ir::Expr& expr = *agenda.shown_values[id][i];
    ColumnBuilder builder(expr.type);
    builder.append(values[i]);
    const Column cell = std::move(builder).finish();
    if (expr.match) {
      add_score(expr, naming, cell, 0, shown);
    } else {
      shown.push_back(show_cell(ir::print(expr, naming), cell, 0));
    }
  }
  return shown;
}

bool compares_surveyed_misfits(const RuleRows& rows, const Survey& survey) {
  return std::ranges::any_of(rows.variables(), [&](const VariableRows& variable) {
    return std::ranges::any_of(variable.compared, [&](ColumnId id) {
      const Survey::OfColumn& column = survey.columns[variable.relation][id];
      return column.misfits > 0 || (column.reread_misfits > 0 && std::ranges::count(variable.reread, id) > 0);
    });
  });
}

// The rows came with short lineages.
void restore_lineage_sizes(const Agenda& agenda, const Summary& summary, RuleReport& report) {
  std::map<std::pair<std::string, std::uint64_t>, LineageSize> sizes;
  const auto gather = [&](const SampleRows& rows) {
    for (const LineageSize& size : rows.lineages) {
      sizes[{agenda.shapes[size.view].name, std::uint64_t{static_cast<RowId>(size.id)} + 1}] = size;
    }
  };
  for (const Sample& sample : summary.examples) gather(sample.rows);
  for (const GroupSample& sample : summary.groups) gather(sample.rows);

  const auto restore = [&](ShownRow& row) {
    const auto found = sizes.find({row.place.source, row.place.row});
    if (found == sizes.end() || !row.made_from) return;
    row.made_from->count = found->second.table_rows;
    row.triple_count = found->second.triples;
  };
  for (ShownExample& example : report.examples) std::ranges::for_each(example.rows, restore);
  for (ShownGroup& group : report.groups) {
    for (ShownGroup::Variant& variant : group.variants) std::ranges::for_each(variant.solutions, restore);
  }
}

void describe_verdict(const Findings& findings, RuleId id, std::size_t examples, const Context& context,
                      RuleReport& report) {
  const Agenda& agenda = findings.basis->agenda;
  const ir::Rule& rule = agenda.rule(id);
  const Summary& summary = findings.summaries[id];
  if (summary.error) throw Error(*summary.error);
  Detection detection = judged_totals(findings, id);
  std::vector<std::vector<Value>> values;
  const RuleRows rows(agenda.program, rule,
                      place_samples(agenda, findings.relations.shapes, summary, examples, detection, values, context),
                      agenda.keys, agenda.prefixes);
  std::vector<ShownCells> computed;
  for (const std::vector<Value>& own : values) computed.push_back(shown_sample_values(agenda, id, own));
  std::uint64_t table_rows = 0;
  for (const ir::RelationId relation : relations_of(rule)) table_rows += findings.rows[relation];
  describe_rule(report, agenda.program, rows, detection, computed, table_rows);
  restore_lineage_sizes(agenda, summary, report);

  report.compares_misfits = detection.misfit_rows > 0 || compares_surveyed_misfits(rows, findings.survey);
  if (!findings.updates.empty()) report.change = {summary.added.violations, summary.removed.violations};
  report.notes.insert(report.notes.end(), summary.notes.begin(), summary.notes.end());
}

void add_run_remarks(const Findings& findings, CheckReport& report) {
  for (const auto& [rule, note] : findings.notes) {
    report.remarks.push_back(note.hint.empty() ? note.message : fmt::format("{}; {}", note.message, note.hint));
  }
  for (const Shape& shape : findings.relations.shapes) {
    if (shape.rows <= UINT32_MAX) continue;
    report.remarks.push_back(fmt::format(
        "{} has over 2^32 rows, and the `row` of its examples and violations starts again from 1 after each 2^32",
        shape.name));
  }
}

}  // namespace

void describe_findings(const Findings& findings, std::size_t examples, const Context& context, CheckReport& report) {
  report.on_cluster = true;
  const LoadedRules& loaded = findings.basis->rules.loaded;
  report.time = to_text(findings.basis->now);
  report.sources = findings.sources;
  report.rules = list_rules(loaded.bound);
  for (std::size_t i = 0; i < report.rules.size(); ++i) {
    const BoundRule& bound = loaded.bound.rules[i];
    if (!bound.index) continue;
    RuleReport& rule = report.rules[i];
    const auto id = static_cast<RuleId>(*bound.index);
    if (auto error = attempt([&] { describe_verdict(findings, id, examples, context, rule); })) {
      if (!error->where.file) error->where = loaded.bound.program.rules[id].where;
      rule.status = Status::error;
      rule.errors.push_back(*error);
      report.add_error(*std::move(error));
    }
    add_doubts(bound, loaded, rule);
  }
  add_run_remarks(findings, report);
}

}  // namespace limno::cluster::detect
