#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "api/chased_rules.h"
#include "api/compared_warehouse.h"
#include "api/split.h"
#include "report/reconcile_report.h"

namespace limno {

// Words the findings of a comparison. Any thread may call it.
class FindingDescriber {
 public:
  // Both must outlive it, and nothing else may use `chased` during its calls.
  FindingDescriber(const ComparedWarehouse& compared, ChasedRules& chased);

  // The findings of the comparison come first, and then the conflicts among the sources.
  std::size_t size() const { return compared_.comparison.findings.size() + chased_.conflicts().size(); }
  ShownFinding show(std::size_t index) const;

  // The counts of each target, with its root causes and the first `examples` of each kind.
  std::vector<TargetReport> summarise(std::size_t examples, const Context& context) const;

 private:
  void add_fact(const warehouse::Finding& finding, ShownFinding& shown) const;
  void add_rows(const warehouse::Finding& finding, ShownFinding& shown) const;
  ShownFinding show_conflict(std::size_t index) const;
  std::string moved_hint(const warehouse::Finding& finding) const;
  std::vector<std::string> reference_hints(const warehouse::Finding& finding) const;
  BlockedCounts blocked_by(std::span<const std::size_t> causes) const;

  const ComparedWarehouse& compared_;
  ChasedRules& chased_;
  mutable std::mutex chased_lock_;
  // The targets of the findings that wait on each finding, between two offsets.
  Buffer<std::size_t> offsets_;
  Buffer<ir::TargetId> waiting_;
  Buffer<warehouse::FactRef> owners_;  // for each unknown, the fact whose id it is
};

// Tells the split which real rows the comparison found fault with.
void mark_bad_rows(const ComparedWarehouse& compared, Split& split);

}  // namespace limno
