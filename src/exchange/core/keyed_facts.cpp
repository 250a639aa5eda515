#include "exchange/core/keyed_facts.h"

#include <algorithm>
#include <vector>

namespace limno::warehouse {
namespace {

struct Pending {
  std::vector<const Term*> open_columns;  // those with an unknown in them
  Buffer<RowId> rows;
};

// Returns the number of facts that it settled.
std::size_t sweep(const Facts& facts, std::span<const ColumnId> key, Pending& pending, std::span<std::uint8_t> frozen) {
  if (key.empty()) return 0;
  std::size_t kept = 0;
  for (const RowId row : pending.rows) {
    if (!has_rigid_key(facts, row, key, [&](Unknown unknown) { return frozen[unknown] != 0; })) {
      pending.rows[kept++] = row;
      continue;
    }
    for (const Term* column : pending.open_columns) {
      if (is_unknown(column[row])) frozen[unknown_of(column[row])] = 1;
    }
  }
  const std::size_t settled = pending.rows.size() - kept;
  pending.rows.resize(kept);
  return settled;
}

}  // namespace

Buffer<FactRef> freeze_keyed_facts(const Instance& instance, const ir::Mapping& mapping, std::span<std::uint8_t> frozen,
                                   const Context& context) {
  std::vector<Pending> pending(instance.targets.size());
  parallel_for(context, pending.size(), [&](std::size_t target, unsigned) {
    const Facts& facts = instance.targets[target];
    for (const Buffer<Term>& column : facts.columns) {
      if (std::ranges::any_of(column, is_unknown)) pending[target].open_columns.push_back(column.data());
    }
    if (!pending[target].open_columns.empty()) pending[target].rows = rows_below(facts.size);
  });

  // As many passes as there are targets settle a snowflake, in whatever order its tables stand.
  for (std::size_t pass = 0; pass < pending.size(); ++pass) {
    std::size_t settled = 0;
    for (ir::TargetId target = 0; target < pending.size(); ++target) {
      context.check_cancelled();
      settled += sweep(instance.targets[target], mapping.targets[target].key, pending[target], frozen);
    }
    if (settled == 0) break;
  }

  Buffer<FactRef> open;
  for (ir::TargetId target = 0; target < pending.size(); ++target) {
    context.check_cancelled();
    for (const RowId row : pending[target].rows) {
      const auto is_free = [&](const Term* column) {
        return is_unknown(column[row]) && frozen[unknown_of(column[row])] == 0;
      };
      if (std::ranges::any_of(pending[target].open_columns, is_free)) open.push_back({target, row});
    }
  }
  return open;
}

}  // namespace limno::warehouse
