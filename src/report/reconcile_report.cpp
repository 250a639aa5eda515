#include "report/reconcile_report.h"

#include <algorithm>

namespace limno {

std::uint64_t total_of(const BlockedCounts& blocks) {
  std::uint64_t total = 0;
  for (const auto& [target, count] : blocks) total += count;
  return total;
}

std::string_view ShownFinding::name() const { return of_sources ? "source_conflict" : verdict_name(verdict); }

Status TargetReport::status() const {
  Status status = count(warehouse::Verdict::matched) == expected ? Status::pass : Status::warn;
  for (const FindingGroup& group : groups) status = std::min(status, group.status());
  return status;
}

bool ReconcileReport::failed() const { return root_causes() > 0 || solution == false || checks.failed(); }

std::uint64_t ReconcileReport::total(warehouse::Verdict verdict) const {
  std::uint64_t sum = 0;
  for (const TargetReport& target : targets) sum += target.count(verdict);
  return sum;
}

std::uint64_t ReconcileReport::root_causes() const {
  std::uint64_t sum = 0;
  for (const TargetReport& target : targets) {
    for (const FindingGroup& group : target.groups) sum += group.status() == Status::fail ? group.count : 0;
  }
  return sum;
}

bool ReconcileReport::has_rows_out_of_scope() const {
  return std::ranges::any_of(targets, [](const TargetReport& target) { return target.out_of_scope > 0; });
}

std::vector<warehouse::Verdict> ReconcileReport::verdicts_found() const {
  std::vector<warehouse::Verdict> found;
  for (const warehouse::Verdict verdict : all_verdicts) {
    if (verdict == warehouse::Verdict::matched || total(verdict) > 0) found.push_back(verdict);
  }
  return found;
}

}  // namespace limno
