#include "report/describe_rule.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace limno {
namespace {

constexpr std::size_t most_slices = 100;

Status status_of(const RuleReport& report, Verdict verdict) {
  if (verdict == Verdict::pass) return Status::pass;
  const bool all_known = report.baseline && report.baseline->fresh == 0;
  return verdict == Verdict::warn || all_known ? Status::warn : Status::fail;
}

std::string group_tally(const ir::Dependency& dependency, const Detection& detection) {
  if (dependency.dependent.empty()) {
    return fmt::format("{} share {}", counted(detection.rows, "row"), counted(detection.key_group_count, "key"));
  }
  // Only the shorthand sets a group's majority aside.
  if (detection.excess == detection.rows) {
    return fmt::format("{} in {}", counted(detection.rows, "row"), counted(detection.key_group_count, "group"));
  }
  return fmt::format("{} against {}", counted(detection.excess, "row"), with_commas(detection.rows - detection.excess));
}

// `never t(a)`: every row is a violation, so their share of the table says nothing.
bool forbids_any_row(const ir::Rule& rule) {
  return rule.form == ir::Form::denial && rule.premise.atoms.size() == 1 && rule.premise.conditions.empty();
}

bool is_on_solutions(const ir::Program& program, const ir::Rule& rule) {
  return program.relations[rule.premise.atoms.front().relation].derivation != nullptr;
}

std::string tally(const RuleReport& report, const ir::Program& program, const ir::Rule& rule,
                  const Detection& detection) {
  if (detection.violations == 0) return "";
  if (report.baseline) {
    return fmt::format("{} new, {} known", with_commas(report.baseline->fresh), with_commas(report.baseline->known));
  }
  if (!rule.schema_findings.empty()) return counted(detection.violations, "problem");
  if (rule.dependency && detection.key_group_count > 0) return group_tally(*rule.dependency, detection);
  if (forbids_any_row(rule)) return counted(detection.rows, is_on_solutions(program, rule) ? "solution" : "row");
  const std::string rows = counted(detection.rows, "row");
  switch (rule.premise.atoms.size()) {
    case 0:
      return "not true";
    case 1:
      return fmt::format("{} of {}", with_commas(detection.rows), counted(report.table_rows, "row"));
    case 2: {
      const Count mirrors = detection.symmetric ? (detection.violations - detection.self_pairs) / 2 : 0;
      return fmt::format("{} among {}", counted(detection.violations - mirrors, "pair"), rows);
    }
    default:
      return fmt::format("{} among {}", counted(detection.violations, "violation"), rows);
  }
}

ShownGroup show_group(const RuleRows& rows, const ir::Dependency& dependency, const KeyGroup& group) {
  ShownGroup shown{.key = rows.cells(0, group.variants.front().first_rows.front(), dependency.key),
                   .variant_count = group.variant_count};
  for (const KeyGroup::Variant& variant : group.variants) {
    RowPlaces places{.count = variant.rows};
    for (const RowId row : variant.first_rows) places.first.push_back(rows.place({rows.variables()[0].relation, row}));
    shown.variants.push_back({rows.cells(0, variant.first_rows.front(), dependency.dependent), std::move(places)});
  }
  return shown;
}

// Two solutions show that a key is repeated, and one that a value is claimed.
void add_solutions(ShownGroup& shown, const RuleRows& rows, const KeyGroup& group) {
  for (std::size_t i = 0; i < group.variants.size(); ++i) {
    ShownGroup::Variant& variant = shown.variants[i];
    const std::size_t most = variant.cells.empty() ? 2 : 1;
    variant.rows.first.clear();
    for (const RowId row : group.variants[i].first_rows) {
      if (variant.solutions.size() < most) variant.solutions.push_back(rows.show(0, row));
    }
  }
}

ShownExample show_example(const RuleRows& rows, const Example& example) {
  ShownExample shown{.lead_violations = example.lead_violations};
  if (example.breach < rows.rule().breaches.size()) shown.problem = rows.rule().breaches[example.breach].label;
  for (std::size_t variable = 0; variable < example.rows.size(); ++variable) {
    const bool leads = variable == example.lead && example.lead_violations > 1;
    shown.rows.insert(leads ? shown.rows.begin() : shown.rows.end(), rows.show(variable, example.rows[variable]));
  }
  return shown;
}

void add_examples(RuleReport& report, const RuleRows& rows, const Detection& detection,
                  const std::vector<ShownCells>& computed) {
  // "In 14 violations" speaks for the other thirteen, so they are not shown too.
  std::set<std::pair<std::size_t, RowId>> spoken_for;
  const auto role = [&](std::size_t variable) { return detection.symmetric ? 0 : variable; };
  LineageTracer tracer = rows.tracer();
  for (std::size_t i = 0; i < detection.examples.size(); ++i) {
    const Example& example = detection.examples[i];
    rows.append_match(report.example_json.emplace_back(), example.rows, tracer);
    bool repeats = example.mirror;
    for (std::size_t variable = 0; variable < example.rows.size(); ++variable) {
      repeats = repeats || spoken_for.contains({role(variable), example.rows[variable]});
    }
    if (repeats) continue;
    if (example.lead_violations > 1) spoken_for.emplace(role(example.lead), example.rows[example.lead]);
    report.examples.push_back(show_example(rows, example));
    if (!computed.empty()) report.examples.back().computed = computed[i];
  }
}

bool compares_misfits(const RuleRows& rows) {
  return std::ranges::any_of(rows.variables(), [](const VariableRows& variable) {
    return std::ranges::any_of(variable.compared, [&](ColumnId id) {
      const Column& column = *variable.table->columns[id];
      return column.misfits > 0 || (std::ranges::count(variable.reread, id) > 0 && column.reread->misfits > 0);
    });
  });
}

std::string tolerance_note(const ir::Tolerance& tolerance, const Detection& detection) {
  std::string allowed = to_text(tolerance.amount);
  if (tolerance.percent)
    allowed += fmt::format("% of the {} that it applies to", counted(detection.eligible_rows, "row"));
  return fmt::format("{}: the rule tolerates {}", detection.tolerated ? "only a warning" : "too many", allowed);
}

std::string self_pair_note(const ir::Rule& rule, const Detection& detection) {
  const auto& atoms = rule.premise.atoms;
  std::string remedy = "say that its variables differ";
  for (auto first = atoms.rbegin(); first != atoms.rend(); ++first) {
    const auto second = std::ranges::find(first.base(), atoms.end(), first->relation, &ir::Atom::relation);
    if (second != atoms.end()) remedy = fmt::format("add `{} != {}`", first->name, second->name);
  }
  return fmt::format("{} the rule just by being paired with {}; if two different rows are meant, {}",
                     counted(detection.self_pairs, "row breaks", "rows break"),
                     detection.self_pairs == 1 ? "itself" : "themselves", remedy);
}

void add_near_match_notes(std::vector<std::string>& notes, const ir::Program& program, const NearMatches& near) {
  const ir::Relation& relation = program.relations[near.relation];
  for (const auto& [count, cause] : {std::pair{near.leading_zeros, "leading zeros"},
                                     std::pair{near.letter_case, "letter case"}, std::pair{near.spaces, "spaces"}}) {
    if (count == 0) continue;
    notes.push_back(fmt::format("{} would match but for {} in {}.{}", counted(count, "row"), cause, relation.name,
                                relation.schema[near.column].name));
  }
}

// `t.x = null` reads like a test for a missing value, and passes whatever the data holds.
bool compares_with_null(const ir::Rule& rule) {
  bool found = false;
  const auto is_null = [](const ir::ExprPtr& side) {
    return side->op == ir::Op::literal && side->value.state == State::null;
  };
  const auto visit = [&](const ir::Expr& expr) {
    const bool plain = expr.op == ir::Op::equal || expr.op == ir::Op::not_equal || ir::is_order(expr.op);
    found = found || (plain && std::ranges::any_of(expr.args, is_null));
  };
  for (const ir::ExprPtr& condition : rule.premise.conditions) ir::walk(*condition, visit);
  for (const ir::ExprPtr& condition : rule.consequence) ir::walk(*condition, visit);
  return found;
}

std::vector<std::string> notes_on(const RuleReport& report, const ir::Program& program, const RuleRows& rows,
                                  const Detection& detection) {
  const ir::Rule& rule = rows.rule();
  std::vector<std::string> notes;
  if (compares_with_null(rule)) {
    notes.emplace_back("a comparison with null is never true or false; write `is null` or `is not null`");
  }
  if (detection.self_pairs > 0) notes.push_back(self_pair_note(rule, detection));
  for (const NearMatches& near : detection.near_matches) add_near_match_notes(notes, program, near);
  if (rule.tolerance && detection.violations > 0) notes.push_back(tolerance_note(*rule.tolerance, detection));
  for (const ir::RelationId relation : detection.empty_relations) {
    notes.push_back(fmt::format("{} has no {}{}", program.relations[relation].name,
                                rows.table(relation).graph ? "triples" : "rows",
                                detection.violations == 0 ? ", so there was nothing to check" : ""));
  }
  if (detection.misfit_rows > 0) {
    notes.push_back(
        fmt::format("{} could not be checked, for a value of the wrong type", counted(detection.misfit_rows, "row")));
  }
  if (report.baseline && report.baseline->fixed > 0) {
    notes.push_back(
        counted(report.baseline->fixed, "violation of the baseline is gone", "violations of the baseline are gone"));
  }
  return notes;
}

}  // namespace

