#include "exchange/chase/equator.h"

#include "exchange/maps.h"

namespace limno::warehouse::chasing {
namespace {

// Other maps could make an overruled fact anew for ever. After this many rounds conflicts are only reported.
constexpr std::size_t most_overruling_rounds = 64;

}  // namespace

Equator::Equator(const ir::Mapping& mapping, std::size_t map, FactStore& store, const Context& context)
    : map_(map), store_(store), context_(context) {
  for (const ir::Equation& equation : mapping.maps[map].equations) {
    values_.insert(values_.end(), {equation.left, equation.right});
  }
  for (const ir::ExprPtr& value : values_) {
    columns_.emplace_back();
    if (value->op != ir::Op::column) continue;
    if (const auto target = target_of(mapping, mapping.maps[map], value->var))
      columns_.back() = {*target, value->column};
  }
}

void Equator::fire(const Matches& matches) {
  bool overruled = false;
  for (std::size_t item = 0; item < matches.size; ++item) {
    if (item % morsel_rows == 0) context_.check_cancelled();
    for (std::size_t left = 0; left < values_.size(); left += 2) {
      if (store_.canonical(matches.values[left][item]) == store_.canonical(matches.values[left + 1][item])) continue;
      overruled |= equate(matches, item, left, overruling_rounds_ < most_overruling_rounds);
    }
  }
  if (overruled) ++overruling_rounds_;
}

bool Equator::equate(const Matches& matches, std::size_t item, std::size_t left, bool may_overrule) {
  struct Side {
    Witnessed value;
    std::optional<CellRef> cell;
  };
  const auto side_of = [&](std::size_t index) -> Side {
    const MatchedTerms& value = matches.values[index];
    const std::optional<TargetColumn>& column = columns_[index];
    if (!column) return {{value[item], store_.history().record(map_, matches.rows, item)}};
    const CellRef cell{{column->target, value.row(item)}, column->column};
    return {store_.canonical(store_.witnessed(cell)), cell};
  };
  Side kept = side_of(left), dropped = side_of(left + 1);
  if (store_.equate(kept.value, dropped.value)) return false;

  // One match may have made both facts.
  const auto age = [](const Side& side) { return std::pair(side.value.cause, side.cell.value_or(CellRef()).fact); };
  if (age(dropped) < age(kept)) std::swap(kept, dropped);
  store_.report(map_, dropped.cell.value_or(kept.cell.value_or(CellRef())), kept.value, dropped.value);
  if (!may_overrule || !dropped.cell) return false;
  store_.overrule(*dropped.cell, kept.value);
  return true;
}

}  // namespace limno::warehouse::chasing
