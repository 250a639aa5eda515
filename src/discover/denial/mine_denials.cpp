#include "discover/denial/pair_search.h"
#include "discover/denial/quantities.h"
#include "discover/denial/row_rules.h"
#include "discover/miner.h"

namespace limno::discovery {

Candidates mine_denials(const MinedTable& table, Mining& mining) {
  denial::Search search{.table = table, .mining = mining, .random = Random(mining.seed)};
  search.sample = denial::read_sample(table, table.sample, search.random);
  search.held_out = denial::read_sample(table, table.held_out, search.random);

  const std::vector<ColumnId> quantities = find_quantities(search);
  std::vector<denial::Comparison> comparisons = find_comparisons(search, quantities);
  const std::vector<denial::Equation> equations = find_equations(search, quantities);
  drop_implied(comparisons, equations, search);

  Candidates candidates;
  for (const auto& equation : equations) candidates.push_back(describe(table, equation));
  for (const auto& comparison : comparisons) candidates.push_back(describe(table, comparison));
  for (const auto& rule : find_pair_rules(search, quantities, comparisons, equations)) {
    candidates.push_back(describe(table, rule));
  }
  return candidates;
}

}  // namespace limno::discovery