std::vector<ir::RelationId> relations_of(const ir::Rule& rule) {
  std::vector<ir::RelationId> relations;
  for (const ir::Atom& atom : rule.premise.atoms) {
    if (std::ranges::count(relations, atom.relation) == 0) relations.push_back(atom.relation);
  }
  return relations;
}

void describe_rule(RuleReport& report, const ir::Program& program, const RuleRows& rows, const Detection& detection,
                   const std::vector<ShownCells>& computed, std::optional<std::uint64_t> table_rows) {
  const ir::Rule& rule = rows.rule();
  report.status = status_of(report, detection.verdict);
  report.violations = detection.violations;
  report.rows = detection.rows;
  report.excess = detection.excess;
  report.skipped = detection.skipped;
  report.misfit_rows = detection.misfit_rows;
  report.compares_misfits = detection.misfit_rows > 0 || compares_misfits(rows);
  for (const ir::RelationId relation : relations_of(rule)) report.table_rows += rows.table(relation).rows;
  if (table_rows) report.table_rows = *table_rows;
  if (forbids_any_row(rule)) report.table_rows = 0;

  report.tally = tally(report, program, rule, detection);
  report.findings = rule.schema_findings;
  report.notes = notes_on(report, program, rows, detection);
  add_examples(report, rows, detection, computed);
  if (!rule.dependency) return;
  const bool on_solutions = is_on_solutions(program, rule);
  // A group of an ordinary view's rows could not say where they came from.
  if (!on_solutions && rows.variables()[0].table->lineage) return;
  report.group_count = detection.key_group_count;
  for (const KeyGroup& group : detection.key_groups) {
    report.groups.push_back(show_group(rows, *rule.dependency, group));
    if (on_solutions) add_solutions(report.groups.back(), rows, group);
  }
}

Buffer<RowId> violating_rows(const RuleRows& rows, const Detection& detection, ir::RelationId relation) {
  Buffer<RowId> all;
  for (std::size_t variable = 0; variable < detection.row_counts.size(); ++variable) {
    if (rows.variables()[variable].relation != relation) continue;
    const Buffer<RowId> taken = detection.row_counts[variable].rows();
    Buffer<RowId> merged(all.size() + taken.size());
    merged.resize(static_cast<std::size_t>(std::ranges::set_union(all, taken, merged.begin()).out - merged.begin()));
    all = std::move(merged);
  }
  return all;
}

std::vector<RowSpread> row_spreads(const RuleRows& rows, const Detection& detection) {
  std::vector<RowSpread> spreads;
  for (const ir::RelationId relation : relations_of(rows.rule())) {
    const Table& table = rows.table(relation);
    if (table.lineage || detection.rows == 0) continue;
    RowSpread& spread = spreads.emplace_back(RowSpread{table.name, table.rows, {}});
    spread.slices.resize(std::min(table.rows, most_slices));
    for (const RowId row : violating_rows(rows, detection, relation))
      ++spread.slices[row * spread.slices.size() / table.rows];
  }
  return spreads;
}

}  // namespace limno
