#include "engine/delta/rule_passed_over.h"

#include <algorithm>

#include "engine/delta/rule_change.h"
#include "engine/detect.h"
#include "engine/passed_over.h"

namespace limno::upkeep {
namespace {

bool is_arithmetic_on_several_rows(const ir::Expr& expr) {
  return (expr.op == ir::Op::add || expr.op == ir::Op::subtract || expr.op == ir::Op::multiply) &&
         is_exact(expr.type.kind) && ir::free_variables(expr).size() > 1;
}

// All that the count of misfits depends on: the rule, and the selects of the views beneath it.
class Basis {
 public:
  Basis(const ir::Rule& rule, const ir::Program& program) : rule_(rule), program_(program) {
    add(violations_query(rule));
  }

  const Reads& reads() const { return reads_; }
  std::uint64_t digest() const { return std::hash<std::string>()(text_); }

  // The most digits that a cell of arithmetic on several rows may have. A table may be null.
  std::uint64_t widest_digits(const std::function<TablePtr(ir::RelationId)>& table_of) const {
    std::uint64_t digits = 0;
    for (const auto& [relation, cells] : arithmetic_) {
      const TablePtr table = cells.empty() ? nullptr : table_of(relation);
      if (!table) continue;
      for (const ir::ExprPtr& cell : cells) {
        if (!is_exact(cell->type.kind)) continue;
        const Column& column = *table->columns[cell->column];
        const IntVector& ints = cell->op == ir::Op::reread ? column.reread->ints : column.ints;
        digits = std::max<std::uint64_t>(digits, to_string(std::max(-ints.min(), ints.max())).size());
      }
    }
    return std::min<std::uint64_t>(digits, max_digits);
  }

  bool can_overflow(std::uint64_t digits, const Context& context) const {
    if (std::ranges::all_of(arithmetic_, [](const auto& cells) { return cells.second.empty(); })) return false;
    Runtime runtime{context, {}, std::vector<TablePtr>(program_.relations.size())};
    for (const auto& [relation, cells] : reads_)
      runtime.tables[relation] =
          no_rows(program_.relations[relation], cells, power_of_ten(static_cast<int>(digits)) - 1);
    return can_overflow_across_rows(rule_, program_, runtime);
  }

  // Skipped rows and misfit rows, in tables that are as the program's relations. A null one has no rows.
  std::pair<std::uint64_t, std::uint64_t> count(std::vector<TablePtr> tables, const Context& context) const {
    if (std::ranges::none_of(reads_, [&](const auto& cells) { return tables[cells.first] != nullptr; })) return {};
    Runtime runtime{context, {}, std::move(tables)};
    for (const auto& [relation, cells] : reads_) {
      if (!runtime.tables[relation]) runtime.tables[relation] = no_rows(program_.relations[relation], cells);
    }
    return {count_skipped_rows(rule_, runtime), count_misfit_rows(rule_, program_, runtime)};
  }

 private:
  void add_text(const ir::Exprs& exprs) {
    for (const ir::ExprPtr& expr : exprs) text_ += ir::fingerprint(*expr);
  }

  void add(const WatchedQuery& query) {
    for (const ir::Atom& atom : query.from.atoms) text_ += ';' + std::to_string(atom.relation);
    add_text(query.from.conditions);
    for (const ir::Exprs& conditions : query.alternatives) add_text(conditions);
    add_text(query.outputs);
    add_reads(query, reads_);
    add_reads(query, arithmetic_, is_arithmetic_on_several_rows);
    for (const auto& [relation, cells] : reads_of(query)) {
      if (!seen_.insert(relation).second) continue;
      for (const ir::Select& select : program_.relations[relation].selects)
        add({.from = select.from, .outputs = select.outputs});
    }
  }

