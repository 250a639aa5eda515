#include "exchange/term_column.h"

#include <algorithm>
#include <utility>

namespace limno::warehouse {

ColumnPtr term_column(std::span<const Term> terms) {
  Column column{.type = term_type, .size = terms.size(), .ints = IntVector::copy_of(terms)};
  const auto is_void = [](Term term) { return term == null_term || term == spoilt_term; };
  if (std::ranges::none_of(terms, is_void)) return share(std::move(column));
  column.states = Buffer<State>(terms.size());
  std::ranges::transform(terms, column.states.begin(),
                         [&](Term term) { return is_void(term) ? State::null : State::value; });
  column.count_states();
  return share(std::move(column));
}

}  // namespace limno::warehouse
