#include "cluster/plan/subqueries.h"

#include <algorithm>
#include <map>
#include <set>

#include "cluster/plan/partials.h"
#include "engine/plan/normal_form.h"

namespace limno::cluster::planning {
namespace {

void for_each_expr(Query& query, const std::function<void(ir::ExprPtr&)>& visit) {
  std::ranges::for_each(query.from.conditions, visit);
  for (ir::Exprs& alternative : query.alternatives) std::ranges::for_each(alternative, visit);
  std::ranges::for_each(query.outputs, visit);
  if (query.together) std::ranges::for_each(*query.together, visit);
}

// Tasks that have no program cannot score pairs.
bool can_be_sent(const ir::Expr& subquery) {
  bool can = true;
  ir::walk(subquery, [&](const ir::Expr& node) { can = can && !node.match; });
  return can;
}

// The variables of the large legs that lack the key which most rows have.
std::set<ir::VarId> badly_tied(const Query& query, Shapes shapes, const PlanOptions& options) {
  Catalogue catalogue;
  const Outline outline = outline_of(query, shapes, catalogue);
  std::optional<std::size_t> key;
  std::uint64_t most = 0;
  for (std::size_t dimension = 0; dimension < outline.keyed; ++dimension) {
    std::uint64_t rows = 0;
    for (const Leg& leg : outline.legs) rows += leg.has(dimension) ? shapes[leg.atom.relation].rows : 0;
    if (rows > most) key = dimension;
    most = std::max(most, rows);
  }
  std::set<ir::VarId> variables;
  for (const Leg& leg : outline.legs) {
    if (!leg.is_corpus && shapes[leg.atom.relation].rows > options.freely_copied_rows && !(key && leg.has(*key)))
      variables.insert(leg.atom.var);
  }
  return variables;
}

bool has_any(const ir::Query& query, const std::set<ir::VarId>& variables) {
  return std::ranges::any_of(query.atoms, [&](const ir::Atom& atom) { return variables.contains(atom.var); });
}

Query join_of(const Errand& errand, const Query& owner) {
  const ir::Expr& subquery = *errand.subquery;
  Query join{.name = owner.name, .where = subquery.where, .from = *subquery.query, .outputs = subquery.args};
  if (errand.outer) join.from.atoms.push_back(*errand.outer);
  if (merges_freely(subquery)) return join;
  join.together.emplace();
  if (!errand.outer && subquery.op == ir::Op::count_distinct) join.together = subquery.args;
  if (!errand.outer) return join;
  // Whatever reads the outer row alone keeps all its answers together.
  for (const ir::ExprPtr& condition : normal_form(join.from.conditions)) {
    if (condition->op != ir::Op::equal && condition->op != ir::Op::same_value) continue;
    for (const ir::ExprPtr& side : condition->args) {
      if (ir::free_variables(*side) == std::vector{errand.outer->var}) join.together->push_back(side);
    }
  }
  return join;
}

// The same for subqueries that differ only in the numbers of their variables.
std::string identity_of(const Errand& errand) {
  std::map<ir::VarId, std::size_t> numbers;
  return (errand.outer ? std::to_string(errand.outer->relation) : "") + ' ' +
         ir::fingerprint(*errand.subquery, [&](ir::VarId var) {
           return std::to_string(numbers.emplace(var, numbers.size()).first->second);
         });
}

class ErrandFinder {
 public:
  struct Use {
    std::size_t query = 0, errand = 0;
    ir::ExprPtr subquery;
    ir::VarId outer = 0;
  };

  ErrandFinder(std::vector<Query>& queries, Shapes shapes, const PlanOptions& options)
      : shapes_(shapes), options_(options) {
    for (query_ = 0; query_ < queries.size(); ++query_) {
      owner_ = &queries[query_];
      badly_tied_.reset();
      for_each_expr(queries[query_], [&](const ir::ExprPtr& expr) { search(expr, owner_->from.atoms); });
    }
  }

  std::vector<Errand> errands;
  std::vector<Query> joins;  // as the errands
  std::vector<Use> uses;

 private:
  void search(const ir::ExprPtr& expr, const std::vector<ir::Atom>& visible) {
    if (!expr->query) {
      for (const ir::ExprPtr& arg : expr->args) search(arg, visible);
      return;
    }
    if (take_on(expr, visible)) return;
    std::vector<ir::Atom> within = visible;
    within.insert(within.end(), expr->query->atoms.begin(), expr->query->atoms.end());
    for (const ir::ExprPtr& arg : expr->args) search(arg, within);
    for (const ir::ExprPtr& condition : expr->query->conditions) search(condition, within);
  }

  bool take_on(const ir::ExprPtr& subquery, const std::vector<ir::Atom>& visible) {
    const std::vector<ir::VarId> outer = ir::free_variables(*subquery);
    if (outer.size() > 1 || !can_be_sent(*subquery)) return false;
    Errand errand{subquery};
    if (!outer.empty()) {
      if (!badly_tied_) badly_tied_ = badly_tied(*owner_, shapes_, options_);
      if (!has_any(*subquery->query, *badly_tied_)) return false;
      errand.outer = *std::ranges::find(visible, outer[0], &ir::Atom::var);
    }
    Query join = join_of(errand, *owner_);
    if (errand.outer && join.together && has_any(*subquery->query, badly_tied(join, shapes_, options_))) return false;
    const auto [entry, is_new] = known_.emplace(identity_of(errand), errands.size());
    uses.push_back({query_, entry->second, subquery, outer.empty() ? 0 : outer[0]});
    if (!is_new) return true;
    errands.push_back(std::move(errand));
    joins.push_back(std::move(join));
    return true;
  }

