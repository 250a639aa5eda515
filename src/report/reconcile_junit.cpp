#include <algorithm>
#include <iterator>

#include "report/check_junit.h"
#include "report/reconcile_report.h"

namespace limno {
namespace {

TestCase case_of(const TargetReport& target) {
  TestCase test{.group = "targets", .name = target.name, .status = target.status()};
  for (const FindingGroup& group : target.groups) {
    test.message += (test.message.empty() ? "" : "; ") + group_title(group);
    test.details.insert(test.details.end(), group.patterns.begin(), group.patterns.end());
    for (const ShownFinding& example : group.examples) {
      std::ranges::move(finding_lines(example), std::back_inserter(test.details));
    }
  }
  if (test.message.empty() && test.status != Status::pass) test.message = "some rows wait on findings in other targets";
  return test;
}

}  // namespace

std::string to_junit(const ReconcileReport& report) {
  std::vector<TestCase> cases;
  cases.reserve(report.targets.size() + 1);
  for (const TargetReport& target : report.targets) cases.push_back(case_of(target));
  if (report.source_conflicts > 0) {
    TestCase& test =
        cases.emplace_back(TestCase{"sources", "conflicts", Status::fail, 0, conflicts_title(report.source_conflicts)});
    for (const ShownConflict& conflict : report.conflicts) {
      std::ranges::move(conflict_passage(conflict), std::back_inserter(test.details));
    }
  }
  return to_junit(std::move(cases), report.checks);
}

}  // namespace limno
