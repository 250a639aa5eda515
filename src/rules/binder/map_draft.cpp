#include "rules/binder/map_draft.h"

#include <fmt/format.h>

#include <algorithm>

#include "rules/binder/expression.h"

namespace limno::binder {
namespace {

using ir::Op;
using syntax::Node;

void add_conjuncts(std::span<const syntax::Expr> conditions, std::vector<const syntax::Expr*>& conjuncts) {
  for (const syntax::Expr& condition : conditions) {
    if (condition.node == Node::operation && condition.op == Op::all) {
      add_conjuncts(condition.args, conjuncts);
    } else {
      conjuncts.push_back(&condition);
    }
  }
}

std::vector<const syntax::Expr*> conjuncts_of(const syntax::Query& query) {
  std::vector<const syntax::Expr*> conjuncts;
  add_conjuncts(query.conditions, conjuncts);
  return conjuncts;
}

bool is_equality(const syntax::Expr& expr) { return expr.node == Node::operation && expr.op == Op::equal; }

class Drafter {
 public:
  Drafter(MapDraft& draft, const Catalog& catalog, const Targets& targets)
      : draft_(draft), targets_(targets), scope_(catalog, draft.mistakes), binder_(scope_, {}) {}

  void run() {
    const syntax::Map& map = *draft_.written;
    bind_left(map.left);
    for (const syntax::Atom& atom : map.right.atoms) add_fact(atom);
    Classes equal_cells(cells_.size());
    for (const syntax::Expr* condition : conjuncts_of(map.right)) {
      const auto sides = sides_of(*condition);
      if (!sides) {
        draft_.complete = false;
      } else if (map.right.atoms.empty()) {
        add_equation(*sides);
      } else {
        add_assignment(*sides, equal_cells);
      }
    }
    fill(equal_cells);
  }

 private:
  using Equality = MapDraft::Equality;

  void refuse(const SourceRange& where, std::string message, std::string hint) {
    scope_.record({.code = "bad-map", .where = where, .message = std::move(message), .hint = std::move(hint)});
    draft_.complete = false;
  }

  bool is_fact_column(const syntax::Expr& expr) const {
    const auto variable = expr.node == Node::column ? scope_.find(expr.name.text) : std::nullopt;
    return variable && draft_.first_positions.contains(variable->id);
  }

  std::optional<Equality> bind_sides(const syntax::Expr& equality) {
    Equality sides{binder_.value(equality.args[0]), binder_.value(equality.args[1]), equality.where};
    if (!sides.left.expr || !sides.right.expr) return std::nullopt;
    scope_.check_date_order_of_value(sides.left.expr);
    scope_.check_date_order_of_value(sides.right.expr);
    return sides;
  }

  Equality fact_column_first(Equality sides) const {
    if (!draft_.position_of(sides.left)) std::swap(sides.left, sides.right);
    return sides;
  }

  void bind_left(const syntax::Query& left) {
    for (const syntax::Atom& atom : left.atoms) {
      const Variable variable = scope_.declare(atom);
      draft_.left.atoms.push_back(variable.atom());
      if (const auto target = targets_.find(atom.relation.text)) {
        draft_.first_positions[variable.id] = targets_.position(*target, 0);
      }
    }
    for (const syntax::Expr* condition : conjuncts_of(left)) {
      if (!is_equality(*condition) ||
          std::ranges::none_of(condition->args, [&](const syntax::Expr& side) { return is_fact_column(side); })) {
        binder_.add_condition(*condition, draft_.left.conditions);
      } else if (const auto sides = bind_sides(*condition)) {
        draft_.joins.push_back(fact_column_first(*sides));
      }
    }
    for (const ir::ExprPtr& condition : draft_.left.conditions) scope_.check_date_order(*condition);
  }

  void add_fact(const syntax::Atom& atom) {
    const Variable variable = scope_.declare(atom);
    const std::string& name = atom.relation.text;
    const auto target = targets_.find(name);
    if (!target) {
      if (variable.table != nullptr) {
        refuse(atom.relation.where, fmt::format("a map makes rows only in a target, and '{}' is not one", name),
               fmt::format("to read {0}, move it before '->'; to fill it, declare it with `target {0}`", name));
      }
      draft_.complete = false;
      all_are_targets_ = false;
      return;
    }
    first_cells_[variable.id] = static_cast<std::uint32_t>(cells_.size());
    for (ColumnId column = 0; column < targets_[*target].columns.size(); ++column) {
      cells_.push_back({.fact = draft_.facts.size(), .position = targets_.position(*target, column)});
    }
    draft_.facts.push_back(*target);
  }

