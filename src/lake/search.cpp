#include "lake/search.h"

#include "lake/composite_keys.h"
#include "lake/key_matches.h"

namespace limno::lake {

std::vector<Candidate> find_candidates(const Index& index, std::span<const ColumnPtr> key, const Retrieval& retrieval,
                                       const Context& context) {
  if (key.empty() || retrieval.top == 0) return {};
  if (key.size() > 1) return find_composite_candidates(index, key, retrieval, context);
  const Column column = keys_of(*key.front(), retrieval.form, context);
  const std::vector<QueryKey> keys = query_keys(column);
  return best_candidates(index, match_keys(index, keys, retrieval, context), keys.size(), column.size, retrieval,
                         context);
}

}  // namespace limno::lake
