#include "exchange/shared_unknowns.h"

namespace limno::warehouse {

SharedUnknowns::SharedUnknowns(const Instance& instance, const Context& context)
    : cells_(Buffer<std::uint8_t>::zeroed(instance.unknowns)) {
  for (const Facts& facts : instance.targets)
    for (const Buffer<Term>& column : facts.columns) count(column, context);
}

SharedUnknowns::SharedUnknowns(const Instance& instance, const TargetColumns& columns, const Context& context)
    : cells_(Buffer<std::uint8_t>::zeroed(columns.empty() ? 0 : instance.unknowns)) {
  for (const auto& [target, column] : columns) count(instance.targets[target].columns[column], context);
}

void SharedUnknowns::count(const Buffer<Term>& column, const Context& context) {
  context.check_cancelled();
  for (const Term term : column)
    if (is_unknown(term) && cells_[unknown_of(term)] < 2) ++cells_[unknown_of(term)];
}

}  // namespace limno::warehouse
