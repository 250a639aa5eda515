#include <fmt/format.h>

#include <algorithm>

#include "engine/delta/view_delta.h"
#include "engine/delta/views/layout.h"
#include "engine/delta/views/running.h"
#include "rules/derivation.h"
#include "rules/match_call.h"

namespace limno {
namespace {

using ir::Op;

std::string_view name_of_aggregate(Op op) {
  if (op == Op::median) return "A median";
  if (op == Op::stddev) return "A standard deviation";
  return op == Op::count_distinct ? "A count of distinct values" : "A SPARQL aggregate other than COUNT";
}

// Sentences on whatever costs more than the change does, or is worth knowing not to.
class Remarks {
 public:
  explicit Remarks(const MaintainedProgram& maintained) : maintained_(maintained) {}

  std::string of(const ir::Rule& rule) && {
    for (const ir::RelationId view : maintained_.view_order) on_view(view);
    const auto on_each = [&](const ir::ExprPtr& expr) { on_expr(*expr, rule.premise); };
    std::ranges::for_each(rule.premise.conditions, on_each);
    for (const ir::Rule::Breach& breach : rule.breaches) std::ranges::for_each(breach.conditions, on_each);
    return std::move(text_);
  }

 private:
  void add(std::string_view sentence) {
    if (text_.find(sentence) == std::string::npos) text_ += fmt::format(" {}", sentence);
  }

  void on_view(ir::RelationId id) {
    const ir::Relation& view = maintained_.program.relations[id];
    const Upkeep::Method method = maintained_.upkeep[id].method;
    if (method == Upkeep::Method::afresh && std::holds_alternative<ir::Closure>(view.derivation->step)) {
      add("A path with + or * is computed afresh when its edges change.");
    } else if (method == Upkeep::Method::afresh && std::holds_alternative<ir::Slice>(view.derivation->step)) {
      add("LIMIT or OFFSET is applied afresh when the solutions change.");
    }
    for (const ir::Select& select : view.selects) {
      if (method == Upkeep::Method::count) {
        const ir::Query& counted = *select.outputs.front()->query;
        for (const ir::ExprPtr& condition : counted.conditions) on_expr(*condition, counted);
        continue;
      }
      views::for_each_expr(select, [&](const ir::ExprPtr& expr) { on_expr(*expr, select.from); });
      for (const ir::ExprPtr& output : select.outputs) {
        if (!select.grouped || !ir::is_aggregate(output->op) || views::is_running(output->op)) continue;
        add(fmt::format("{} reads {} again.", name_of_aggregate(output->op),
                        select.group_by.empty() ? "its whole column" : "each changed group"));
      }
    }
  }

  void on_expr(const ir::Expr& expr, const ir::Query& around) {
    ir::walk(expr, [&](const ir::Expr& node) {
      if (node.match && !node.match->corpus.empty()) add("tfidf keeps the weights that it first had.");
      if (!node.query || !ir::free_variables(node).empty()) return;
      if (node.query->atoms.size() > 1) return add("An aggregate over a join with no equality is computed afresh.");
      if (!around.atoms.empty()) add("When a result over a whole table changes, the rows that use it are all checked.");
    });
  }

  const MaintainedProgram& maintained_;
  std::string text_;
};

}  // namespace

std::string maintenance_of(const ir::Rule& rule, const ir::Program& program, bool reads_clock) {
  const MaintainedProgram maintained = for_maintenance({.relations = program.relations, .rules = {rule}});
  const std::string_view method =
      reads_clock ? "afresh whenever the clock has moved, and else from the changed rows." : "from the changed rows.";
  return std::string(method) + Remarks(maintained).of(maintained.program.rules.front());
}

}  // namespace limno
