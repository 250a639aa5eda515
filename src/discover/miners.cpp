#include "discover/miners.h"

namespace limno::discovery {

const std::vector<Miner>& miners() {
  using enum Family;
  static const std::vector<Miner> all = {
      {.subject = "keys and dependencies", .kinds = {key, dependency, conditional}, .of_table = mine_dependencies},

      {.subject = "rules on one column", .kinds = {required, type, values, range, format}, .of_table = mine_columns},

      {.subject = "order and denial constraints", .kinds = {order, denial}, .of_table = mine_denials},

      {.subject = "foreign keys", .kinds = {reference, across}, .of_tables = mine_links},

      {.subject = "matching rules", .kinds = {matching}, .of_tables = mine_matches},

      {.subject = "rules on graphs", .kinds = {graph}, .of_graph = mine_graph},
  };
  return all;
}

}  // namespace limno::discovery
