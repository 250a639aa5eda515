#include "rules/sparql/lower_store.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <set>

namespace limno::sparql {
namespace {

using ir::Op;

// Planning takes time cubic in the atoms of a query, so a longer join is done in parts.
constexpr std::size_t most_atoms = 24;

// The relation of each atom in a relation's selects and their subqueries.
std::map<ir::VarId, ir::RelationId> atoms_of(ir::Relation& relation) {
  std::map<ir::VarId, ir::RelationId> atoms;
  const auto add = [&](const ir::Query& query) {
    for (const ir::Atom& atom : query.atoms) atoms[atom.var] = atom.relation;
  };
  for (ir::Select& select : relation.selects) {
    add(select.from);
    for_each_expr(select, [&](const ir::ExprPtr& expr) {
      ir::walk(*expr, [&](const ir::Expr& node) {
        if (node.query) add(*node.query);
      });
    });
  }
  return atoms;
}

std::vector<ir::RelationId> whole_inputs(const ir::Derivation& derivation) {
  if (const auto* slice = std::get_if<ir::Slice>(&derivation.step)) return {slice->input};
  const auto* closure = std::get_if<ir::Closure>(&derivation.step);
  if (closure == nullptr) return {};
  return {closure->edges, closure->starts.value_or(closure->edges), closure->ends.value_or(closure->edges)};
}

void keep_columns(ir::Relation& relation, const std::set<ColumnId>& kept) {
  for (ir::Select& select : relation.selects) {
    ir::Exprs outputs;
    for (const ColumnId column : kept) outputs.push_back(select.outputs[column]);
    select.outputs = std::move(outputs);
  }
  relation.schema.resize(kept.size());
}

}  // namespace

void for_each_expr(ir::Select& select, const std::function<void(ir::ExprPtr&)>& visit) {
  for (ir::Exprs* exprs : {&select.from.conditions, &select.group_by, &select.outputs}) {
    for (ir::ExprPtr& expr : *exprs) visit(expr);
  }
}

ir::ExprPtr cell(ir::VarId atom, std::size_t column) {
  return ir::column(atom, static_cast<ColumnId>(column), {Kind::text});
}

std::vector<ColumnId> column_range(std::size_t begin, std::size_t end) {
  std::vector<ColumnId> columns(end - begin);
  std::iota(columns.begin(), columns.end(), static_cast<ColumnId>(begin));
  return columns;
}

ir::VarId Store::add_atom(ir::Query& query, ir::RelationId relation) {
  query.atoms.push_back({atoms_, relation, "t" + std::to_string(atoms_)});
  return atoms_++;
}

ir::RelationId Store::add(std::vector<ir::Select> selects) {
  Schema schema(selects.front().outputs.size(), {.type = {Kind::text}});
  program_.relations.push_back({.schema = std::move(schema), .selects = std::move(selects)});
  return static_cast<ir::RelationId>(program_.relations.size() - 1);
}

ir::RelationId Store::add(ir::Derivation derivation, std::size_t columns) {
  program_.relations.push_back({.schema = Schema(columns, {.type = {Kind::text}}),
                                .derivation = std::make_shared<const ir::Derivation>(std::move(derivation))});
  return static_cast<ir::RelationId>(program_.relations.size() - 1);
}

// Makes the selects read a relation of the outer cells' values in place of those cells, and returns the cells.
ir::Exprs Store::add_parameters(std::vector<ir::Select>& selects, const Scope& scope) {
  std::set<ir::VarId> outer;
  for (const ir::Atom& atom : scope.outer.atoms) outer.insert(atom.var);
  if (outer.empty()) return {};
  const auto is_outer = [&](const ir::Expr& node) { return node.op == Op::column && outer.contains(node.var); };

  ir::Exprs parameters;
  std::map<std::pair<ir::VarId, ColumnId>, std::size_t> places;
  for (ir::Select& select : selects) {
    for_each_expr(select, [&](const ir::ExprPtr& expr) {
      ir::walk(*expr, [&](const ir::Expr& node) {
        if (is_outer(node) && places.try_emplace({node.var, node.column}, parameters.size()).second)
          parameters.push_back(cell(node.var, node.column));
      });
    });
  }
  if (parameters.empty()) return {};

  const ir::RelationId values = values_of(parameters, scope.outer);
  for (ir::Select& select : selects) {
    const ir::VarId atom = add_atom(select.from, values);
    for_each_expr(select, [&](ir::ExprPtr& expr) {
      expr = ir::rewrite(expr, [&](const ir::ExprPtr& node) {
        return is_outer(*node) ? cell(atom, places.at({node->var, node->column})) : nullptr;
      });
    });
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      select.outputs.push_back(cell(atom, i));
      if (select.grouped) select.group_by.push_back(cell(atom, i));
    }
  }
  return parameters;
}

Stored Store::store(const Solutions& solutions, const std::vector<std::string>& variables, const Scope& scope) {
  Stored stored;
  for (const std::string& name : variables) {
    stored.variables.push_back(
        {name, std::ranges::all_of(solutions, [&](const Block& block) { return block.is_certain(name); })});
  }
  std::vector<ir::Select> selects;
  for (const Block& block : solutions) {
    ir::Select& select = selects.emplace_back(ir::Select{.from = block.from});
    for (const std::string& name : variables) {
      const auto found = block.bindings.find(name);
      select.outputs.push_back(found == block.bindings.end() ? ir::literal(Value::null({Kind::text}))
                                                             : found->second.term);
    }
  }
  stored.parameters = add_parameters(selects, scope);
  stored.relation = add(std::move(selects));
  return stored;
}

