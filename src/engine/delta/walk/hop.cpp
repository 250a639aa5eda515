#include "engine/delta/walk/hop.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/expression/row_number.h"

namespace limno::probing {
namespace {

using ir::Op;

// Its place among the operands, where it is added if it is new.
std::size_t operand_place(ir::Exprs& operands, const ir::ExprPtr& operand) {
  const std::string wanted = ir::fingerprint(*operand);
  for (std::size_t place = 0; place < operands.size(); ++place) {
    if (ir::fingerprint(*operands[place]) == wanted) return place;
  }
  operands.push_back(operand);
  return operands.size() - 1;
}

// With `to` on the left, in an order that does not depend on how the rule is written: equalities, orders, differences.
std::vector<Tie> ties_between(ir::VarId from, ir::VarId to, std::span<const Tie> ties) {
  std::map<std::string, Tie> sorted;
  for (const Tie& given : ties) {
    const Tie tie = given.left_var == to ? given : given.mirrored();
    if (tie.left_var != to || tie.right_var != from) continue;
    const int kind = tie.op == Op::equal || tie.op == Op::same_value ? 0 : (ir::is_order(tie.op) ? 1 : 2);
    sorted.emplace(fmt::format("{} {} {} {}", kind, ir::fingerprint(*tie.left), static_cast<int>(tie.op),
                               ir::fingerprint(*tie.right)),
                   tie);
  }
  std::vector<Tie> list;
  for (const auto& [order, tie] : sorted) list.push_back(tie);
  return list;
}

}  // namespace

std::size_t Hop::strength() const {
  if (way != Way::by_index) return way == Way::same_rows ? SIZE_MAX : 0;
  return 100 * keys.size() + (only_differs() ? 1 : 2 * limits.size());
}

std::string Hop::fingerprint() const {
  std::string text = fmt::format("{} {} {}", static_cast<int>(way), relation, spec.name());
  for (std::size_t i = 0; i < keys.size(); ++i) text += (null_is_key[i] ? "~" : "=") + ir::fingerprint(*keys[i]);
  for (std::size_t i = 0; i < limits.size(); ++i) {
    text += fmt::format(" {} {} {} {}", limits[i].operand, static_cast<int>(limits[i].op), limits[i].loose,
                        ir::fingerprint(*values[i]));
  }
  return text;
}

Hop hop_between(ir::VarId from, const ir::Atom& to, std::span<const Tie> ties) {
  Hop hop{.relation = to.relation, .spec = {.relation = to.relation}};
  for (const Tie& tie : ties_between(from, to.var, ties)) {
    if (tie.left->op == Op::row && !is_row_number(*tie.left))
      return {.way = Hop::Way::same_rows, .relation = to.relation};
    if (tie.op == Op::equal || tie.op == Op::same_value) {
      hop.spec.keys.push_back(tie.left);
      hop.keys.push_back(tie.right);
      hop.null_is_key.push_back(tie.op == Op::same_value);
      continue;
    }
    // A difference rules out few rows, unless it is all that tells apart those with one key.
    if (!ir::is_order(tie.op) && (hop.keys.empty() || !hop.limits.empty())) continue;
    const std::size_t operand = operand_place(hop.spec.ordered, tie.left);
    if (operand == most_limited_operands) {
      hop.spec.ordered.pop_back();
      continue;
    }
    hop.limits.push_back({operand, tie.op, tie.loose});
    hop.values.push_back(tie.right);
  }
  if (!hop.keys.empty() || !hop.limits.empty()) hop.way = Hop::Way::by_index;
  return hop;
}

void share_indexes(std::span<Hop* const> hops) {
  std::map<std::pair<ir::RelationId, std::string>, std::vector<Hop*>> by_keys;
  for (Hop* hop : hops) {
    if (hop->only_differs()) by_keys[{hop->relation, IndexSpec{.keys = hop->spec.keys}.name()}].push_back(hop);
  }
  for (const auto& [keys, alike] : by_keys) {
    ir::Exprs operands;
    for (Hop* hop : alike) hop->limits.front().operand = operand_place(operands, hop->spec.ordered.front());
    for (Hop* hop : alike) hop->spec.ordered = operands;
  }
}

}  // namespace limno::probing
