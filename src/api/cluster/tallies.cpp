#include "api/cluster/tallies.h"

#include <algorithm>
#include <map>
#include <set>

#include "api/bare_report.h"
#include "api/cluster/agendas.h"
#include "api/cluster/sources.h"
#include "cluster/detect/homes.h"
#include "cluster/detect/round.h"
#include "engine/detect.h"
#include "engine/violations.h"

namespace limno::cluster {
namespace {

using detect::RuleId;

// The violations whose ids one `collect` may bring.
constexpr Count most_ids_at_once = 2'000'000;

using ListedIds = std::vector<std::vector<GlobalId>>;

struct DegreeClass {
  ir::RelationId relation = 0;
  Count degree = 0;
  std::uint64_t rows = 0;
};

void wire_fields(auto& wire, WireOf<DegreeClass> auto& one) { wire(one.relation, one.degree, one.rows); }

// The executors cannot tell which columns have no null anywhere.
std::vector<discovery::RuleScope> scopes_on_cluster(const ir::Program& program, const ir::Rule& rule) {
  return discovery::scopes_of(program, rule, [](ir::RelationId, ColumnId) { return true; });
}

bool reads_one_relation(const ir::Rule& rule) {
  const std::vector<ir::Atom>& atoms = rule.premise.atoms;
  return std::ranges::all_of(atoms, [&](const ir::Atom& atom) { return atom.relation == atoms[0].relation; });
}

class ClusterTally {
 public:
  ClusterTally(Cluster& cluster, const SpreadRules& spread, const Context& context)
      : cluster_(cluster),
        spread_(spread),
        agenda_(detect::agenda_of(with_scopes(spread.loaded.bound), spread.shapes, spread.loaded.prefixes)),
        subject_(std::string(scoped_subject_mark) + spread.recipe),
        homes_(cluster.workers()),
        tallies_(agenda_.program.rules.size()) {
    for (auto id = static_cast<RuleId>(spread.loaded.bound.program.rules.size()); id < tallies_.size(); ++id) {
      scope_ids_.emplace(agenda_.rule(id).name, id);
    }
    count(context);
    fetch_degrees();
    fetch_ids();
  }

  discovery::Measured measure(RuleId id) {
    if (const auto& error = counted_.rules[id].error) return {.failure = error->message};
    discovery::RuleTally tally = std::move(tallies_[id]);
    tally.violations = counted_.rules[id].added.violations;
    tally.excess = counted_.rules[id].added.excess;
    for (const discovery::RuleScope& scope : scopes_on_cluster(agenda_.program, agenda_.rule(id))) {
      if (!scope.answers) {
        tally.cover(scope.relation, spread_.shapes[scope.like].rows);
        continue;
      }
      const RuleId scope_id = scope_ids_.at(scope.answers->name);
      const detect::Summary& found = counted_.rules[scope_id];
      if (found.error) return {.failure = found.error->message};
      if (reads_one_relation(*scope.answers)) tally.cover(scope.answers->premise.atoms[0].relation, found.added.rows);
      for (const auto& [relation, counts] : tallies_[scope_id].degrees) {
        std::uint64_t rows = 0;
        for (const auto& [degree, count] : counts) rows += count;
        tally.cover(relation, rows);
      }
    }
    return {discovery::measures_of(agenda_.rule(id), std::move(tally))};
  }

 private:
  void count(const Context& context) {
    for (const BoundRule& rule : spread_.loaded.bound.rules) {
      if (!rule.index) continue;
      const auto id = static_cast<RuleId>(*rule.index);
      candidates_.push_back(id);
      for (const discovery::RuleScope& scope : scopes_on_cluster(agenda_.program, agenda_.rule(id))) {
        if (scope.answers) scopes_.insert(scope_ids_.at(scope.answers->name));
      }
    }
    detect::Round round{.agenda = agenda_,
                        .subject = subject_,
                        .rules = candidates_,
                        .supplies = {.shapes = spread_.shapes},
                        .options = {.origins = false},
                        .homes = homes_};
    round.rules.insert(round.rules.end(), scopes_.begin(), scopes_.end());
    for (const std::optional<Relation>& relation : spread_.relations) {
      round.supplies.pieces.push_back(relation ? relation->pieces : Dataset());
    }
    counted_ = detect::count_round(cluster_, round, context);
  }

  Count violations_of(RuleId id) const { return counted_.rules[id].error ? 0 : counted_.rules[id].added.violations; }

  std::vector<RuleId> candidates_that_need(discovery::TallyDetail detail) const {
    std::vector<RuleId> ids = candidates_;
    std::erase_if(ids,
                  [&](RuleId id) { return discovery::detail_needed(agenda_.rule(id), violations_of(id)) != detail; });
    return ids;
  }

  void fetch_degrees() {
    std::vector<RuleId> ids = candidates_that_need(discovery::TallyDetail::degrees);
    for (const RuleId id : scopes_) {
      if (violations_of(id) > 0 && !reads_one_relation(agenda_.rule(id))) ids.push_back(id);
    }
    if (ids.empty() || !counted_.counts) return;
    const Dataset at_homes = cluster_.shuffle(*counted_.counts, homes_);
    for (const Record& record :
         cluster_.collect(cluster_.map(at_homes, make_task("count degrees", subject_, ids)), "counting support")) {
      for (const DegreeClass& one : from_wire<std::vector<DegreeClass>>(record.bytes)) {
        tallies_[record.key].degrees[one.relation][one.degree] += one.rows;
      }
    }
  }

