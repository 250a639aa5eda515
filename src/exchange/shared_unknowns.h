#pragma once

#include <cstdint>

#include "exchange/instance.h"
#include "exchange/maps.h"

namespace limno::warehouse {

// The unknowns that stand in more than one cell of an instance.
class SharedUnknowns {
 public:
  SharedUnknowns() = default;  // none
  SharedUnknowns(const Instance& instance, const Context& context);
  // Only the cells of these columns count.
  SharedUnknowns(const Instance& instance, const TargetColumns& columns, const Context& context);

  bool contains(Term term) const { return is_unknown(term) && !cells_.empty() && cells_[unknown_of(term)] > 1; }

 private:
  void count(const Buffer<Term>& column, const Context& context);

  Buffer<std::uint8_t> cells_;  // for each unknown, up to 2
};

}  // namespace limno::warehouse
