#include "cluster/plan/exchange.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "cluster/plan/planner.h"
#include "cluster/plan/subqueries.h"
#include "engine/delta/rule_query.h"

namespace limno::cluster {
namespace planning {
namespace {

// With fewer, nearly every row is needed whole in every partition.
constexpr std::size_t least_slim_partitions = 5;

using ColumnsRead = std::map<ir::RelationId, std::set<ColumnId>>;

void add_columns_read(const Query& query, ColumnsRead& read) {
  WatchedQuery watched{query.from, query.alternatives, query.outputs};
  if (query.together) watched.outputs.insert(watched.outputs.end(), query.together->begin(), query.together->end());
  // The texts of a corpus are arguments of its call, so they are among these.
  for (const auto& [relation, cells] : upkeep::reads_of(watched)) {
    std::set<ColumnId>& columns = read[relation];
    for (const ir::ExprPtr& cell : cells) columns.insert(cell->column);
  }
}

// Tells of each large table that some worker must hold whole, since nothing in the query cuts it.
void tell_of_whole_tables(const Query& query, const Outline& outline, const Statistics& statistics,
                          const PlanOptions& options, Shapes shapes, Placement& placement) {
  const bool is_spread = outline.dimensions > 0;
  for (std::size_t i = 0; i < outline.legs.size(); ++i) {
    const Leg& leg = outline.legs[i];
    const std::uint64_t rows = statistics.at(leg.scan).rows;
    if (rows <= options.freely_copied_rows || std::ranges::count(leg.keys, none) < std::ssize(leg.keys)) continue;
    std::string_view cause = "no equality ties a subquery to the rows outside it";
    std::string_view hint = "tie them by an equality, or narrow the subquery by a condition on its own rows";
    if (leg.is_corpus) {
      cause = "tfidf weighs words by a whole column";
      hint = "jaccard and trigram need only the two values";
    } else if (i < outline.atoms && is_spread) {
      cause = "no equality ties them to another table";
      hint = "tie them by an equality, or narrow them by a condition";
    } else if (i < outline.atoms) {
      cause = "they are summed up together, and no key divides them";
      hint = "group them by a column, or narrow them by a condition";
    }
    const bool is_refused = rows > (is_spread ? options.most_copied_rows : max_rows);
    Diagnostic told{
        .code = is_refused ? "cannot-distribute" : "copied-table",
        .where = query.where,
        .message = fmt::format("{} {} {} of {} on {}: {}", query.name,
                               is_refused ? "cannot be distributed, as it would need" : "needs", counted(rows, "row"),
                               shapes[leg.atom.relation].name, is_spread ? "every worker" : "one worker", cause),
        .hint = std::string(hint)};
    if (is_refused) {
      placement.refusal = std::move(told);
    } else if (std::ranges::find(placement.notes, told.message, &Diagnostic::message) == placement.notes.end()) {
      placement.notes.push_back(std::move(told));
    }
  }
}

void describe_layout(const Plan& plan, const Layout& layout, Placement& placement) {
  const auto add = [&](const Region* region, const Grid* grid) {
    const BlockTraits traits = traits_of(plan, layout, region, grid);
    placement.copies_rows |= traits.copies_rows;
    placement.shares_rows |= !traits.closed;
    placement.splits_keys |= !traits.whole;
  };
  add(nullptr, nullptr);
  for (const Region& region : layout.regions) {
    for (const Grid& grid : region.grids) {
      add(&region, &grid);
      if (region.grids.size() > 1 || grid.partitions.size() > 1) placement.split_blocks += grid.partitions.size();
    }
  }
}

class Exchanger {
 public:
  Exchanger(Cluster& cluster, std::span<const Query> queries, Supplies supplies, const PlanOptions& options,
            const Context& context)
      : cluster_(cluster),
        queries_(queries.begin(), queries.end()),
        supplies_(std::move(supplies)),
        options_(options),
        context_(context),
        settlements_(queries.size()),
        outlines_(queries.size()) {
    if (options_.partitions == 0) options_.partitions = cluster.workers();
    result_.placements.resize(queries.size());
  }

  Exchange run() && {
    // A subquery has no one value while rows change.
    if (options_.partitions > 1 && !is_incremental())
      settlements_ = answer_beforehand(cluster_, queries_, supplies_, options_, result_, context_);
    std::vector<std::size_t> local, shuffled;
    for (std::size_t query = 0; query < queries_.size(); ++query) {
      if (!result_.placements[query].refusal) (add_outlines(query) ? local : shuffled).push_back(query);
    }
    const bool is_planned = options_.partitions > 1 || is_incremental();
    if (is_planned)
      statistics_ = gather_statistics(cluster_, outlines_of(shuffled), catalogue_, supplies_, options_.partitions);
    if (options_.partitions > 1) std::erase_if(shuffled, [&](std::size_t query) { return is_too_large(query); });

    if (options_.single_shuffle) {
      add_stage(shuffled, true, is_planned);
    } else {
      for (const std::size_t query : shuffled) add_stage({query}, true, is_planned);
    }
    add_stage(local, false, false);
    return std::move(result_);
  }

