#include "api/cluster/sources.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/describe_sources.h"
#include "api/graph_views.h"
#include "cluster/pieces/read_tasks.h"
#include "cluster/pieces/recipe.h"
#include "cluster/pieces/spread_sources.h"
#include "cluster/views/spread_views.h"
#include "engine/view.h"
#include "io/location.h"
#include "rules/sparql/graph_view.h"

namespace limno::cluster {
namespace {

using SourcesByName = std::map<std::string, SpreadSource>;

SourcesByName spread_needs(Cluster& cluster, const std::vector<SourceNeed>& needs, const Context& context) {
  std::vector<SourceOrder> orders;
  for (const SourceNeed& need : needs) {
    if (!need.broken && !need.spec.location.empty() && !need.unset_variable)
      orders.push_back({need.spec, need.columns});
  }
  // The binder numbers sources by name, so these are their numbers unless one of them fails.
  for (SourceOrder& order : orders) {
    order.key =
        std::ranges::count_if(orders, [&](const SourceOrder& other) { return other.spec.name < order.spec.name; });
  }
  SourcesByName sources;
  for (SpreadSource& source : spread_sources(cluster, orders, context)) {
    const std::string name = source.relation.shape.name;
    sources.emplace(name, std::move(source));
  }
  return sources;
}

Source without_rows(const SpreadSource& source) {
  if (source.error) throw Error(*source.error);
  const Shape& shape = source.relation.shape;
  return {.table = placed(empty_piece(shape), shape), .notes = source.notes, .reading = source.relation.reading};
}

void add_counts(const SpreadSource& source, SourceReport& report) {
  report.rows = source.relation.shape.rows;
  report.bad_rows = source.bad_rows;
  report.misfits = source.misfits;
}

std::vector<ir::RelationId> relations_of_rule(const ir::Rule& rule) {
  ir::Exprs more = rule.consequence;
  for (const ir::Rule::Breach& breach : rule.breaches) std::ranges::copy(breach.conditions, std::back_inserter(more));
  return relations_read(rule.premise, more);
}

class RulesSpreader {
 public:
  RulesSpreader(Cluster& cluster, const RulesFile& file, const Job& job, Report& report)
      : cluster_(cluster),
        file_(file),
        job_(job),
        report_(report),
        sources_(spread_needs(cluster, file.sources, job.context)),
        views_(cluster, job.context) {}

  SpreadRules run() && {
    const auto read = [&](const SourceSpec& spec, const ColumnChoice&) { return without_rows(sources_.at(spec.name)); };
    SpreadRules rules{.loaded = bind_rules(file_, load_sources(file_.sources, read), job_, report_,
                                           std::bind_front(&RulesSpreader::add_graph_view, this))};
    LoadedRules& loaded = rules.loaded;
    loaded.graph_views = std::move(graph_views_);
    catch_up_with(loaded.bound.program);
    compute_views(loaded);

    rules.relations = views_.relations();
    rules.shapes = views_.shapes();
    rules.recipe = recipe_of(loaded);
    for (std::size_t id = 0; id < rules.shapes.size(); ++id) {
      if (rules.relations[id]) loaded.tables[id] = placed(empty_piece(rules.shapes[id]), rules.shapes[id]);
    }
    rules.sources = describe_sources(loaded, report_);
    for (SourceReport& source : rules.sources) {
      if (!source.error) add_counts(sources_.at(source.name), source);
    }
    return rules;
  }

 private:
  void catch_up_with(const ir::Program& program) {
    for (std::size_t id = views_.shapes().size(); id < program.relations.size(); ++id) {
      const ir::Relation& relation = program.relations[id];
      const auto found = relation.is_source() ? sources_.find(relation.name) : sources_.end();
      std::optional<Relation> source;
      if (found != sources_.end() && !found->second.error) source = found->second.relation;
      if (const auto key = static_cast<std::int64_t>(id); source && found->second.key != key) {
        source->pieces = cluster_.map(source->pieces, rekey_task(key));
      }
      views_.add(relation, std::move(source));
    }
  }

  void add_graph_view(const syntax::View& view, std::span<const ir::RelationId> sources, ir::Program& program) {
    catch_up_with(program);
    for (std::size_t i = 0; i < sources.size(); ++i) {
      require_graph(view.graph->sources[i], program.relations[sources[i]],
                    views_.shapes()[sources[i]].graph != nullptr);
    }
    const sparql::Doubts doubts = views_.add_graph_view(view, sources, program, job_.now);
    graph_views_[static_cast<ir::RelationId>(program.relations.size() - 1)] = describe_graph_view(view, doubts);
  }

