#pragma once

#include "discover/miner.h"

namespace limno::discovery {

// One of the three functions is set.
struct Miner {
  std::string_view subject;  // what it looks for, in a note
  std::vector<Family> kinds;
  Candidates (*of_table)(const MinedTable&, Mining&) = nullptr;
  Candidates (*of_tables)(std::span<const MinedTable>, Mining&) = nullptr;
  Candidates (*of_graph)(const MinedGraph&, Mining&) = nullptr;
};

const std::vector<Miner>& miners();

}  // namespace limno::discovery