  Shapes shapes_;
  const PlanOptions& options_;
  std::size_t query_ = 0;
  const Query* owner_ = nullptr;
  std::optional<std::set<ir::VarId>> badly_tied_;
  std::map<std::string, std::size_t> known_;
};

class ErrandRunner {
 public:
  ErrandRunner(Cluster& cluster, const std::vector<Errand>& errands, const Exchange& joined, std::size_t partitions)
      : cluster_(cluster), errands_(errands), joined_(joined), partitions_(partitions), results_(errands.size()) {}

  void find_constants(std::size_t relations, const Context& context) {
    const std::vector<Dataset> partials = partials_of_errands(false);
    if (partials.empty()) return;
    const std::vector<Record> records = cluster_.collect(cluster_.unite(partials), "answering subqueries");
    std::vector<std::vector<std::string_view>> by_errand(errands_.size());
    for (const Record& record : records)
      by_errand[static_cast<std::size_t>(record.key) / partitions_ - relations].push_back(record.bytes);
    const GlobalId only_id = 0;
    for (std::size_t i = 0; i < errands_.size(); ++i) {
      if (!errands_[i].outer)
        results_[i] = ir::literal(merge_partials(*errands_[i].subquery, by_errand[i], {&only_id, 1}, context).value(0));
    }
  }

  void attach_columns(Supplies& supplies, bool origins, std::vector<Dataset>& kept) {
    std::vector<Dataset> inputs = partials_of_errands(true);
    if (inputs.empty()) return;
    const std::vector<Shape> before = supplies.shapes;
    std::set<ir::RelationId> relations;
    for (std::size_t i = 0; i < errands_.size(); ++i) {
      if (!errands_[i].outer) continue;
      const ir::RelationId relation = errands_[i].outer->relation;
      if (relations.insert(relation).second)
        inputs.push_back(cluster_.map(supplies.pieces[relation], make_task("home", before, origins, partitions_)));
      Shape& shape = supplies.shapes[relation];
      shape.columns.push_back(static_cast<ColumnId>(shape.schema.size()));
      shape.schema.push_back({.type = merged_type(*errands_[i].subquery)});
      results_[i] = ir::column(0, shape.columns.back(), shape.schema.back().type);
    }
    const Dataset homed = cluster_.shuffle(cluster_.unite(inputs), partitions_);
    kept.push_back(cluster_.keep(cluster_.map(homed, make_task("attach", before, errands_, partitions_))));
    for (const ir::RelationId relation : relations)
      supplies.pieces[relation] = cluster_.between(kept.back(), relation, relation);
  }

  ir::ExprPtr result_for(const ErrandFinder::Use& use) const {
    ir::ExprPtr result = rename_variables(results_[use.errand], [&](ir::VarId) { return use.outer; });
    if (use.subquery->op == ir::Op::exists)
      return ir::condition(ir::Op::greater, {result, ir::literal(Value::integer(0))});
    if (result->op == ir::Op::literal) return result;
    // The engine takes a source's bare column to have no spoilt cells, and this one may.
    return ir::call(ir::Op::coalesce, result->type, {result, ir::literal(Value::null(result->type))});
  }

 private:
  std::vector<Dataset> partials_of_errands(bool with_outer) const {
    std::vector<Dataset> partials;
    for (const Stage& stage : joined_.stages) {
      std::vector<std::size_t> chosen = stage.queries;
      std::erase_if(chosen, [&](std::size_t i) { return errands_[i].outer.has_value() != with_outer; });
      if (!chosen.empty())
        partials.push_back(cluster_.map(stage.data, make_task("partials", stage.plan, errands_, chosen, partitions_)));
    }
    return partials;
  }

  Cluster& cluster_;
  const std::vector<Errand>& errands_;
  const Exchange& joined_;
  std::size_t partitions_;
  ir::Exprs results_;  // over variable 0
};

}  // namespace

std::vector<Settlements> answer_beforehand(Cluster& cluster, std::vector<Query>& queries, Supplies& supplies,
                                           const PlanOptions& options, Exchange& result, const Context& context) {
  std::vector<Settlements> settlements(queries.size());
  const ErrandFinder found(queries, supplies.shapes, options);
  if (found.errands.empty()) return settlements;

  // The engine knows a view, whose cells may be spoilt, by its lineage.
  PlanOptions bare = options;
  bare.origins = options.origins && std::ranges::any_of(supplies.shapes, &Shape::is_view);
  const Exchange joined = exchange(cluster, found.joins, supplies, bare, context);
  result.kept.insert(result.kept.end(), joined.kept.begin(), joined.kept.end());
  ErrandRunner runner(cluster, found.errands, joined, options.partitions);
  runner.find_constants(supplies.shapes.size(), context);
  runner.attach_columns(supplies, options.origins, result.kept);

  std::set<std::pair<std::size_t, std::size_t>> told;
  for (const ErrandFinder::Use& use : found.uses) {
    const Placement& own = joined.placements[use.errand];
    Placement& placement = result.placements[use.query];
    // Several queries may share the join, which has the name of the first.
    const auto as_own = [&](Diagnostic diagnostic) {
      diagnostic.message.replace(0, found.joins[use.errand].name.size(), queries[use.query].name);
      diagnostic.where = use.subquery->where;
      return diagnostic;
    };
    if (own.refusal) {
      placement.refusal = as_own(*own.refusal);
      continue;
    }
    if (told.emplace(use.query, use.errand).second)
      std::ranges::transform(own.notes, std::back_inserter(placement.notes), as_own);
    settlements[use.query].emplace_back(ir::fingerprint(*use.subquery), runner.result_for(use));
  }
  for (std::size_t i = 0; i < queries.size(); ++i)
    for_each_expr(queries[i], [&](ir::ExprPtr& expr) { expr = settle(expr, settlements[i]); });
  return settlements;
}

}  // namespace limno::cluster::planning
