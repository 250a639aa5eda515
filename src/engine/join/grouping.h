#pragma once

#include "engine/join/key_index.h"

namespace limno {

// Items with equal keys, in groups that are numbered in order of first sight.
struct Grouping {
  Buffer<RowId> group_of_item;
  Buffer<RowId> first_items;  // by group
};

// `index` is of `key`. An item with no key is a group of its own.
Grouping group_items(const CompositeKey& key, const KeyIndex& index, const Context& context);

// As SQL's `group by`: nulls are alike.
Grouping group_items(const ir::Exprs& keys, const Tuples& tuples, Runtime& runtime);
// The same by all of these columns, which have `rows` rows.
Grouping group_rows(std::vector<ColumnPtr> columns, std::size_t rows, Runtime& runtime);

}  // namespace limno
