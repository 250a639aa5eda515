#pragma once

#include <cstddef>
#include <span>

#include "exchange/search/term_index.h"

namespace limno::warehouse {

// Calls `visit` for each cell of the fact that holds a free unknown: one whose value is any_term.
template <typename Visit>
void for_each_free_unknown(const Instance& instance, FactRef fact, std::span<const Term> values, Visit visit) {
  for (const Buffer<Term>& column : instance.targets[fact.target].columns) {
    const Term term = column[fact.row];
    if (is_unknown(term) && values[unknown_of(term)] == any_term) visit(unknown_of(term));
  }
}

// Facts that free unknowns tie together. Blocks are in the order of their first facts, and keep their facts' order.
struct Blocks {
  Buffer<FactRef> facts;
  Buffer<std::size_t> ends;

  std::size_t size() const { return ends.size(); }
  std::size_t start(std::size_t block) const { return block == 0 ? 0 : ends[block - 1]; }
  std::span<const FactRef> operator[](std::size_t block) const {
    return {facts.data() + start(block), facts.data() + ends[block]};
  }
};

// `values` has a term for each unknown, any_term for those that are free. A fact with none is a block by itself.
Blocks split_into_blocks(const Instance& instance, std::span<const FactRef> facts, std::span<const Term> values,
                         const Context& context);

}  // namespace limno::warehouse
