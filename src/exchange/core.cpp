#include "exchange/core.h"

#include <utility>

#include "exchange/core/bulk_folding.h"
#include "exchange/core/folding.h"
#include "exchange/core/keyed_facts.h"

namespace limno::warehouse {
namespace {

template <typename T>
void keep_rows(Buffer<T>& cells, std::span<const RowId> rising_rows) {
  if (cells.empty()) return;
  for (std::size_t place = 0; place < rising_rows.size(); ++place) cells[place] = cells[rising_rows[place]];
  cells.resize(rising_rows.size());
}

void remove_erased(Instance& instance, const FactFinder& finder, const Context& context) {
  parallel_for(context, instance.targets.size(), [&](std::size_t target, unsigned) {
    Facts& facts = instance.targets[target];
    Buffer<RowId> kept;
    kept.reserve(facts.size);
    for (RowId row = 0; row < facts.size; ++row) {
      if (!finder.erased({static_cast<ir::TargetId>(target), row})) kept.push_back(row);
    }
    if (kept.size() == facts.size) return;
    for (Buffer<Term>& column : facts.columns) keep_rows(column, kept);
    keep_rows(facts.origins, kept);
    facts.size = kept.size();
  });
}

}  // namespace

// Each step is cheaper for a fact than the next, and only the last is needed for the result to be right.
bool reduce_to_core(Instance& instance, const ir::Mapping& mapping, std::uint64_t budget, const Context& context) {
  auto frozen = Buffer<std::uint8_t>::zeroed(instance.unknowns);
  Buffer<FactRef> open = freeze_keyed_facts(instance, mapping, frozen, context);
  if (open.empty()) return true;

  Reduction reduction(instance, mapping, frozen, std::move(open), context);
  drop_twin_blocks(reduction, context);
  reduction.list_holders();
  for (const FactRef fact : reduction.open_facts()) {
    if (reduction.is_open(fact)) reduction.freeze_if_rigid(fact);
  }
  fold_crowds(reduction, context);
  fold_open_facts(reduction, budget, context);

  const bool minimal = reduction.open_facts().empty();
  remove_erased(instance, reduction.finder(), context);
  return minimal;
}

}  // namespace limno::warehouse
