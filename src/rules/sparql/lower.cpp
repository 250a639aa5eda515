#include "rules/sparql/lower.h"

#include <algorithm>
#include <chrono>

#include "rules/sparql/lower_query.h"

namespace limno::sparql {
namespace {

Value current_time() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return Value::exact({Kind::timestamp}, std::chrono::duration_cast<std::chrono::seconds>(since_epoch).count());
}

void add_aggregates(const Expr& expr, std::vector<const Expr*>& aggregates) {
  if (expr.kind == Expr::Kind::aggregate) return aggregates.push_back(&expr);
  for (const Expr& arg : expr.args) add_aggregates(arg, aggregates);
}

std::vector<const Expr*> aggregates_of(const Select& select) {
  std::vector<const Expr*> aggregates;
  for (const Select::Output& output : select.outputs) {
    if (output.value) add_aggregates(*output.value, aggregates);
  }
  for (const Expr& condition : select.having) add_aggregates(condition, aggregates);
  for (const Select::OrderKey& key : select.order_by) add_aggregates(key.value, aggregates);
  return aggregates;
}

std::vector<std::string> selected_variables(const Select& select) {
  std::vector<std::string> names;
  for (const Select::Output& output : select.outputs) names.push_back(output.variable.text);
  return names;
}

bool is_sliced(const Select& select) { return !select.order_by.empty() || select.offset > 0 || select.limit; }
bool drops_repeats(const Select& select) { return select.distinct || select.reduced; }

}  // namespace

QueryLowering::QueryLowering(const Query& query, ir::RelationId graph, const GraphFacts& facts, ir::Program& program,
                             Value now)
    : query_(query), store_(program), triples_(store_, graph, facts), now_(std::move(now)) {}

Stored QueryLowering::result() { return modified(query_.select, unordered(query_.select, {}), {}); }

Solutions QueryLowering::subquery(const Select& select, const Scope& scope) {
  // Only the variables that it selects are those of the query around it.
  Scope inner{.outer = scope.outer, .graph = scope.graph};
  for (const Select::Output& output : select.outputs) {
    const auto fixed = scope.fixed.find(output.variable.text);
    if (fixed != scope.fixed.end() && !output.value) inner.fixed.insert(*fixed);
  }
  Solutions solutions = unordered(select, inner);
  if (is_sliced(select) || drops_repeats(select))
    solutions = {store_.read(modified(select, std::move(solutions), inner))};
  const std::vector<std::string> selected = selected_variables(select);
  for (Block& block : solutions) {
    std::erase_if(block.bindings,
                  [&](const auto& binding) { return std::ranges::count(selected, binding.first) == 0; });
    for (const Select::Output& output : select.outputs) {
      if (output.value) scope.substitute(block, output.variable.text);
    }
  }
  return solutions;
}

// All that comes before ORDER BY.
Solutions QueryLowering::unordered(const Select& select, const Scope& scope) {
  Solutions solutions = group(select.pattern, scope);
  if (select.grouped) solutions = aggregate(select, store_.single(std::move(solutions), scope), scope);
  Filters having;
  for (const Expr& condition : select.having) having.push_back(&condition);
  solutions = filter(std::move(solutions), having, scope);
  if (select.values) {
    Block left = store_.single(std::move(solutions), scope);
    solutions = store_.join(std::move(left), {values(*select.values, scope)}, scope);
  }
  for (const Select::Output& output : select.outputs) {
    if (output.value)
      solutions = {extend(store_.single(std::move(solutions), scope), output.variable.text, *output.value, scope)};
  }
  return solutions;
}

Solutions QueryLowering::aggregate(const Select& select, Block block, const Scope& scope) {
  ir::Exprs keys;
  std::vector<std::string> key_names;
  for (const Select::GroupKey& key : select.group_by) {
    if (key.variable || key.value.kind != Expr::Kind::variable) {
      key_names.push_back(key.variable ? key.variable->text : store_.hidden_variable());
      block = extend(std::move(block), key_names.back(), key.value, scope);
    } else {
      key_names.push_back(key.value.name);
    }
  }
  Bindings outputs;
  for (const std::string& name : key_names) {
    const auto found = block.bindings.find(name);
    outputs[name] =
        found != block.bindings.end() ? found->second : Bound{ir::literal(Value::null({Kind::text})), false};
    keys.push_back(outputs[name].term);
  }

  const std::vector<const Expr*> aggregates = aggregates_of(select);
  for (const Expr* aggregate : aggregates) aggregates_[aggregate] = store_.hidden_variable();
  const auto fold = [&](const Block& rows, const Scope& around) {
    ir::Exprs visible;
    for (const auto& [name, bound] : rows.bindings) {
      if (!is_hidden(name)) visible.push_back(bound.term);
    }
    for (const Expr* aggregate : aggregates) {
      const bool is_count = aggregate->name == "count";
      outputs[aggregates_.at(aggregate)] = {lower_aggregate(*aggregate, expressions(rows, around), visible), is_count};
    }
    return store_.store_groups(rows, keys, outputs, around);
  };
  const Stored groups = fold(block, scope);
  Solutions solutions = {store_.read(groups)};
  if (!keys.empty() || groups.parameters.empty()) return solutions;

  // With no keys there is one group even for the outer values that have no solution.
  Block nothing;
  nothing.require(any_of({}));
  solutions.push_back(store_.read(fold(nothing, {})));
  solutions.back().require(negation(has_answer(store_.read(groups).from)));
  return solutions;
}

// ORDER BY, the selection of variables, DISTINCT, OFFSET and LIMIT.
Stored QueryLowering::modified(const Select& select, Solutions solutions, const Scope& scope) {
  std::vector<std::string> columns = selected_variables(select);
  if (!is_sliced(select)) {
    const Stored stored = store_.store(solutions, columns, scope);
    return drops_repeats(select) ? store_.distinct(stored) : stored;
  }

  ir::Slice slice{.kept = column_range(0, columns.size()),
                  .distinct = drops_repeats(select),
                  .offset = select.offset,
                  .limit = select.limit};
  for (const Select::OrderKey& key : select.order_by) {
    const bool is_variable = key.value.kind == Expr::Kind::variable;
    slice.order.push_back({static_cast<ColumnId>(columns.size()), key.descending});
    columns.push_back(is_variable ? key.value.name : store_.hidden_variable());
    if (!is_variable)
      solutions = {extend(store_.single(std::move(solutions), scope), columns.back(), key.value, scope)};
  }
  Stored stored = store_.store(solutions, columns, scope);
  slice.input = stored.relation;
  slice.partition = column_range(columns.size(), columns.size() + stored.parameters.size());
  slice.kept.insert(slice.kept.end(), slice.partition.begin(), slice.partition.end());
  stored.variables.resize(select.outputs.size());
  stored.relation = store_.add({slice}, slice.kept.size());
  return stored;
}

ir::RelationId lower(const Query& query, ir::RelationId graph, const GraphFacts& facts, ir::Program& program,
                     const Value& now) {
  const auto first = static_cast<ir::RelationId>(program.relations.size());
  try {
    const Stored result =
        QueryLowering(query, graph, facts, program, now.state == State::value ? now : current_time()).result();
    drop_unread_columns(program, first);
    Schema& schema = program.relations[result.relation].schema;
    for (std::size_t i = 0; i < schema.size(); ++i) schema[i].name = result.variables[i].name;
    return result.relation;
  } catch (const Error&) {
    program.relations.resize(first);
    throw;
  }
}

}  // namespace limno::sparql
