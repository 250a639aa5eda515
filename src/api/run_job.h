#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "base/context.h"
#include "limno/result.h"
#include "report/report.h"
#include "table/value.h"

namespace limno {

// What JobOptions come to.
struct Job {
  Context context;
  Value now;
};

// Runs `work` with the threads, memory and clock that `options` ask for. Whatever ends it early goes into `report`.
Result run_job(const JobOptions& options, std::shared_ptr<Report> report, const std::function<void(const Job&)>& work);

// What the clock reads, to the second.
Value current_time();

// Runs one step that others can do without, and tells why it failed, if it did. Cancelled passes through.
std::optional<Diagnostic> attempt(const std::function<void()>& step);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace limno
