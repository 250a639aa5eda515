#include "engine/engine.h"

#include <algorithm>

#include "engine/derive/derive.h"
#include "engine/detect.h"
#include "engine/explain.h"
#include "engine/join/pair_keys.h"
#include "engine/plan/conjunction.h"
#include "engine/plan/normal_form.h"
#include "engine/view.h"
#include "engine/violations.h"

namespace limno {

struct Engine::State {
  const ir::Program& program;
  Runtime runtime;

  const TablePtr& table(ir::RelationId id) {
    const ir::Relation& relation = program.relations[id];
    if (runtime.tables[id] || relation.is_source()) return runtime.tables[id];
    if (relation.derivation) {
      for (const ir::RelationId input : relations_read(relation)) table(input);
      return runtime.tables[id] = std::make_shared<const Table>(derive_view(id, relation, runtime));
    }
    for (const ir::Select& select : relation.selects) {
      compute_views(select.from, select.outputs);
      compute_views({}, select.group_by);
    }
    return runtime.tables[id] = std::make_shared<const Table>(compute_view(relation, runtime));
  }

  // Beforehand, so that workers only ever read the list of tables.
  void compute_views(const ir::Query& query, const ir::Exprs& more) {
    for (const ir::RelationId id : relations_read(query, more)) table(id);
  }
  void compute_views(const ir::Rule& rule) {
    compute_views(rule.premise, rule.consequence);
    for (const ir::Rule::Breach& breach : rule.breaches) compute_views({}, breach.conditions);
  }
};

Engine::Engine(const ir::Program& program, std::vector<TablePtr> sources, const Context& context, Tuning tuning)
    : state_(new State{program, {context, tuning, std::move(sources)}}) {
  state_->runtime.tables.resize(program.relations.size());
}

Engine::~Engine() = default;

TablePtr Engine::table(ir::RelationId relation) { return state_->table(relation); }

void Engine::prepare(std::span<const ir::Rule* const> rules) {
  Runtime& runtime = state_->runtime;
  std::vector<Scan> scans;
  for (const ir::Rule* rule : rules) {
    // Views wait for their rule, whose error it is if they cannot be computed.
    const auto is_missing = [&](const ir::Atom& atom) { return !runtime.tables[atom.relation]; };
    if (std::ranges::any_of(rule->premise.atoms, is_missing)) continue;
    const Inputs inputs = inputs_of(rule->premise.atoms, runtime);
    for (std::size_t breach = 0; breach < rule->breaches.size(); ++breach) {
      Conjunction conjunction = sort_conditions(normal_form(conditions_of(*rule, breach)), inputs, runtime.tuning);
      for (std::size_t i = 0; i < inputs.size(); ++i) scans.push_back({inputs[i], std::move(conjunction.filters[i])});
    }
  }
  share_scans(scans, runtime);
}

Detection Engine::detect(const ir::Rule& rule, std::size_t examples) {
  state_->compute_views(rule);
  state_->runtime.matches.clear();
  return detect_violations(rule, state_->program, examples, state_->runtime);
}

void Engine::list(const ir::Rule& rule, const Detection& detection,
                  const std::function<void(const ViolationBatch&)>& take) {
  state_->compute_views(rule);
  list_violations(rule, detection, state_->runtime, [&](std::size_t breach, const Tuples& violations) {
    for_batches(violations, breach, state_->runtime.context, take);
    return true;
  });
}

ColumnPtr Engine::evaluate(const ir::Rule& rule, const ir::ExprPtr& expr, const ViolationBatch& violations) {
  state_->compute_views(rule);
  Tuples tuples{.size = violations.size};
  for (std::size_t i = 0; i < violations.rows.size(); ++i) {
    const ir::Atom& atom = rule.premise.atoms[i];
    tuples.bindings.push_back({atom.var, table(atom.relation), share(Buffer<RowId>::copy_of(violations.rows[i]))});
  }
  return column_of(expr, tuples, state_->runtime);
}

std::vector<std::string> Engine::explain(const ir::Rule& rule) {
  state_->compute_views(rule);
  state_->runtime.matches.clear();
  return explain_rule(rule, state_->program, state_->runtime);
}

}  // namespace limno
