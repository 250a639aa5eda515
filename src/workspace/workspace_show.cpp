#include "workspace/shown_rows.h"
#include "workspace/workspace_state.h"

namespace limno {
namespace {

// Calls use(relation, row) for each row that the examples and key groups name.
template <typename Use>
void for_each_named_row(Detection& detection, std::span<const ir::Atom> atoms, Use use) {
  for (Example& example : detection.examples) {
    for (std::size_t i = 0; i < example.rows.size(); ++i) use(atoms[i].relation, example.rows[i]);
  }
  for (KeyGroup& group : detection.key_groups) {
    for (KeyGroup::Variant& variant : group.variants) {
      for (RowId& row : variant.first_rows) use(atoms.front().relation, row);
    }
  }
}

}  // namespace

NumberedViolations::NumberedViolations(const ir::Program& program, std::size_t rule_index,
                                       const std::vector<TablePtr>& tables, const ViolationBatch& batch)
    : rule(rule_index), breach(batch.breach), size(batch.size) {
  for (std::size_t atom = 0; atom < batch.rows.size(); ++atom) {
    const Origins& origins = tables[program.rules[rule].premise.atoms[atom].relation]->origins;
    Buffer<RowId>& own = numbers.emplace_back(size);
    for (std::size_t i = 0; i < size; ++i) own[i] = origins.number(batch.rows[atom][i]);
  }
}

void Workspace::State::show(NumberedViolations violations, bool added, const TakeRuleChanged& take) const {
  context.check_cancelled();
  const ir::Rule& rule = rules.bound.program.rules[violations.rule];
  const std::vector<ir::Atom>& atoms = rule.premise.atoms;
  const std::vector<const StoredRelation*> stored = relations();
  ShownRows shown(rules.maintained, stored, context);
  for (std::size_t atom = 0; atom < atoms.size(); ++atom) shown.want(atoms[atom].relation, violations.numbers[atom]);
  const std::vector<TablePtr> tables = shown.fetch(atoms);
  ViolationBatch batch{.size = violations.size, .breach = violations.breach};
  for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
    for (RowId& row : violations.numbers[atom]) row = shown.place(atoms[atom].relation, row);
    batch.rows.emplace_back(violations.numbers[atom]);
  }
  take(rule, added, tables, batch);
}

StoredDetection Workspace::result(std::size_t rule, std::size_t examples) const {
  const State& s = *state_;
  s.require_results();
  return describe_state(s.program().rules[rule], s.program(), s.results.rules[rule], s.relations(), s.counts(rule),
                        examples, s.context);
}

const MaintainedProgram& Workspace::maintained() const { return state_->rules.maintained; }

StoredDetection Workspace::for_report(std::size_t rule, StoredDetection found) const {
  const State& s = *state_;
  const std::vector<ir::Atom>& atoms = s.program().rules[rule].premise.atoms;
  const std::vector<const StoredRelation*> stored = s.relations();
  ShownRows shown(s.rules.maintained, stored, s.context);
  for_each_named_row(found.detection, atoms, [&](ir::RelationId relation, RowId& row) {
    if (!found.tables.empty()) row = found.tables[relation]->origins.number(row);
    shown.want(relation, {&row, 1});
  });
  found.tables = shown.fetch(atoms);
  for_each_named_row(found.detection, atoms,
                     [&](ir::RelationId relation, RowId& row) { row = shown.place(relation, row); });
  return found;
}

}  // namespace limno
