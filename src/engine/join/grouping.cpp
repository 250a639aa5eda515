#include "engine/join/grouping.h"

#include "engine/join/pair_keys.h"

namespace limno {

Grouping group_items(const CompositeKey& key, const KeyIndex& index, const Context& context) {
  Grouping grouping{index.find_all(key, context)};
  RowId* groups = grouping.group_of_item.data();
  for (RowId item = 0; item < key.size; ++item) {
    if (groups[item] < item) {
      groups[item] = groups[groups[item]];
    } else {
      groups[item] = static_cast<RowId>(grouping.first_items.size());
      grouping.first_items.push_back(item);
    }
  }
  return grouping;
}

Grouping group_items(const ir::Exprs& keys, const Tuples& tuples, Runtime& runtime) {
  if (tuples.size == 0) return {};
  std::vector<Comparison> equalities;
  for (const ir::ExprPtr& key : keys) equalities.push_back({ir::Op::same_value, key, key});
  const CompositeKey key = code_equalities(equalities, tuples, tuples, runtime).right;
  return group_items(key, *KeyIndex::of(key, key.size, runtime), runtime.context);
}

Grouping group_rows(std::vector<ColumnPtr> columns, std::size_t rows, Runtime& runtime) {
  ir::Exprs keys;
  for (ColumnId id = 0; id < columns.size(); ++id) keys.push_back(ir::column(0, id, columns[id]->type));
  const auto table = std::make_shared<const Table>(Table{.rows = rows, .columns = std::move(columns)});
  return group_items(keys, Tuples::all_rows(0, table), runtime);
}

}  // namespace limno