Stored Store::store_groups(const Block& block, const ir::Exprs& keys, const Bindings& outputs, const Scope& scope) {
  Stored stored;
  std::vector<ir::Select> selects = {{.from = block.from, .grouped = true, .group_by = keys}};
  for (const auto& [name, bound] : outputs) {
    stored.variables.push_back({name, bound.certain});
    selects.front().outputs.push_back(bound.term);
  }
  stored.parameters = add_parameters(selects, scope);
  stored.relation = add(std::move(selects));
  return stored;
}

Stored Store::distinct(Stored stored) {
  std::vector<ir::Select>& selects = program_.relations[stored.relation].selects;
  for (ir::Select& select : selects) select.distinct = true;
  if (selects.size() == 1) return stored;
  ir::Select whole{.distinct = true};
  const ir::VarId atom = add_atom(whole.from, stored.relation);
  for (std::size_t i = 0; i < stored.variables.size() + stored.parameters.size(); ++i)
    whole.outputs.push_back(cell(atom, i));
  stored.relation = add({std::move(whole)});
  return stored;
}

ir::RelationId Store::untraced(ir::RelationId relation) {
  const std::size_t columns = program_.relations[relation].schema.size();
  return add({ir::Slice{.input = relation, .kept = column_range(0, columns), .traced = false}}, columns);
}

// Atoms that have nothing to do with the terms would only multiply the work, and subqueries would be run twice.
ir::RelationId Store::values_of(const ir::Exprs& terms, const ir::Query& query) {
  std::vector<ir::VarId> atoms = ir::free_variables(*ir::condition(Op::all, terms));
  const Ties ties = atoms.size() > 1 ? Ties::all : Ties::equalities;
  atoms = tied_atoms(query, std::move(atoms), ties);

  ir::Select select{.outputs = terms, .distinct = true};
  std::ranges::copy_if(query.atoms, std::back_inserter(select.from.atoms),
                       [&](const ir::Atom& atom) { return std::ranges::binary_search(atoms, atom.var); });
  std::ranges::copy_if(query.conditions, std::back_inserter(select.from.conditions), [&](const ir::ExprPtr& test) {
    return !ir::is_deferred(*test) && std::ranges::includes(atoms, ir::free_variables(*test));
  });
  return untraced(add({std::move(select)}));
}

Block Store::read(const Stored& stored) {
  Block block;
  const ir::VarId atom = add_atom(block.from, stored.relation);
  std::size_t column = 0;
  for (const Stored::Variable& variable : stored.variables)
    block.bindings[variable.name] = {cell(atom, column++), variable.certain};
  for (const ir::ExprPtr& parameter : stored.parameters)
    block.require(ir::condition(Op::same_value, {cell(atom, column++), parameter}));
  return block;
}

Block Store::stored(const Solutions& solutions, const Scope& scope) {
  std::set<std::string> variables;
  for (const Block& block : solutions) {
    for (const auto& binding : block.bindings) variables.insert(binding.first);
  }
  return read(store(solutions, {variables.begin(), variables.end()}, scope));
}

Block Store::single(Solutions solutions, const Scope& scope) {
  return solutions.size() == 1 ? std::move(solutions.front()) : stored(solutions, scope);
}

Solutions Store::join(Block left, Solutions right, const Scope& scope) {
  if (left.from.atoms.empty() && left.from.conditions.empty() && left.bindings.empty()) return right;
  // Stored on its own, a branch that reads nothing around it would be repeated for all the outer values.
  const auto fits = [&](const Block& block) { return left.from.atoms.size() + block.from.atoms.size() <= most_atoms; };
  if (right.size() > 1 && !scope.outer.atoms.empty() && !left.has_subquery() && std::ranges::all_of(right, fits)) {
    for (Block& block : right) block.join(left);
    return right;
  }
  Block other = single(std::move(right), scope);
  while (!fits(other)) {
    Block& larger = left.from.atoms.size() >= other.from.atoms.size() ? left : other;
    larger = stored({larger}, scope);
  }
  left.join(other);
  return {std::move(left)};
}

std::string Store::hidden_variable() { return "_:#" + std::to_string(hidden_++); }

void drop_unread_columns(ir::Program& program, ir::RelationId first) {
  const auto end = static_cast<ir::RelationId>(program.relations.size());
  std::vector<std::set<ColumnId>> read(end);
  const auto read_all = [&](ir::RelationId id) {
    for (const ColumnId column : column_range(0, program.relations[id].schema.size())) read[id].insert(column);
  };
  read_all(end - 1);
  for (ir::RelationId id = end; id-- > first;) {
    ir::Relation& relation = program.relations[id];
    if (relation.derivation || relation.selects.front().distinct) read_all(id);
    if (relation.derivation) std::ranges::for_each(whole_inputs(*relation.derivation), read_all);
    keep_columns(relation, read[id]);
    const auto atoms = atoms_of(relation);
    for (ir::Select& select : relation.selects) {
      for_each_expr(select, [&](const ir::ExprPtr& expr) {
        ir::walk(*expr, [&](const ir::Expr& node) {
          if (node.op == Op::column) read[atoms.at(node.var)].insert(node.column);
        });
      });
    }
  }

  for (ir::RelationId id = first; id < end; ++id) {
    const auto atoms = atoms_of(program.relations[id]);
    const auto renumber = [&](const ir::ExprPtr& node) -> ir::ExprPtr {
      if (node->op != Op::column || atoms.at(node->var) < first) return nullptr;
      const std::set<ColumnId>& kept = read[atoms.at(node->var)];
      return cell(node->var, static_cast<std::size_t>(std::distance(kept.begin(), kept.find(node->column))));
    };
    for (ir::Select& select : program.relations[id].selects)
      for_each_expr(select, [&](ir::ExprPtr& expr) { expr = ir::rewrite(expr, renumber); });
  }
}

}  // namespace limno::sparql