  void fetch_ids() {
    std::vector<RuleId> batch;
    Count violations = 0;
    for (const RuleId id : candidates_that_need(discovery::TallyDetail::listed)) {
      tallies_[id].listed.resize(agenda_.rule(id).premise.atoms.size());
      batch.push_back(id);
      violations += violations_of(id);
      if (violations < most_ids_at_once) continue;
      fetch_ids_of(std::exchange(batch, {}));
      violations = 0;
    }
    if (!batch.empty()) fetch_ids_of(batch);
  }

  void fetch_ids_of(const std::vector<RuleId>& ids) {
    std::vector<Dataset> lists;
    for (const detect::CountedStage& stage : counted_.stages) {
      if (std::ranges::none_of(stage.shares, [&](const auto& share) { return std::ranges::count(ids, share.rule); }))
        continue;
      lists.push_back(cluster_.map(stage.data, make_task("list violating ids", subject_, stage.work, ids)));
    }
    for (const Record& record : cluster_.collect(cluster_.unite(lists), "counting exceptions")) {
      ListedIds& listed = tallies_[record.key].listed;
      const auto more = from_wire<ListedIds>(record.bytes);
      for (std::size_t atom = 0; atom < listed.size(); ++atom) {
        listed[atom].insert(listed[atom].end(), more[atom].begin(), more[atom].end());
      }
    }
  }

  Cluster& cluster_;
  const SpreadRules& spread_;
  detect::Agenda agenda_;
  std::string subject_;
  std::size_t homes_;
  std::vector<discovery::RuleTally> tallies_;  // as the agenda's rules
  std::map<std::string, RuleId> scope_ids_;
  std::vector<RuleId> candidates_;
  std::set<RuleId> scopes_;  // of the candidates
  detect::Counted counted_;
};

}  // namespace

BoundProgram with_scopes(BoundProgram bound) {
  std::vector<ir::Rule> scopes;
  std::set<std::string> names;
  for (const ir::Rule& rule : bound.program.rules) {
    for (discovery::RuleScope& scope : scopes_on_cluster(bound.program, rule)) {
      if (scope.answers && names.insert(scope.answers->name).second) scopes.push_back(*std::move(scope.answers));
    }
  }
  std::ranges::move(scopes, std::back_inserter(bound.program.rules));
  return bound;
}

void count_degrees(Task& task, const detect::Agenda& agenda) {
  const auto wanted = task.arguments.get<std::vector<RuleId>>();
  std::map<std::pair<RuleId, ir::RelationId>, std::vector<detect::CountList>> lists;
  for (const RecordView& record : task.input.records) {
    for (detect::CountList& list : from_wire<detect::Parcel>(record.bytes).counts) {
      if (std::ranges::count(wanted, list.rule) == 0) continue;
      lists[{list.rule, agenda.rule(list.rule).premise.atoms[list.atom].relation}].push_back(std::move(list));
    }
  }
  for (const auto& [place, of_relation] : lists) {
    std::size_t slots = 0;
    for (const detect::CountList& list : of_relation) slots = std::max(slots, std::size_t{list.slots.back()} + 1);
    RowCounts counts(slots);
    for (const detect::CountList& list : of_relation) list.add_to(counts);
    counts.finish();
    const Count atoms = is_symmetric(agenda.rule(place.first)) ? 2 : 1;
    std::map<Count, std::uint64_t> rows;
    counts.for_each([&](RowId /*slot*/, Count count) { ++rows[discovery::rounded_degree(atoms * count)]; });
    std::vector<DegreeClass> classes;
    for (const auto& [degree, number] : rows) classes.push_back({place.second, degree, number});
    task.output.record(place.first, to_wire(classes));
  }
}

void list_violating_ids(Task& task, const detect::Agenda& agenda) {
  const auto work = task.arguments.get<detect::Assignment>();
  const auto wanted = task.arguments.get<std::vector<RuleId>>();
  detect::Partition partition(agenda, work, task);
  Runtime& runtime = partition.runtime();
  for (const detect::Assignment::Item& item : work.items) {
    if (std::ranges::count(wanted, item.rule) == 0) continue;
    const std::vector<ir::Atom>& atoms = agenda.rule(item.rule).premise.atoms;
    ListedIds ids(atoms.size());
    const auto take_ids = [&](const ViolationBatch& batch) {
      for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
        const Piece& piece = partition.pieces()[atoms[atom].relation];
        for (const RowId row : batch.rows[atom].first(batch.size)) ids[atom].push_back(piece.id(row));
      }
    };
    partition.for_parts(item, partition.blocks(item), detect::Side::added, [&](const detect::Part& part) {
      Detection found;
      count_violations(part.rule, part.inputs, found, runtime);
      if (found.violations == 0) return;
      list_violations(part.rule, found, runtime, [&](std::size_t breach, const Tuples& some) {
        for_batches(some, breach, task.context, take_ids);
        return true;
      });
    });
    runtime.matches.clear();
    if (!ids[0].empty()) task.output.record(item.rule, to_wire(ids));
  }
}

std::vector<discovery::Measured> measure_on_cluster(Cluster& cluster, const RulesFile& file,
                                                    std::span<const std::string> rules, const Job& job) {
  BareReport report;  // each mistake is told by the rules that it stops
  const SpreadRules spread = spread_rules(cluster, file, job, report);
  for (const SourceReport& source : spread.sources) {
    if (source.error) throw Error(*source.error);
  }
  ClusterTally tally(cluster, spread, job.context);
  std::vector<discovery::Measured> measured;
  for (const std::string& name : rules) {
    const BoundRule& rule = *std::ranges::find(spread.loaded.bound.rules, name, &BoundRule::name);
    measured.push_back(rule.index ? tally.measure(static_cast<RuleId>(*rule.index))
                                  : discovery::Measured{.failure = rule.mistakes.at(0).message});
  }
  return measured;
}

}  // namespace limno::cluster
