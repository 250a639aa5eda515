#pragma once

#include <memory>
#include <optional>

#include "api/baseline.h"
#include "api/loaded_rules.h"
#include "api/split.h"
#include "api/violations_file.h"
#include "limno/check.h"

namespace limno {

// Runs loaded rules one after another, and hands what each finds to the report and to the files that were asked for.
class CheckRun {
 public:
  // Throws Error if one of those files cannot be used. All arguments must outlive it.
  CheckRun(const CheckOptions& options, const LoadedRules& loaded, FileGuard& guard, const Context& context,
           CheckReport& report);

  // For a job that has bad rows of its own. The run adds those of its rules, and writes the files.
  void take_split(Split split) { split_ = std::move(split); }

  // `with_spreads` adds what the charts of a page need.
  void run(bool with_spreads);

 private:
  std::vector<double> prepare();
  void check_rule(const ir::Rule& rule, RuleReport& report, bool with_spreads);
  RuleRows rows_of(const ir::Rule& rule);
  void export_violations(const RuleRows& rows, const Detection& detection);
  void finish_files();

  const CheckOptions& options_;
  const LoadedRules& loaded_;
  const Context& context_;
  CheckReport& report_;
  std::vector<std::vector<ColumnId>> keys_;  // as the relations
  Engine engine_;
  std::optional<Baseline> baseline_;
  std::optional<Split> split_;
  std::unique_ptr<ViolationsFile> violations_;
};

}  // namespace limno
