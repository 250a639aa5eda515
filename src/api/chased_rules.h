#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "api/loaded_rules.h"
#include "engine/lineage.h"
#include "exchange/chase.h"
#include "exchange/core.h"
#include "exchange/output/master.h"
#include "report/derivations.h"

namespace limno {

struct ChaseOptions {
  std::optional<std::uint64_t> max_steps;
  std::uint64_t budget = warehouse::default_search_budget;
  bool core = true;  // else the universal solution stays as it is
};

// What the warehouse must hold, and the means to tell people about it. For one thread at a time.
class ChasedRules {
 public:
  // `loaded` has a mapping, and with `context` must outlive it. Throws Error for a cycle with no step limit, and when
  // that limit stops the chase. A core that may not be minimal adds a remark to `report`.
  ChasedRules(const LoadedRules& loaded, const ChaseOptions& options, const Context& context, Report& report);
  ChasedRules(const ChasedRules&) = delete;
  ChasedRules& operator=(const ChasedRules&) = delete;

  const ir::Mapping& mapping() const { return mapping_; }
  const Schema& schema(ir::TargetId target) const;
  std::span<const TablePtr> tables() const { return tables_; }
  warehouse::Constants& constants() { return constants_; }
  const warehouse::Instance& instance() const { return chased_.instance; }
  // To change constants in, and nothing else.
  warehouse::Facts& facts(ir::TargetId target) { return chased_.instance.targets[target]; }
  const std::vector<warehouse::SourceConflict>& conflicts() const { return chased_.conflicts; }
  // Whether the instance is known to be the core.
  bool minimal() const { return minimal_; }
  const warehouse::UnknownNames& unknown_names();

  // An unknown has the name that `exchange` and the master table give it.
  ShownCell show(ir::TargetId target, ColumnId column, warehouse::Term term);
  // With rows of views traced to their sources.
  ShownDerivation behind(warehouse::FactRef fact, std::size_t most_rows);
  ShownConflict show(const warehouse::SourceConflict& conflict);
  std::vector<ShownConflict> first_conflicts(std::size_t most);

  // Returns its number of rows. Targets that are left out add a remark to `report`.
  std::uint64_t write_master(const std::filesystem::path& path, const warehouse::MasterPlan& plan, Report& report);

 private:
  ShownDerivation show(const warehouse::Derivation& derivation, std::size_t most_rows);

  const ir::Mapping& mapping_;
  const Context& context_;
  std::vector<TablePtr> tables_;  // as the mapping's relations, with the views that maps range over
  LineageTracer tracer_;
  warehouse::Constants constants_;
  warehouse::Chased chased_;
  bool minimal_ = false;
  std::optional<warehouse::UnknownNames> unknown_names_;
};

}  // namespace limno
