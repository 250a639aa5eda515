#pragma once

#include <optional>
#include <vector>

#include "engine/delta/index.h"
#include "engine/delta/index/number_set.h"
#include "engine/delta/stack_rows.h"

namespace limno::probing {

// A row's operand must stand in the relation `op` to the probe's value: an order, not_equal or different_value.
struct Limit {
  std::size_t operand = 0;  // in IndexSpec::ordered
  ir::Op op = ir::Op::less;
  bool loose = false;  // it is met too if either side is a misfit or spoilt
};

// A lookup has limits on at most so many operands, and at most one that is no order.
constexpr std::size_t most_limited_operands = 4;

struct ProbeBatch {
  std::size_t size = 0;
  std::vector<ColumnPtr> keys;    // as IndexSpec::keys
  std::vector<ColumnPtr> values;  // as the limits
};

// Asks for the rows that have the keys of some probe, and are within all its limits.
struct Lookup {
  const IndexSpec& spec;
  std::vector<bool> null_is_key;  // as IndexSpec::keys
  std::vector<Limit> limits;
  std::vector<ProbeBatch> batches;
  bool may_give_up = false;  // when it would find most of a large relation
};

// Those of the live rows, and perhaps more, each once and none of `left_out`. They have numbers, and these columns.
// Nothing if it gave up.
std::optional<std::vector<TablePtr>> look_up(const StoredRelation& relation, const Lookup& lookup,
                                             const NumberSet& left_out, const Schema& schema,
                                             std::span<const ColumnId> columns, const Context& context);

// Of an expression over variable 0.
ColumnPtr values_of(const ir::ExprPtr& expr, const TablePart& rows, const Context& context);

}  // namespace limno::probing
