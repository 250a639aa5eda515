#include "engine/delta/views/rewriter.h"

#include <algorithm>

#include "engine/delta/views/layout.h"
#include "engine/expression/row_number.h"
#include "engine/plan/normal_form.h"

namespace limno::views {
namespace {

using ir::Op;
constexpr Type integer{Kind::integer};

ir::ExprPtr number(Int128 value) { return ir::literal(Value::integer(value)); }
ir::ExprPtr count_of(ir::Exprs args = {}) { return ir::call(Op::count, integer, std::move(args)); }
bool is_over_group(const ir::Expr& expr) { return ir::is_aggregate(expr.op) && !expr.query; }
bool any_deferred(const ir::Exprs& exprs) {
  return std::ranges::any_of(exprs, [](const ir::ExprPtr& expr) { return ir::is_deferred(*expr); });
}

ir::ExprPtr is_spoilt(const ir::ExprPtr& value) {
  return ir::condition(Op::is_not_true, {ir::condition(Op::same_value, {value, value})});
}
ir::ExprPtr unless_spoilt(const ir::ExprPtr& value) {
  return ir::call(Op::choose, value->type, {is_spoilt(value), ir::literal(Value::null(value->type)), value});
}

ir::ExprPtr with_argument(const ir::Expr& aggregate, ir::ExprPtr argument) {
  ir::Expr copy = aggregate;
  copy.args[0] = std::move(argument);
  return ir::make(std::move(copy));
}

ir::ExprPtr subquery_of(Op op, Type type, ir::Query query, ir::Exprs args = {}) {
  return ir::make(
      {.op = op, .type = type, .args = std::move(args), .query = std::make_shared<const ir::Query>(std::move(query))});
}

// The aggregate, and those from which it can be kept up (layout.h).
void add_with_state(const ir::ExprPtr& aggregate, ir::Exprs& outputs) {
  outputs.push_back(aggregate);
  if (aggregate->op != Op::sum && aggregate->op != Op::avg) return;
  const Type type = aggregate->args[0]->type;
  if (aggregate->op == Op::avg) {
    // A misfit is counted, but not averaged.
    const ir::ExprPtr has_value = ir::condition(Op::less_equal, {aggregate->args[0], aggregate->args[0]});
    outputs.push_back(
        count_of({ir::call(Op::choose, integer, {has_value, number(1), ir::literal(Value::null(integer))})}));
  }
  if (type.kind == Kind::floating) {
    outputs.push_back(ir::call(Op::sum, {Kind::text}, aggregate->args));
  } else if (aggregate->op == Op::avg) {
    outputs.push_back(ir::call(Op::sum, {Kind::decimal, type.scale}, aggregate->args));
  }
}

}  // namespace

// Two that are written apart stay apart, since it may be only today that they are alike.
std::string hoisting_key(const ir::Expr& subquery) {
  return std::to_string(subquery.where.begin) + ' ' + ir::fingerprint(subquery);
}

bool has_storable_answers(const ir::Query& query) {
  if (query.atoms.size() < 2) return true;
  std::vector<ir::VarId> tied = {query.atoms.front().var};
  const ir::Exprs conditions = normal_form(query.conditions);
  for (std::size_t known = 0; known < tied.size(); ++known) {
    for (const ir::ExprPtr& condition : conditions) {
      if (condition->op != Op::equal && condition->op != Op::same_value) continue;
      const std::vector<ir::VarId> variables = ir::free_variables(*condition);
      if (variables.size() != 2 || std::ranges::count(variables, tied[known]) == 0) continue;
      const ir::VarId other = variables[0] + variables[1] - tied[known];
      if (std::ranges::count(tied, other) == 0) tied.push_back(other);
    }
  }
  return tied.size() == query.atoms.size();
}

ir::ExprPtr Rewriter::cell(const ir::Atom& atom, std::size_t column) const {
  const Type type = maintained_.program.relations[atom.relation].schema[column].type;
  return ir::column(atom.var, static_cast<ColumnId>(column), type);
}

ir::RelationId Rewriter::add(const std::vector<ir::Select>& selects, Upkeep upkeep) {
  std::vector<ir::Relation>& relations = maintained_.program.relations;
  Schema schema;
  const ir::Select& first = selects.front();
  for (const ir::ExprPtr& output : first.outputs) {
    Field& field = schema.emplace_back(Field{.name = "#" + std::to_string(schema.size()), .type = output->type});
    if (output->op != Op::column || selects.size() > 1) continue;
    const ir::Atom& atom = *std::ranges::find(first.from.atoms, output->var, &ir::Atom::var);
    field.mostly = relations[atom.relation].schema[output->column].mostly;
  }
  const auto id = static_cast<ir::RelationId>(relations.size());
  upkeep.shown = schema.size();
  upkeep.finder = index_on_columns(id, schema, upkeep.identity);
  relations.push_back({.schema = std::move(schema), .selects = selects});
  maintained_.upkeep.push_back(std::move(upkeep));
  return id;
}

ir::RelationId Rewriter::add_answers(std::vector<ir::Select> selects) {
  const ir::RelationId id = add(selects, {});
  define(id, std::move(selects));
  return id;
}

void Rewriter::define(ir::RelationId id, std::vector<ir::Select> selects) {
  std::size_t atoms = 0;
  for (const ir::Select& select : selects) atoms = std::max(atoms, select.from.atoms.size());
  for (std::size_t i = 0; i < selects.size(); ++i) {
    ir::Select& select = selects[i];
    if (selects.size() > 1 || atoms == 0) select.outputs.push_back(number(i));
    for (const ir::Atom& atom : select.from.atoms) select.outputs.push_back(row_number(atom.var));
    select.outputs.insert(select.outputs.end(), atoms - select.from.atoms.size(), number(0));
  }
  ir::Relation& view = maintained_.program.relations[id];
  Upkeep& upkeep = maintained_.upkeep[id];
  upkeep.method = Upkeep::Method::answers;
  while (view.schema.size() < selects.front().outputs.size()) {
    upkeep.identity.push_back(static_cast<ColumnId>(view.schema.size()));
    view.schema.push_back({.name = "#" + std::to_string(view.schema.size()), .type = integer});
  }
  upkeep.finder = index_on_columns(id, view.schema, upkeep.identity);
  view.selects = std::move(selects);
  view.derivation = nullptr;
}

bool Rewriter::can_be_spoilt(const ir::Expr& expr, const ir::Query& from) const {
  if (expr.op == Op::literal) return expr.value.state == State::spoilt;
  if (expr.op == Op::term || expr.op == Op::term_aggregate || expr.op == Op::count || expr.op == Op::row) return false;
  if (expr.op != Op::column) return true;
  const ir::Atom& atom = *std::ranges::find(from.atoms, expr.var, &ir::Atom::var);
  return std::ranges::any_of(maintained_.program.relations[atom.relation].selects, [&](const ir::Select& select) {
    return can_be_spoilt(*select.outputs[expr.column], select.from);
  });
}

Rewriter::Fold Rewriter::flattened(Fold fold) {
  const bool has_computed_key = std::ranges::any_of(fold.keys, [](const auto& key) { return key->op != Op::column; });
  if (fold.from.atoms.size() == 1 && !has_computed_key && !any_deferred(fold.from.conditions) &&
      !any_deferred(fold.aggregates)) {
    return fold;
  }
  ir::Select answers{.from = std::move(fold.from), .outputs = fold.keys};
  for (const ir::ExprPtr& aggregate : fold.aggregates) {
    if (!aggregate->args.empty()) answers.outputs.push_back(aggregate->args[0]);
  }
  const ir::Atom atom = atom_of(add_answers({std::move(answers)}));
  fold.from = {.atoms = {atom}};
  std::size_t column = 0;
  for (ir::ExprPtr& key : fold.keys) key = cell(atom, column++);
  for (ir::ExprPtr& aggregate : fold.aggregates) {
    if (!aggregate->args.empty()) aggregate = with_argument(*aggregate, cell(atom, column++));
  }
  return fold;
}

Rewriter::Fold Rewriter::grouped(Fold fold, Upkeep::Witnesses witnesses) {
  fold = flattened(std::move(fold));
  const ir::Atom input = fold.from.atoms.front();
  const ir::ExprPtr row = row_number(input.var);
  ir::Select select{.from = fold.from, .grouped = true};
  Upkeep upkeep{.method = Upkeep::Method::groups,
                .witnesses = witnesses,
                .members = {.relation = input.relation},
                .by_bucket = fold.by_bucket};

  // A spoilt key equals nothing, so its row is a group of its own, which goes by the row's number.
  ir::Exprs spoilt_tests, copies;
  for (const ir::ExprPtr& key : fold.keys) {
    const bool doubtful = can_be_spoilt(*key, fold.from);
    select.group_by.push_back(doubtful ? unless_spoilt(key) : key);
    upkeep.members.keys.push_back(rename_variables(select.group_by.back(), [](ir::VarId) { return 0; }));
    if (!doubtful) continue;
    spoilt_tests.push_back(is_spoilt(key));
    copies.push_back(key);
  }
  if (!copies.empty()) {
    select.group_by.push_back(ir::call(Op::choose, integer, {ir::condition(Op::any, spoilt_tests), row, number(-1)}));
  }
  if (fold.by_bucket) {
    const ir::ExprPtr offset = ir::call(Op::modulo, integer, {row, number(bucket_rows)});
    select.group_by.push_back(ir::call(Op::subtract, integer, {row, offset}));
  }
  upkeep.identity = first_columns(select.group_by.size());

  select.outputs = select.group_by;
  std::vector<std::size_t> places;
  for (std::size_t i = 0, copied = 0; i < fold.keys.size(); ++i) {
    places.push_back(select.group_by[i] == fold.keys[i] ? i : select.group_by.size() + copied++);
  }
  select.outputs.insert(select.outputs.end(), copies.begin(), copies.end());
  const std::size_t members = select.outputs.size();
  select.outputs.push_back(count_of());
  // With no keys, nothing is worth reading all the rows again when the first one goes.
  select.outputs.push_back(select.group_by.empty() ? count_of() : ir::call(Op::min, integer, {row}));
  for (const ir::ExprPtr& aggregate : fold.aggregates) {
    places.push_back(aggregate->args.empty() ? members : select.outputs.size());
    if (!aggregate->args.empty()) add_with_state(aggregate, select.outputs);
  }

  const ir::Atom atom = atom_of(add({select}, std::move(upkeep)));
  fold.from = {.atoms = {atom}};
  fold.by_bucket = false;
  auto place = places.begin();
  for (ir::Exprs* exprs : {&fold.keys, &fold.aggregates}) {
    for (ir::ExprPtr& expr : *exprs) expr = cell(atom, *place++);
  }
  return fold;
}

// With no keys, the one group is everything. So extremes are taken over those of buckets, and distinct values are
// counted as groups.
Rewriter::Fold Rewriter::totalled(Fold fold) {
  fold = flattened(std::move(fold));
  Fold result{.aggregates = fold.aggregates};
  const auto work_out = [&](const Fold& part, std::span<const std::size_t> places, Upkeep::Witnesses witnesses) {
    const Fold done = grouped(part, witnesses);
    result.from.atoms.push_back(done.from.atoms.front());
    for (std::size_t i = 0; i < places.size(); ++i) result.aggregates[places[i]] = done.aggregates[i];
  };
  Fold direct{.from = fold.from}, extremes{.from = fold.from, .by_bucket = true};
  std::vector<std::size_t> direct_places, extreme_places;
  for (std::size_t i = 0; i < fold.aggregates.size(); ++i) {
    const ir::ExprPtr& aggregate = fold.aggregates[i];
    if (aggregate->op != Op::count_distinct) {
      const bool is_extreme = aggregate->op == Op::min || aggregate->op == Op::max;
      (is_extreme ? extremes : direct).aggregates.push_back(aggregate);
      (is_extreme ? extreme_places : direct_places).push_back(i);
      continue;
    }
    const ir::ExprPtr& value = aggregate->args[0];
    Fold values{.from = fold.from, .keys = {value}};
    values.from.conditions.push_back(ir::condition(Op::negation, {ir::condition(Op::is_null, {value})}));
    if (can_be_spoilt(*value, fold.from)) values.keys = {unless_spoilt(value)};
    work_out({.from = grouped(values).from, .aggregates = {count_of()}}, {&i, 1}, Upkeep::Witnesses::none);
  }
  work_out(direct, direct_places, Upkeep::Witnesses::all);
  if (extreme_places.empty()) return result;
  Fold buckets = grouped(extremes);
  for (std::size_t i = 0; i < extreme_places.size(); ++i) {
    buckets.aggregates[i] = with_argument(*extremes.aggregates[i], buckets.aggregates[i]);
  }
  work_out(buckets, extreme_places, Upkeep::Witnesses::none);
  return result;
}

ir::Select Rewriter::over_groups(const ir::Select& select, Upkeep::Witnesses witnesses) {
  std::map<std::string, std::size_t> keys;
  for (std::size_t i = 0; i < select.group_by.size(); ++i) keys.emplace(ir::fingerprint(*select.group_by[i]), i);
  Fold fold{.from = select.from, .keys = select.group_by};
  for (const ir::ExprPtr& output : select.outputs) {
    ir::rewrite(output, [&](const ir::ExprPtr& node) {
      return is_over_group(*node) ? fold.aggregates.emplace_back(node) : nullptr;
    });
  }
  fold = keys.empty() ? totalled(std::move(fold)) : grouped(std::move(fold), witnesses);
  ir::Select result{.from = fold.from};
  auto next_aggregate = fold.aggregates.begin();
  for (const ir::ExprPtr& output : select.outputs) {
    result.outputs.push_back(ir::rewrite(output, [&](const ir::ExprPtr& node) -> ir::ExprPtr {
      if (is_over_group(*node)) return *next_aggregate++;
      const auto key = keys.find(ir::fingerprint(*node));
      return key == keys.end() ? nullptr : fold.keys[key->second];
    }));
  }
  return result;
}

ir::Select Rewriter::plain(ir::Select select) {
  for (ir::Exprs* exprs : {&select.from.conditions, &select.group_by, &select.outputs}) {
    for (ir::ExprPtr& expr : *exprs) {
      expr = ir::rewrite(expr, [](const auto& node) { return node->op == Op::row ? row_number(node->var) : nullptr; });
    }
    hoist(*exprs);
  }
  const bool distinct = select.distinct;
  if (select.grouped) select = over_groups(select, Upkeep::Witnesses::all);
  if (!distinct) return select;
  select.group_by = select.outputs.empty() ? ir::Exprs{number(0)} : select.outputs;
  return over_groups(select, Upkeep::Witnesses::first);
}

void Rewriter::hoist(ir::Exprs& exprs) {
  for (ir::ExprPtr& expr : exprs) expr = hoisted(expr);
}

ir::ExprPtr Rewriter::hoisted(const ir::ExprPtr& expr) {
  return ir::rewrite(expr, [&](const ir::ExprPtr& node) -> ir::ExprPtr {
    if (!node->query || !ir::free_variables(*node).empty()) return nullptr;
    const bool is_count = node->op == Op::exists || node->op == Op::count;
    if (!is_count && !has_storable_answers(*node->query)) return nullptr;
    ir::ExprPtr& known = maintained_.hoisted[hoisting_key(*node)];
    if (known) return known;
    ir::Expr subquery = *node;
    ir::Query query = *node->query;
    hoist(query.conditions);
    hoist(subquery.args);
    subquery.query = std::make_shared<const ir::Query>(std::move(query));
    return known = is_count ? counted_apart(subquery) : folded_apart(subquery);
  });
}

// No answer is stored, so a join may have any number of them.
ir::ExprPtr Rewriter::counted_apart(const ir::Expr& subquery) {
  ir::Query query = *subquery.query;
  if (!subquery.args.empty()) {
    query.conditions.push_back(ir::condition(Op::negation, {ir::condition(Op::is_null, subquery.args)}));
  }
  const ir::Select count{.outputs = {subquery_of(Op::count, integer, std::move(query))}};
  const ir::Atom total = atom_of(add({count}, {.method = Upkeep::Method::count}));
  if (subquery.op == Op::count) return subquery_of(Op::min, subquery.type, {.atoms = {total}}, {cell(total, 0)});
  // This changes only when the truth does.
  const ir::Query positive{{total}, {ir::condition(Op::greater, {cell(total, 0), number(0)})}};
  return subquery_of(Op::exists, subquery.type, {.atoms = {atom_of(add_answers({{.from = positive}}))}});
}

ir::ExprPtr Rewriter::folded_apart(const ir::Expr& subquery) {
  ir::Expr aggregate = subquery;
  aggregate.query = nullptr;
  const ir::Select whole{.from = *subquery.query, .grouped = true, .outputs = {ir::make(std::move(aggregate))}};
  const ir::RelationId result = add_answers({plain(whole)});
  const ir::Atom atom = atom_of(result);
  ir::ExprPtr value = subquery_of(Op::min, subquery.type, {.atoms = {atom}}, {cell(atom, 0)});
  const bool can_overflow = subquery.op != Op::min && subquery.op != Op::max && subquery.op != Op::count_distinct &&
                            (subquery.op == Op::sum || subquery.args[0]->type.kind == Kind::floating);
  if (!can_overflow) return value;
  // `min` would pass over a spoilt result.
  const ir::Atom again = atom_of(result);
  const ir::ExprPtr spoilt = subquery_of(Op::exists, {Kind::boolean}, {{again}, {is_spoilt(cell(again, 0))}});
  return ir::call(Op::choose, subquery.type,
                  {spoilt, ir::literal({.type = subquery.type, .state = State::spoilt}), std::move(value)});
}

}  // namespace limno::views
