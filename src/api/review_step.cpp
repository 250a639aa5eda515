#include "api/review_step.h"

#include <algorithm>

#include "api/decision_steps.h"
#include "engine/lineage.h"
#include "workspace/decisions_draft.h"
#include "workspace/widen.h"

namespace limno::review {
namespace {

// To list more would take about as long as to rank afresh.
constexpr Count most_listed = 50'000;

bool is_graph(const Workspace& workspace, ir::RelationId source) {
  return workspace.definition().sources.at(workspace.sources()[source].name).graph.has_value();
}

// The violations of a batch that break this clause. Where it would take other rows to tell, all may.
Tuples breaking(const ir::Rule& rule, const blame::Clause& clause, const Tuples& violations, Runtime& runtime) {
  if (rule.consequence.size() < 2 || ir::is_deferred(*clause.demand)) return violations;
  return filter_tuples(violations, {clause.conditions.back()}, runtime);
}

// `tables` is as ShownRows gives them: the rows behind those of views are in a second set of relations.
void add_edges(const Workspace& workspace, const ir::Rule& rule, const std::vector<TablePtr>& tables,
               const ViolationBatch& batch, const Context& context, blame::Edges& edges) {
  const ir::Program& program = workspace.bound().program;
  const auto id = static_cast<std::uint32_t>(&rule - program.rules.data());
  const std::vector<ir::Atom>& atoms = rule.premise.atoms;
  if (atoms.empty()) return;
  Tuples all{.size = batch.size};
  for (std::size_t atom = 0; atom < atoms.size(); ++atom)
    all.bindings.push_back(
        {atoms[atom].var, tables[atoms[atom].relation], share(Buffer<RowId>::copy_of(batch.rows[atom]))});
  std::vector<blame::Clause> clauses = blame::clauses_of(program, id);
  if (rule.consequence.empty()) clauses = {clauses[batch.breach]};

  Runtime runtime{context, {}, tables};
  LineageTracer tracer(tables);
  for (const blame::Clause& clause : clauses) {
    const Tuples violations = breaking(rule, clause, all, runtime);
    for (std::size_t item = 0; item < violations.size; ++item) {
      blame::EdgeName name{id};
      std::vector<blame::Cell> cells;
      for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
        const RowId place = violations.bindings[atom].row(item);
        for (const RowRef shown : tracer.trace(atoms[atom].relation, {&place, 1})) {
          const RowRef row{static_cast<std::uint32_t>(shown.relation % (tables.size() / 2)),
                           tables[shown.relation]->origins.number(shown.row)};
          if (row.relation >= workspace.sources().size()) continue;
          name.rows.push_back(row);
          const bool is_triple = is_graph(workspace, row.relation);
          for (const blame::Role& role : clause.roles) {
            if (role.atom == atom && (is_triple || row.relation == atoms[atom].relation))
              cells.push_back({row.relation, row.row, is_triple ? blame::whole_row : role.column});
          }
        }
      }
      blame::add_edge(edges, std::move(name), cells);
    }
  }
}

void note_decisions(const Workspace& workspace, std::span<const Entry> entries, StepEffect& effect) {
  for (const Entry& entry : entries) {
    const Workspace::Source* const source = entry.lapsed ? nullptr : find_source(workspace, entry.row.source);
    if (source == nullptr || !entry.other.source.empty()) continue;
    if (entry.action != Action::keep) effect.rows[source->relation].numbers.push_back(entry.row.number);
    if (entry.action == Action::remove) continue;
    std::vector<blame::Cell>& cells = entry.action == Action::keep ? effect.kept : effect.edited;
    if (entry.column.empty()) cells.push_back({source->relation, entry.row.number});
    for (ColumnId id = 0; id < source->schema.size() && !is_graph(workspace, source->relation); ++id) {
      if (entry.column.empty() || entry.column == source->schema[id].name)
        cells.push_back({source->relation, entry.row.number, id});
    }
  }
  for (auto& [source, changed] : effect.rows) {
    blame::make_set(changed.numbers);
    changed.now = take_rows(workspace, workspace.sources()[source], changed.numbers);
  }
}

// Violations are counted without being listed, and a listing cannot be stopped. So unless `lists`, this commits nothing
// if it finds them few enough to list.
std::optional<StepEffect> try_step(const std::filesystem::path& folder, const StepRequest& request, bool lists,
                                   const Job& job) {
  Workspace workspace(folder, Store::Access::write, job.now, job.context);
  std::vector<Step> steps = load_steps(workspace.store());
  StepEffect effect{.step = {.number = steps.size() + 1, .time = to_text(job.now), .note = request.note}};
  Step& step = effect.step;
  Changes changes = request.undo ? plan_undo(workspace, steps, *request.undo, step, job.context)
                                 : plan_decisions(workspace, request.decisions, step, job.context);
  const auto take = [&](const ir::Rule& rule, bool added, const std::vector<TablePtr>& tables,
                        const ViolationBatch& batch) {
    add_edges(workspace, rule, tables, batch, job.context, added ? effect.added : effect.removed);
  };
  const std::vector<Workspace::RuleChange> outcomes =
      workspace.apply(std::move(changes), lists ? Workspace::TakeRuleChanged(take) : nullptr);
  Count changed = 0;
  for (const Workspace::RuleChange& outcome : outcomes)
    changed += std::min(outcome.added, most_listed) + std::min(outcome.removed, most_listed);
  if (!lists && changed > 0 && changed < most_listed) return std::nullopt;

  for (std::size_t rule = 0; rule < outcomes.size(); ++rule) {
    if (outcomes[rule].added == 0 && outcomes[rule].removed == 0) continue;
    effect.rules.push_back({workspace.bound().program.rules[rule].name, outcomes[rule].added, outcomes[rule].removed,
                            workspace.result(rule, 0).detection.violations});
  }
  note_decisions(workspace, step.undoes != 0 ? steps[step.undoes - 1].entries : step.entries, effect);
  if (step.undoes != 0) steps[step.undoes - 1].undone_by = step.number;
  steps.push_back(step);
  effect.verdicts = pair_verdicts(workspace, steps);
  effect.shape = shape_of(workspace);

  save_step(workspace.store(), step);
  job.context.check_cancelled();
  workspace.commit();
  effect.commit = workspace.store().commits();
  return effect;
}

}  // namespace

StepEffect take_step(const std::filesystem::path& folder, const StepRequest& request, const Job& job) {
  if (!request.undo && request.decisions.empty())
    throw Error({.code = "bad-decision", .message = "the step has no decisions", .hint = "give at least one"});
  std::optional<StepEffect> effect = try_step(folder, request, false, job);
  return effect ? *std::move(effect) : *try_step(folder, request, true, job);
}

}  // namespace limno::review
