#pragma once

#include <optional>
#include <vector>

#include "exchange/chase/left_side.h"

namespace limno::warehouse::chasing {

// The right side of a map that equates values.
class Equator {
 public:
  Equator(const ir::Mapping& mapping, std::size_t map, FactStore& store, const Context& context);

  // What `fire` needs of each match: both sides of each equation in turn.
  const ir::Exprs& values() const { return values_; }
  void fire(const Matches& matches);

 private:
  struct TargetColumn {
    ir::TargetId target = 0;
    ColumnId column = 0;
  };

  // Returns whether a cell was overruled.
  bool equate(const Matches& matches, std::size_t item, std::size_t left, bool may_overrule);

  std::size_t map_;
  FactStore& store_;
  const Context& context_;
  ir::Exprs values_;
  std::vector<std::optional<TargetColumn>> columns_;  // of each value that is just a target's column
  std::size_t overruling_rounds_ = 0;
};

}  // namespace limno::warehouse::chasing
