#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/context.h"
#include "engine/detection.h"
#include "engine/tuning.h"
#include "table/table.h"

namespace limno {

// Some violations of one rule.
struct ViolationBatch {
  std::size_t size = 0;
  std::size_t breach = 0;
  std::vector<std::span<const RowId>> rows;  // for each atom of the premise, its row in each violation
};

// Finds violations. It keeps what rules can share (views, filters, keys, partitions), so one Engine serves a whole job.
// One thread at a time calls it; it runs others as `context` allows. `program` and `context` must outlive it.
class Engine {
 public:
  // `sources` is as program.relations: null for a source that no rule reads, and for a view that is yet to be computed.
  Engine(const ir::Program& program, std::vector<TablePtr> sources, const Context& context, Tuning tuning = {});
  ~Engine();

  // A view is computed when it is first asked for.
  TablePtr table(ir::RelationId relation);

  // Runs the one-row conditions of these rules in one pass over each table. Optional.
  void prepare(std::span<const ir::Rule* const> rules);

  Detection detect(const ir::Rule& rule, std::size_t examples);

  // Streams every violation in bounded memory, on the calling thread and in the same order for any number of threads.
  void list(const ir::Rule& rule, const Detection& detection, const std::function<void(const ViolationBatch&)>& take);

  // The value for each violation of an expression over the premise's variables, such as one of ir::scores_of(rule).
  // What `detect` last prepared for a similarity serves again. It may be called from within `list`.
  ColumnPtr evaluate(const ir::Rule& rule, const ir::ExprPtr& expr, const ViolationBatch& violations);

  // The plan and its blocks, as indented lines. It filters and partitions, but runs no kernel.
  std::vector<std::string> explain(const ir::Rule& rule);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace limno
