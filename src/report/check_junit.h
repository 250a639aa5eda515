#pragma once

#include <string>
#include <vector>

#include "report/check_report.h"

namespace limno {

struct TestCase {
  std::string group, name;
  Status status = Status::pass;
  double seconds = 0;
  std::string message;
  std::vector<std::string> details;
};

// For a job that runs a check among other things: its own cases, and then those of the check.
std::string to_junit(std::vector<TestCase> cases, const CheckReport& report);

}  // namespace limno
