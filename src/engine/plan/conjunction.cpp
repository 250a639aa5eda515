#include "engine/plan/conjunction.h"

#include <algorithm>
#include <map>

namespace limno {
namespace {

// Expressions that the conditions make equal.
class EqualSets {
 public:
  void unite(JoinAttribute::Member a, ir::Op op, JoinAttribute::Member b) {
    const std::size_t from = set_of(std::move(a)), to = set_of(std::move(b));
    if (op == ir::Op::equal) never_null_.push_back(from);
    std::ranges::replace(sets_, std::max(from, to), std::min(from, to));
  }

  // A set's second expression over one input becomes a filter on that input.
  void add_to(Conjunction& conjunction) const {
    std::map<std::size_t, JoinAttribute> attributes;
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const JoinAttribute::Member& member = members_[i];
      const ir::Op op = attributes[sets_[i]].op = op_of(sets_[i]);
      std::vector<JoinAttribute::Member>& known = attributes[sets_[i]].members;
      const auto twin = std::ranges::find(known, member.input, &JoinAttribute::Member::input);
      if (twin == known.end()) {
        known.push_back(member);
      } else {
        conjunction.filters[member.input].push_back(ir::condition(op, {twin->value, member.value}));
      }
    }
    for (auto& [set, attribute] : attributes) conjunction.attributes.push_back(std::move(attribute));
  }

 private:
  // One `=` anywhere in a set rules out null for all of it.
  ir::Op op_of(std::size_t set) const {
    const bool has_value = std::ranges::any_of(never_null_, [&](std::size_t member) { return sets_[member] == set; });
    return has_value ? ir::Op::equal : ir::Op::same_value;
  }

  std::size_t set_of(JoinAttribute::Member member) {
    const auto [place, is_new] = places_.try_emplace(ir::fingerprint(*member.value), members_.size());
    if (is_new) {
      sets_.push_back(members_.size());
      members_.push_back(std::move(member));
    }
    return sets_[place->second];
  }

  std::vector<JoinAttribute::Member> members_;
  std::vector<std::size_t> sets_;        // by member: the first member of its set
  std::vector<std::size_t> never_null_;  // members
  std::map<std::string, std::size_t> places_;
};

// A column can equal only what lies in the other columns' range. Where that is a small part of its own, a filter
// drops the rest sooner than a join would.
void narrow_to_common_range(const JoinAttribute& attribute, const Inputs& inputs, std::vector<ir::Exprs>& filters) {
  const auto column_of = [&](const JoinAttribute::Member& member) -> const Column* {
    const ir::Expr& cell = *member.value;
    if (cell.op != ir::Op::column || !is_exact(cell.type.kind)) return nullptr;
    const Column& column = *table_of(cell.var, inputs).columns[cell.column];
    return column.ints.wide() ? nullptr : &column;
  };
  for (const JoinAttribute::Member& member : attribute.members) {
    const Column* own = column_of(member);
    if (own == nullptr) continue;
    Int128 min = own->ints.min(), max = own->ints.max();
    for (const JoinAttribute::Member& neighbour : attribute.members) {
      const Column* other = column_of(neighbour);
      if (other == nullptr || other->type != own->type || other->misfits > 0) continue;
      min = std::max(min, other->ints.min());
      max = std::min(max, other->ints.max());
    }
    if (4 * (max - min) >= own->ints.max() - own->ints.min()) continue;
    for (const auto& [op, bound] : {std::pair(ir::Op::greater_equal, min), std::pair(ir::Op::less_equal, max)}) {
      filters[member.input].push_back(ir::condition(op, {member.value, ir::literal(Value::exact(own->type, bound))}));
    }
  }
}

}  // namespace

Conjunction sort_conditions(const ir::Exprs& conditions, const Inputs& inputs, const Tuning& tuning) {
  Conjunction conjunction{.filters = std::vector<ir::Exprs>(inputs.size())};
  EqualSets equal;
  for (const ir::ExprPtr& condition : conditions) {
    const std::vector<std::size_t> read = inputs_read(*condition, inputs);
    if (read.size() <= 1) {
      (read.empty() ? conjunction.constant : conjunction.filters[read[0]]).push_back(condition);
      continue;
    }
    if ((condition->op == ir::Op::equal || condition->op == ir::Op::same_value) && tuning.kernels) {
      const auto left = inputs_read(*condition->args[0], inputs), right = inputs_read(*condition->args[1], inputs);
      if (left.size() == 1 && right.size() == 1) {
        equal.unite({left[0], condition->args[0]}, condition->op, {right[0], condition->args[1]});
        continue;
      }
    }
    conjunction.others.push_back(condition);
  }
  equal.add_to(conjunction);
  for (const JoinAttribute& attribute : conjunction.attributes) {
    if (attribute.op == ir::Op::equal) narrow_to_common_range(attribute, inputs, conjunction.filters);
  }
  return conjunction;
}

}  // namespace limno
