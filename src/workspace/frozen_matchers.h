#pragma once

#include <string>
#include <vector>

#include "rules/match_call.h"
#include "rules/syntax.h"
#include "workspace/store.h"

// In a workspace a pair keeps its score, whatever other rows come and go.
namespace limno {

// The documents behind one set of tfidf weights, and the name of the relation that holds the counts of their words.
struct WeightSource {
  std::string name;
  std::vector<ir::MatchCall::Documents> corpus;
};

// Makes each tfidf look its words up in `store`, which must outlive the program, and gives each model's calls the
// version of its files as part of their identity. Each result comes after those that its documents depend on.
std::vector<WeightSource> freeze_matchers(ir::Program& program, const syntax::File& file, const Store& store,
                                          const Context& context);

// Counts the words of those that the store lacks, or has damaged. `tables` is as for an Engine.
void count_new_weights(std::span<const WeightSource> weights, const ir::Program& program,
                       const std::vector<TablePtr>& tables, Store& store, const Context& context);
void drop_other_weights(std::span<const WeightSource> weights, Store& store);

}  // namespace limno