  std::optional<Equality> sides_of(const syntax::Expr& condition) {
    if (is_equality(condition)) return bind_sides(condition);
    refuse(condition.where, "only tables and equalities may follow the '->' of a map",
           condition.op == Op::is_null ? "to set a column to null, write = null"
                                       : "a filter goes before '->', and a test of the data goes in a rule");
    return std::nullopt;
  }

  void add_equation(const Equality& sides) {
    const Equality equation = fact_column_first(sides);
    if (draft_.position_of(equation.left)) return draft_.equations.push_back(equation);
    refuse(sides.where, "neither side of this equality is a column of a target",
           "a map fills or equates the columns of targets; to test the data, write a rule");
  }

  std::optional<std::uint32_t> new_cell(const Operand& side) const {
    const auto first = side.field != nullptr ? first_cells_.find(side.expr->var) : first_cells_.end();
    return first != first_cells_.end() ? std::optional(first->second + side.expr->column) : std::nullopt;
  }

  bool computes_on_new_cell(const Operand& side) const {
    const auto is_new = [&](ir::VarId var) { return first_cells_.contains(var); };
    return !new_cell(side) && std::ranges::any_of(ir::free_variables(*side.expr), is_new);
  }

  void add_assignment(const Equality& sides, Classes& equal_cells) {
    for (const Operand* side : {&sides.left, &sides.right}) {
      if (!computes_on_new_cell(*side)) continue;
      return refuse(side->where, "this computes on a row that the map itself makes",
                    "compute the value from the tables before '->'");
    }
    const auto left = new_cell(sides.left), right = new_cell(sides.right);
    if (left && right) {
      equal_cells.unite(*left, *right);
    } else if (left) {
      values_.emplace_back(*left, sides.right);
    } else if (right) {
      values_.emplace_back(*right, sides.left);
    } else if (all_are_targets_) {
      refuse(sides.where, "this equality sets no column of the rows that the map makes",
             "as a filter it goes before '->'; to equate the two, give it a map of its own with no table after '->'");
    }
  }

  void fill(Classes& equal_cells) {
    std::vector<std::size_t> fillings(cells_.size());  // of each class
    for (std::uint32_t cell = 0; cell < cells_.size(); ++cell) {
      if (equal_cells.of(cell) == cell) {
        fillings[cell] = draft_.fillings.size();
        draft_.fillings.emplace_back();
      }
      draft_.fillings[fillings[equal_cells.of(cell)]].cells.push_back(cells_[cell]);
    }
    for (const auto& [cell, value] : values_) {
      std::optional<Operand>& earlier = draft_.fillings[fillings[equal_cells.of(cell)]].value;
      if (!earlier) {
        earlier = value;
      } else if (ir::fingerprint(*earlier->expr) != ir::fingerprint(*value.expr)) {
        refuse(
            value.where,
            fmt::format("{} is already set to {}", targets_.columns()[cells_[cell].position].name, excerpt(*earlier)),
            "set it once; to use only the rows where the two agree, say so before '->'");
      }
    }
  }

  MapDraft& draft_;
  const Targets& targets_;
  Scope scope_;
  ExpressionBinder binder_;
  std::vector<MapDraft::Cell> cells_;               // of the new facts
  std::map<ir::VarId, std::uint32_t> first_cells_;  // of each variable of the right side
  std::vector<std::pair<std::uint32_t, Operand>> values_;
  bool all_are_targets_ = true;
};

}  // namespace

std::optional<Position> MapDraft::position_of(const ir::Expr& cell) const {
  const auto first = ir::reads_cell(cell.op) ? first_positions.find(cell.var) : first_positions.end();
  return first != first_positions.end() ? std::optional(first->second + cell.column) : std::nullopt;
}

std::optional<Position> MapDraft::position_of(const Operand& value) const {
  return value.field != nullptr ? position_of(*value.expr) : std::nullopt;
}

MapDraft draft_map(const syntax::Map& map, const Catalog& catalog, const Targets& targets) {
  MapDraft draft{.written = &map};
  Drafter(draft, catalog, targets).run();
  return draft;
}

}  // namespace limno::binder
