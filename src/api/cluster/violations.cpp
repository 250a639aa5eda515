#include <algorithm>

#include "api/cluster/listings.h"
#include "api/violations_file.h"
#include "engine/detect.h"
#include "engine/violations.h"

namespace limno::cluster {
namespace detect {
namespace {

// The violations of one rule and side on one partition, and how many come before them.
struct NumberedShare {
  PartitionName partition;
  RuleId rule = 0;
  Side side = Side::added;
  Count before = 0;
};

struct RowlessViolation {
  std::string rule, problem;
  Side side = Side::added;
};

void wire_fields(auto& wire, WireOf<NumberedShare> auto& share) {
  wire(share.partition, share.rule, share.side, share.before);
}
void wire_fields(auto& wire, WireOf<RowlessViolation> auto& one) { wire(one.rule, one.problem, one.side); }

std::string listing_extras(ViolationsFile::Extras extras) {
  return to_wire(extras.triples, extras.change, extras.wide);
}

std::unique_ptr<ViolationsFile> open_violations_frame(Task& task, ViolationsFile::Extras& extras) {
  WireReader(task.arguments.get<std::string_view>())(extras.triples, extras.change, extras.wide);
  return ViolationsFile::open(open_frame_writer(task, ViolationsFile::columns(extras)), extras, task.context);
}

std::vector<RowlessViolation> rowless_violations(const Findings& findings) {
  std::vector<RowlessViolation> found;
  for (const RuleId id : findings.basis->chosen) {
    const ir::Rule& rule = findings.basis->agenda.rule(id);
    const Summary& summary = findings.summaries[id];
    if (summary.error) continue;
    for (const std::string& problem : rule.schema_findings) {
      if (findings.updates.empty()) found.push_back({rule.name, problem});
    }
    if (!rule.premise.atoms.empty()) continue;
    if (summary.added.violations > 0) found.push_back({rule.name, "", Side::added});
    if (summary.removed.violations > 0) found.push_back({rule.name, "", Side::removed});
  }
  return found;
}

// As the stages. Each rule's violations are numbered together, and `count` goes on past them all.
std::vector<std::vector<NumberedShare>> number_shares(const Findings& findings, Count& count) {
  const Agenda& agenda = findings.basis->agenda;
  std::vector<std::vector<NumberedShare>> numbered(findings.stages.size());
  std::vector<std::pair<std::size_t, const CountedStage::Share*>> shares;
  for (std::size_t stage = 0; stage < numbered.size(); ++stage) {
    for (const CountedStage::Share& share : findings.stages[stage].shares) shares.emplace_back(stage, &share);
  }
  std::ranges::stable_sort(shares, {}, [](const auto& one) { return one.second->rule; });
  for (const auto& [stage, share] : shares) {
    const RuleId id = share->rule;
    if (!findings.is_counted(id) || agenda.is_helper(id) || agenda.rule(id).premise.atoms.empty()) continue;
    for (const auto& [side, size] : {std::pair{Side::removed, share->removed}, std::pair{Side::added, share->added}}) {
      if (size > 0)
        numbered[stage].push_back({share->partition, id, side, std::exchange(count, checked_sum(count, size))});
    }
  }
  return numbered;
}

Dataset violations_frame(Cluster& cluster, const Findings& findings) {
  const std::vector<RowlessViolation> rowless = rowless_violations(findings);
  Count count = rowless.size();
  const std::vector<std::vector<NumberedShare>> shares = number_shares(findings, count);
  const ViolationsFile::Extras extras{reads_graphs(findings.basis->agenda), !findings.updates.empty(),
                                      count > INT64_MAX};
  const std::vector<OutputColumn> columns = ViolationsFile::columns(extras);

  std::vector<Dataset> frames;
  for (std::size_t stage = 0; stage < shares.size(); ++stage) {
    if (shares[stage].empty()) continue;
    const std::string task = make_task("list violations", findings.basis->rules.recipe, listing_extras(extras),
                                       findings.stages[stage].work, shares[stage]);
    frames.push_back(tabulate_as(cluster, findings.stages[stage].data, task, columns));
  }
  if (!rowless.empty() || frames.empty()) {
    frames.push_back(tabulate_as(cluster, cluster.spread({{0, to_wire(rowless)}}, 1),
                                 make_task("list rowless", listing_extras(extras)), columns));
  }
  return frames.size() == 1 ? frames.front() : cluster.unite(frames);
}

}  // namespace

void list_partition_violations(Task& task, const Agenda& agenda) {
  ViolationsFile::Extras extras;
  const std::unique_ptr<ViolationsFile> out = open_violations_frame(task, extras);
  const auto work = task.arguments.get<Assignment>();
  auto shares = task.arguments.get<std::vector<NumberedShare>>();
  Partition partition(agenda, work, task);
  std::erase_if(shares, [&](const NumberedShare& share) { return share.partition != partition.name(); });
  if (shares.empty()) return;

  Runtime& runtime = partition.runtime();
  const std::vector<TablePtr> tables =
      without_gaps(place_all(partition.pieces(), partition.received().shapes(), task.context).tables, agenda);
  for (const NumberedShare& share : shares) {
    const Assignment::Item& item = *std::ranges::find(work.items, share.rule, &Assignment::Item::rule);
    const RuleRows rows(agenda.program, agenda.rule(share.rule), tables, agenda.keys, agenda.prefixes);
    if (extras.change) out->set_change(share.side == Side::added);
    out->set_written(share.before);
    partition.for_parts(item, partition.blocks(item), share.side, [&](const Part& part) {
      Detection found;
      count_violations(part.rule, part.inputs, found, runtime);
      list_violations(part.rule, found, runtime, [&](std::size_t breach, const Tuples& some) {
        for_batches(some, breach, task.context, [&](const ViolationBatch& batch) { out->write(rows, batch); });
        return true;
      });
    });
    runtime.matches.clear();
  }
}

void list_rowless_violations(Task& task) {
  ViolationsFile::Extras extras;
  const std::unique_ptr<ViolationsFile> out = open_violations_frame(task, extras);
  for (const RowlessViolation& one : from_wire<std::vector<RowlessViolation>>(task.input.records.front().bytes)) {
    if (extras.change) out->set_change(one.side == Side::added);
    out->write_rowless(one.rule, one.problem);
  }
}

}  // namespace detect

Listing violations(Cluster& cluster, const Findings& findings, const JobOptions& job) {
  return detect::run_listing(job, [&](const Job& /*job*/) { return detect::violations_frame(cluster, findings); });
}

}  // namespace limno::cluster
