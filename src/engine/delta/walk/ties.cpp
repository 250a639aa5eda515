#include "engine/delta/walk/ties.h"

#include <algorithm>

#include "engine/expression/row_number.h"
#include "engine/plan/bands.h"
#include "engine/plan/normal_form.h"

namespace limno::probing {
namespace {

using ir::ExprPtr;
using ir::Op;
using Cases = std::vector<Facts>;

// Past this, a further `or` is passed over, which only widens the neighbourhood.
constexpr std::size_t most_cases = 64;

// Whether it has the same value for a row in any table that holds that row, and is cheap.
bool is_portable(const ir::Expr& expr) {
  if (expr.query || expr.match || (expr.op == Op::row && !is_row_number(expr))) return false;
  return std::ranges::all_of(expr.args, [](const ExprPtr& arg) { return is_portable(*arg); });
}

ExprPtr over_zero(const ExprPtr& expr) {
  return rename_variables(expr, [](ir::VarId /*var*/) { return ir::VarId{0}; });
}

Cases both(const Cases& left, const Cases& right) {
  if (left.size() * right.size() > most_cases) return left;
  Cases product;
  for (const Facts& first : left) {
    for (const Facts& second : right) {
      Facts& facts = product.emplace_back(first);
      facts.ties.insert(facts.ties.end(), second.ties.begin(), second.ties.end());
      facts.filters.insert(facts.filters.end(), second.filters.begin(), second.filters.end());
    }
  }
  return product;
}

class CaseFinder {
 public:
  CaseFinder(std::span<const ir::Atom> atoms, const ir::Program& program) : atoms_(atoms), program_(program) {}

  Cases of_all(const ir::Exprs& conditions, bool loose) {
    Cases cases(1);
    for (const ExprPtr& condition : conditions) cases = both(cases, of(condition, loose));
    return cases;
  }

 private:
  Cases of(const ExprPtr& condition, bool loose) {
    if (condition->op == Op::all) return of_all(condition->args, loose);
    const std::vector<ir::VarId> vars = ir::free_variables(*condition);
    if (vars.size() == 1 && is_portable(*condition)) return {{.filters = {{vars[0], over_zero(condition)}}}};
    if (condition->op == Op::any) return of_any(condition->args, loose);
    if (vars.size() != 2 || !ir::is_comparison(condition->op)) return Cases(1);

    const ExprPtr &left = condition->args[0], &right = condition->args[1];
    const std::vector<ir::VarId> left_vars = ir::free_variables(*left), right_vars = ir::free_variables(*right);
    const bool of_rows = left->op == Op::row && right->op == Op::row;
    if (of_rows ? condition->op != Op::equal : !is_portable(*condition)) return Cases(1);
    if (left_vars.size() == 1 && right_vars.size() == 1) {
      if (of_rows && !is_portable(*condition) && relation_of(left->var) != relation_of(right->var)) return Cases(1);
      return {{.ties = {{condition->op, left_vars[0], right_vars[0], over_zero(left), over_zero(right), loose}}}};
    }
    return loose ? Cases(1) : of_band(condition);
  }

  Cases of_any(const ir::Exprs& conditions, bool loose) {
    Cases cases;
    for (const ExprPtr& condition : conditions) {
      for (Facts& facts : of(condition, loose)) {
        if ((facts.ties.empty() && facts.filters.empty()) || cases.size() == most_cases) return Cases(1);
        cases.push_back(std::move(facts));
      }
    }
    return cases.empty() ? Cases(1) : cases;
  }

  // Such as `abs(a.x - b.x) <= 5`. An equality is taken as two orders, since only those can be loose.
  Cases of_band(const ExprPtr& condition) {
    if (inputs_.empty()) make_inputs();
    const auto separated = [&](Op op) { return separate_inputs(ir::condition(op, condition->args), inputs_); };
    if (ir::is_order(condition->op)) return of(separated(condition->op), true);
    if (condition->op != Op::equal || !is_exact(condition->args[0]->type.kind)) return Cases(1);
    return of_all({separated(Op::less_equal), separated(Op::greater_equal)}, true);
  }

  // With no rows, so that what is indexed does not depend on the data.
  void make_inputs() {
    const ColumnPtr nothing = share(Column{.reread = share(Column{})});
    for (const ir::Atom& atom : atoms_) {
      Table table{.columns = std::vector<ColumnPtr>(program_.relations[atom.relation].schema.size(), nothing)};
      inputs_.push_back(Tuples::all_rows(atom.var, std::make_shared<const Table>(std::move(table))));
    }
  }

  ir::RelationId relation_of(ir::VarId var) const { return std::ranges::find(atoms_, var, &ir::Atom::var)->relation; }

  std::span<const ir::Atom> atoms_;
  const ir::Program& program_;
  Inputs inputs_;
};

}  // namespace

std::vector<Facts> cases_of(const ir::Exprs& conditions, std::span<const ir::Atom> atoms, const ir::Program& program) {
  return CaseFinder(atoms, program).of_all(normal_form(conditions), false);
}

}  // namespace limno::probing