  const ir::Rule& rule_;
  const ir::Program& program_;
  Reads reads_, arithmetic_;
  std::set<ir::RelationId> seen_;
  std::string text_;
};

std::vector<TablePtr> tables_of(const Changes& changes, TablePtr Change::* side) {
  std::vector<TablePtr> tables;
  for (const Change& change : changes) tables.push_back(change.*side);
  return tables;
}

// All of a relation's rows after the change, with the columns of these cells.
TablePtr whole_table(const RuleInputs& inputs, ir::RelationId relation, const ir::Exprs& cells,
                     std::span<const TablePtr> at_hand, const Context& context) {
  TablePtr table = at_hand.empty() ? nullptr : at_hand[relation];
  if (table && std::ranges::all_of(cells, [&](const ir::ExprPtr& cell) { return !!table->columns[cell->column]; }))
    return table;
  if (inputs.stored[relation] == nullptr) return nullptr;
  WatchedQuery query{.from = {.atoms = {{.relation = relation}}}};
  for (const ir::ExprPtr& cell : cells) {
    ir::Expr own = *cell;
    own.var = 0;
    query.outputs.push_back(ir::make(std::move(own)));
  }
  return gather_everything(query, inputs.program, inputs.stored, inputs.changes, false, context)
      .relations[relation]
      .after;
}

}  // namespace

void start_passed_over(const ir::Rule& rule, const ir::Program& program, Engine& engine, RuleState& state) {
  const Basis basis(rule, program);
  state.view_digest = basis.digest();
  state.widest_digits = basis.widest_digits([&](ir::RelationId relation) { return engine.table(relation); });
}

void update_passed_over(const RuleInputs& inputs, bool afresh, std::span<const TablePtr> whole_tables, RuleState& state,
                        const Context& context) {
  const Basis basis(inputs.written, inputs.written_program);
  const auto widen = [&](const std::vector<TablePtr>& tables) {
    const auto table_of = [&](ir::RelationId relation) { return tables[relation]; };
    state.widest_digits = std::max(state.widest_digits, basis.widest_digits(table_of));
  };
  if (!afresh && basis.digest() == state.view_digest) {
    if (std::ranges::all_of(basis.reads(), [&](const auto& cells) { return inputs.changes[cells.first].empty(); }))
      return;
    const std::vector<TablePtr> added = tables_of(inputs.changes, &Change::added);
    widen(added);
    if (!basis.can_overflow(state.widest_digits, context)) {
      const auto [old_skipped, old_misfits] = basis.count(tables_of(inputs.changes, &Change::removed), context);
      const auto [new_skipped, new_misfits] = basis.count(added, context);
      state.skipped += new_skipped - old_skipped;
      state.misfit_rows += new_misfits - old_misfits;
      return;
    }
  }
  std::vector<TablePtr> tables(inputs.program.relations.size());
  for (const auto& [relation, cells] : basis.reads())
    tables[relation] = whole_table(inputs, relation, cells, whole_tables, context);
  widen(tables);
  state.view_digest = basis.digest();
  std::tie(state.skipped, state.misfit_rows) = basis.count(std::move(tables), context);
}

void update_eligible_rows(const RuleInputs& inputs, RuleState& state, const Context& context) {
  for (const ir::RelationId relation : counted_relations(inputs.after)) {
    const WatchedQuery query = eligibility_query(inputs.after, relation);
    const SeenChanges seen = changes_seen_by(query, inputs.changes);
    if (seen.empty()) continue;
    const Neighbourhood neighbourhood = neighbourhood_of(query, inputs.program, inputs.stored, seen.changes, context);
    const auto count = [&](TablePtr Vicinity::* version) {
      Runtime runtime{context, {}, upkeep::tables_of(neighbourhood, version)};
      return count_eligible_rows(inputs.after, relation, share(dirty_rows(neighbourhood, 0, relation, version)),
                                 runtime);
    };
    state.eligible_rows += count(&Vicinity::after) - count(&Vicinity::before);
  }
}

}  // namespace limno::upkeep
