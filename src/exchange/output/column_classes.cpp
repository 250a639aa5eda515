#include "exchange/output/column_classes.h"

#include <fmt/format.h>

#include <map>

#include "exchange/maps.h"

namespace limno::warehouse {
namespace {

// Union-find over names.
class Alike {
 public:
  std::size_t root(const std::string& name) {
    const auto [entry, is_new] = numbers_.emplace(name, parents_.size());
    if (is_new) parents_.push_back(entry->second);
    std::size_t node = entry->second;
    while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
    return node;
  }
  // An empty name is like no other.
  void unite(const std::string& one, const std::string& other) {
    if (one.empty() || other.empty()) return;
    const std::size_t first = root(one), second = root(other);
    parents_[second] = first;
  }

 private:
  std::map<std::string, std::size_t> numbers_;
  std::vector<std::size_t> parents_;
};

std::string column_name(ir::RelationId relation, ColumnId column) { return fmt::format("{}.{}", relation, column); }

std::string value_name(const ir::Mapping& mapping, const ir::Map& map, const ir::Expr* value, bool through_sources) {
  if (value->op == ir::Op::column && target_of(mapping, map, value->var)) {
    return column_name(*relation_of(map, value->var), value->column);
  }
  if (!through_sources || ir::free_variables(*value).empty()) return {};
  while (value->op == ir::Op::cast) value = value->args.front().get();
  if (ir::reads_cell(value->op)) return column_name(*relation_of(map, value->var), value->column);
  return ir::fingerprint(*value, [&](ir::VarId variable) {
    const auto relation = relation_of(map, variable);
    return relation ? fmt::format("r{}", *relation) : fmt::format("v{}", variable);
  });
}

}  // namespace

ColumnClasses::ColumnClasses(const ir::Mapping& mapping, Through through) {
  Alike alike;
  for (const ir::Map& map : mapping.maps) {
    const auto name = [&](const ir::ExprPtr& value) {
      return value_name(mapping, map, value.get(), through == Through::sources);
    };
    for (const ir::ExprPtr& condition : map.left.conditions) {
      if (condition->op == ir::Op::equal) alike.unite(name(condition->args[0]), name(condition->args[1]));
    }
    for (const ir::Equation& equation : map.equations) alike.unite(name(equation.left), name(equation.right));
    for (const ir::FactPattern& fact : map.facts) {
      for (ColumnId column = 0; column < fact.slots.size(); ++column) {
        const ir::Slot& slot = fact.slots[column];
        alike.unite(column_name(mapping.targets[fact.target].relation, column),
                    slot.value ? name(slot.value) : fmt::format("?{}.{}", &map - mapping.maps.data(), slot.unknown));
      }
    }
  }
  for (const ir::Target& target : mapping.targets) {
    std::vector<std::size_t>& classes = classes_.emplace_back();
    for (ColumnId column = 0; column < target.columns.size(); ++column) {
      classes.push_back(alike.root(column_name(target.relation, column)));
    }
  }
}

}  // namespace limno::warehouse