 private:
  bool is_incremental() const { return !supplies_.changed_rows.empty(); }

  // Returns whether the query needs no shuffle.
  bool add_outlines(std::size_t query) {
    Outline whole = outline_of(queries_[query], supplies_.shapes, catalogue_);
    whole.query = static_cast<std::uint32_t>(query);
    const bool is_local = whole.is_local();
    if (is_local && whole.atoms == 1) {
      // No row is saved a journey, so the engine may as well be the one to filter them.
      Scan scan = catalogue_.scans[whole.legs[0].scan];
      scan.filter.clear();
      whole.legs[0].scan = catalogue_.add(std::move(scan));
    }
    outlines_[query] = {whole};
    if (is_incremental())
      outlines_[query] =
          outlines_of_change(whole, queries_[query].together.has_value(), supplies_.changed_rows, catalogue_);
    return is_local;
  }

  std::vector<Outline> outlines_of(std::span<const std::size_t> queries) const {
    std::vector<Outline> all;
    for (const std::size_t query : queries) all.insert(all.end(), outlines_[query].begin(), outlines_[query].end());
    return all;
  }

  bool is_too_large(std::size_t query) {
    Placement& placement = result_.placements[query];
    for (const Outline& outline : outlines_[query])
      tell_of_whole_tables(queries_[query], outline, statistics_, options_, supplies_.shapes, placement);
    return placement.refusal.has_value();
  }

  void add_stage(const std::vector<std::size_t>& queries, bool shuffled, bool is_planned) {
    if (queries.empty()) return;
    Plan plan{.shapes = supplies_.shapes,
              .origins = options_.origins,
              .settlements = settlements_,
              .shuffled = shuffled,
              .partitions = static_cast<std::uint32_t>(shuffled ? options_.partitions : 1),
              .catalogue = {catalogue_.scans, catalogue_.features}};
    if (is_planned) {
      lay_out(outlines_of(queries), statistics_, options_, plan, context_);
    } else {
      lay_out_whole(outlines_of(queries), plan);
    }
    for (const Layout& layout : plan.layouts) describe_layout(plan, layout, result_.placements[layout.outline.query]);
    add_freight(queries, plan);
    std::string bytes = to_wire(plan);
    const Dataset data = data_of(plan, bytes);
    result_.stages.push_back({data, std::move(bytes), queries, shuffled});
  }

  // A subquery reads whole tables, in which the gaps of slim rows would pass for nulls. So its columns always go.
  void add_freight(const std::vector<std::size_t>& queries, Plan& plan) const {
    ColumnsRead read, slim;
    for (const std::size_t query : queries) add_columns_read(queries_[query], read);
    for (Layout& layout : plan.layouts) {
      const Outline& outline = layout.outline;
      layout.takes_slim_rows = result_.placements[outline.query].copies_rows || outline.legs.size() > outline.atoms;
      if (layout.takes_slim_rows) add_columns_read(queries_[outline.query], slim);
    }
    for (const auto& [relation, columns] : read) {
      Freight& freight = plan.shipped.emplace_back(Freight{relation, std::vector(columns.begin(), columns.end())});
      const auto few = slim.find(relation);
      if (plan.partitions >= least_slim_partitions && few != slim.end() && few->second.size() < columns.size())
        freight.slim = std::vector(few->second.begin(), few->second.end());
    }
  }

  Dataset data_of(const Plan& plan, std::string_view bytes) {
    std::vector<ScanId> scans;
    std::vector<Record> markers;
    for (const Layout& layout : plan.layouts) {
      for (const Leg& leg : layout.outline.legs) scans.push_back(leg.scan);
      if (layout.outline.atoms == 0)
        markers.push_back({plan.key_of(plan.marker_tag(), layout.regions[0].grids[0].partitions[0])});
    }
    std::vector<Dataset> parts = pieces_of(scans, catalogue_, supplies_);
    if (parts.empty()) return cluster_.spread(markers, plan.partitions);
    if (plan.shuffled) parts = {cluster_.map(cluster_.unite(parts), make_task("route", bytes))};
    if (!markers.empty()) parts.push_back(cluster_.spread(markers, 1));
    const Dataset all = cluster_.unite(parts);
    return plan.shuffled ? cluster_.shuffle(all, plan.partitions) : all;
  }

  Cluster& cluster_;
  std::vector<Query> queries_;
  Supplies supplies_;
  PlanOptions options_;
  const Context& context_;

  std::vector<Settlements> settlements_;
  Catalogue catalogue_;
  std::vector<std::vector<Outline>> outlines_;  // by query
  Statistics statistics_;
  Exchange result_;
};

}  // namespace
}  // namespace planning

Exchange exchange(Cluster& cluster, std::span<const Query> queries, const Supplies& supplies,
                  const PlanOptions& options, const Context& context) {
  return planning::Exchanger(cluster, queries, supplies, options, context).run();
}

}  // namespace limno::cluster
