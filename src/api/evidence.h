#pragma once

#include <optional>
#include <vector>

#include "api/loaded_rules.h"
#include "repair/suspects.h"

namespace limno {

// load_rules with every column, since any may hold a misfit or lend evidence.
LoadedRules load_all_columns(RulesFile& file, const Job& job, Report& report);

// What all rules find in some tables, wherever those came from.
class Evidence {
 public:
  // `tables` is as Engine takes it. A rule that cannot be evaluated adds its error to `report`, and is left out.
  // `program` and `context` must outlive it.
  Evidence(const ir::Program& program, std::vector<TablePtr> tables, const Context& context, Report& report);

  // As the program's rules.
  const std::vector<std::optional<Detection>>& detections() const { return detections_; }

  // The same, as blame::Scene takes them.
  std::vector<const Detection*> found() const;
  Engine& engine() { return engine_; }

  blame::Suspects rank(const blame::Options& options);

 private:
  const ir::Program& program_;
  const Context& context_;
  Engine engine_;
  std::vector<std::optional<Detection>> detections_;
};

}  // namespace limno