  // A view that fails stops the rules that read it, and is told of once.
  void compute_views(LoadedRules& loaded) {
    const ir::Program& program = loaded.bound.program;
    const std::string recipe = recipe_of(loaded);
    for (BoundRule& rule : loaded.bound.rules) {
      if (!rule.index) continue;
      std::optional<Diagnostic> error = attempt([&] {
        for (const ir::RelationId id : relations_of_rule(program.rules[*rule.index]))
          views_.compute(id, program, recipe);
      });
      if (!error) continue;
      if (!error->where.file) error->where = program.rules[*rule.index].where;
      if (std::ranges::count(report_.errors, error->message, &Diagnostic::message) == 0) report_.add_error(*error);
      rule.mistakes.push_back(*std::move(error));
      rule.index.reset();
    }
  }

  std::string recipe_of(const LoadedRules& loaded) const {
    Recipe recipe{.texts = file_.texts,
                  .folder = std::filesystem::current_path().string(),
                  .checks_maps = file_.syntax.checks_maps,
                  .now = job_.now,
                  .shapes = views_.shapes(),
                  .prefixes = loaded.prefixes,
                  .bound_rules = loaded.bound.program.rules.size()};
    for (const syntax::Rule& rule : file_.syntax.rules) recipe.rules.push_back(rule.name.text);
    for (const syntax::Map& map : file_.syntax.maps) recipe.rules.push_back(map.name.text);
    for (const SourceNeed& need : file_.sources) {
      if (need.broken) recipe.schemas.emplace_back(need.spec.name, std::nullopt);
    }
    for (const LoadedSource& source : loaded.sources) {
      recipe.schemas.emplace_back(source.name,
                                  source.error ? std::nullopt : std::optional(source.source.table->schema));
    }
    return to_bytes(recipe);
  }

  Cluster& cluster_;
  const RulesFile& file_;
  const Job& job_;
  Report& report_;
  SourcesByName sources_;
  SpreadViews views_;
  std::map<ir::RelationId, ComputedGraphView> graph_views_;
};

void require_columns_of(const Shape& source, const Shape& change, const std::string& location) {
  for (const ColumnId id : source.columns) {
    if (std::ranges::binary_search(change.columns, id)) continue;
    throw Error({.code = "missing-column",
                 .message = fmt::format("{}: the rows to insert into {} have no column '{}'", without_secrets(location),
                                        source.name, source.schema[id].name),
                 .hint = "give whole rows; only those to delete may be known by their key alone"});
  }
}

}  // namespace

SpreadRules spread_rules(Cluster& cluster, const RulesFile& file, const Job& job, Report& report) {
  return RulesSpreader(cluster, file, job, report).run();
}

SpreadChange spread_change(Cluster& cluster, const RulesFile& file, const SpreadRules& rules, ir::RelationId relation,
                           const std::string& location, bool are_deletes, const Job& job) {
  const Relation& known = *rules.relations[relation];
  const SourceNeed& need =
      *std::ranges::find(file.sources, known.shape.name, [](const SourceNeed& one) { return one.spec.name; });
  auto reading = std::make_shared<Reading>(*known.reading);
  reading->change = 0;
  // How the source's own files are laid out says nothing of a change's.
  SourceSpec spec{
      .name = need.spec.name, .location = location, .options = need.spec.options.of_cells(), .reading = reading};
  const SourceOrder order{std::move(spec), need.columns, relation};

  const SpreadSource change = std::move(spread_sources(cluster, {&order, 1}, job.context).front());
  SpreadChange spread{change.relation, describe_source(known.shape.name, without_rows(change))};
  add_counts(change, spread.report);
  if (const std::optional<BrokenRow>& row = change.first_broken) {
    throw Error({.code = "bad-change",
                 .message = fmt::format("{}:{}: {}", row->file, row->line, row->cause),
                 .hint = "mend the row; no part of a change is applied without the rest"});
  }
  Shape& shape = spread.rows.shape;
  if (!are_deletes) require_columns_of(known.shape, shape, location);
  spread.rows.pieces = cluster.map(spread.rows.pieces, settle_task(shape));
  shape.portions.clear();
  return spread;
}

}  // namespace limno::cluster
