#include "cluster/detect/round.h"

#include <algorithm>

#include "cluster/detect/homes.h"

namespace limno::cluster::detect {
namespace {

bool needs_merging(const ir::Rule& rule, const Placement& placement, const Round& round) {
  if (rule.dependency) return placement.splits_keys && round.generation == 0;
  return counts_rows(rule) && (placement.shares_rows || round.generation > 0);
}

Dataset parcels_in(Cluster& cluster, Dataset found, Delivery first, Delivery last, std::size_t homes) {
  return cluster.between(found, parcel_key(first, homes, 0), parcel_key(last, homes, homes - 1));
}

Dataset merged_at_homes(Cluster& cluster, Dataset parcels, const Round& round) {
  return cluster.map(cluster.shuffle(parcels, round.homes),
                     make_task("merge parcels", round.subject, round.homes, round.generation, round.examples));
}

void add_surveys(Cluster& cluster, const Round& round, std::vector<Dataset>& results) {
  std::vector<RuleId> rules = round.surveyed;
  std::erase_if(rules, [&](RuleId id) { return round.agenda.is_helper(id); });
  for (const bool are_deleted : {false, true}) {
    const std::vector<Dataset>& pieces = are_deleted ? round.deleted_pieces : round.new_pieces;
    if (pieces.empty()) continue;
    results.push_back(cluster.map(cluster.unite(pieces), make_task("survey rows", round.subject, rules, are_deleted)));
  }
}

void take_in(const std::vector<Record>& records, const Round& round, Counted& counted) {
  for (const Record& record : records) {
    if (record.key == survey_key) {
      counted.survey.add(from_wire<Survey>(record.bytes));
      continue;
    }
    auto digest = from_wire<Digest>(record.bytes);
    counted.blocks += digest.blocks;
    if (digest.stage && counted.stages[*digest.stage].shuffled) counted.rows_shipped += digest.rows;
    for (Summary& summary : digest.rules) {
      if (digest.stage && (summary.added.violations > 0 || summary.removed.violations > 0)) {
        counted.stages[*digest.stage].shares.push_back(
            {digest.partition, summary.rule, summary.added.violations, summary.removed.violations});
      }
      counted.rules[summary.rule].merge(std::move(summary), round.examples);
    }
  }
}

// Only the earlier counts of the rows whose counts moved go home again.
void settle_rows(Cluster& cluster, const Round& round, Counted& counted) {
  std::vector<std::pair<RuleId, std::optional<std::vector<GlobalId>>>> moved;
  for (Summary& summary : counted.rules) {
    if (summary.error || (summary.moved && summary.moved->empty())) continue;
    moved.emplace_back(summary.rule, std::exchange(summary.moved, std::nullopt));
  }
  if (moved.empty()) return;
  std::vector parcels{*counted.counts};
  if (round.earlier_counts) {
    parcels.push_back(cluster.map(*round.earlier_counts, make_task("sift parcels", round.homes, moved)));
  }
  take_in(cluster.collect(merged_at_homes(cluster, cluster.unite(parcels), round), "counting rows"), round, counted);
}

}  // namespace

Counted plan_round(Cluster& cluster, const Round& round, const Context& context) {
  const Agenda& agenda = round.agenda;
  Counted counted{.survey = Survey::of_nothing(agenda)};
  for (RuleId id = 0; id < agenda.program.rules.size(); ++id) counted.rules.push_back({.rule = id});
  if (round.rules.empty()) return counted;

  std::vector<Query> queries;
  for (const RuleId id : round.rules) queries.push_back(query_of(agenda, id, round.generation > 0));
  Exchange spread = exchange(cluster, queries, round.supplies, round.options, context);
  for (std::size_t query = 0; query < queries.size(); ++query) {
    const Placement& placement = spread.placements[query];
    counted.rules[round.rules[query]].error = placement.refusal;
    for (const Diagnostic& note : placement.notes) counted.notes.emplace_back(round.rules[query], note);
    counted.split += placement.split_blocks;
  }
  for (Stage& stage : spread.stages) {
    Assignment work{.plan = std::move(stage.plan), .generation = round.generation, .changes = round.changes};
    for (const std::size_t query : stage.queries) {
      const RuleId id = round.rules[query];
      work.items.push_back({query, id, needs_merging(agenda.rule(id), spread.placements[query], round)});
    }
    counted.stages.push_back({stage.data, std::move(work), stage.shuffled});
  }
  return counted;
}

Counted count_round(Cluster& cluster, const Round& round, const Context& context) {
  Counted counted = plan_round(cluster, round, context);
  std::vector<Dataset> results, parcels;
  bool any_merged = false;
  for (std::size_t place = 0; place < counted.stages.size(); ++place) {
    const Assignment& work = counted.stages[place].work;
    Dataset found = cluster.map(counted.stages[place].data,
                                make_task("count blocks", round.subject, work, place, round.homes, round.examples));
    const auto has_parcels = [&](const Assignment::Item& item) {
      return item.merged || counts_rows(round.agenda.rule(item.rule));
    };
    if (std::ranges::any_of(work.items, has_parcels)) parcels.push_back(found = cluster.keep(found));
    any_merged = any_merged || std::ranges::any_of(work.items, &Assignment::Item::merged);
    results.push_back(cluster.between(found, digest_key, digest_key));
  }
  if (!parcels.empty()) {
    const Dataset all = cluster.unite(parcels);
    counted.counts = parcels_in(cluster, all, Delivery::sent, Delivery::kept, round.homes);
    if (any_merged && round.generation == 0) {
      results.push_back(
          merged_at_homes(cluster, parcels_in(cluster, all, Delivery::sent, Delivery::sent, round.homes), round));
    }
  }
  add_surveys(cluster, round, results);
  if (!results.empty()) take_in(cluster.collect(cluster.unite(results), "checking the rules"), round, counted);
  if (round.generation > 0) settle_rows(cluster, round, counted);

  for (Summary& summary : counted.rules) {
    if (round.agenda.rule(summary.rule).premise.atoms.size() == 1) {
      for (Totals* totals : {&summary.added, &summary.removed})
        totals->rows = static_cast<std::uint64_t>(totals->violations);
    }
    if (round.agenda.rule(summary.rule).dependency) continue;
    for (Totals* totals : {&summary.added, &summary.removed}) totals->excess = totals->rows;
  }
  return counted;
}

}  // namespace limno::cluster::detect
