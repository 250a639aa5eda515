#include "workspace/shown_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "workspace/row_picks.h"

namespace limno {

ShownRows::ShownRows(const MaintainedProgram& maintained, StoredRelations stored, const Context& context)
    : maintained_(maintained),
      stored_(stored),
      context_(context),
      relations_(static_cast<ir::RelationId>(stored.size())),
      numbers_(2 * stored.size()) {}

void ShownRows::want(ir::RelationId relation, std::span<const RowId> numbers) { numbers_[relation].append(numbers); }

RowId ShownRows::place(ir::RelationId relation, RowId number) const {
  const Buffer<RowId>& numbers = numbers_[relation];
  return static_cast<RowId>(std::ranges::lower_bound(numbers, number) - numbers.begin());
}

Table ShownRows::load(ir::RelationId slot) {
  const ir::RelationId id = slot % relations_;
  const ir::Relation& relation = maintained_.program.relations[id];
  Buffer<RowId>& numbers = numbers_[slot];
  std::ranges::sort(numbers);
  numbers.resize(static_cast<std::size_t>(std::ranges::unique(numbers).begin() - numbers.begin()));
  Table table = stored_[id]->take(numbers, every_column(relation.schema));
  if (table.rows != numbers.size()) {
    throw Error({.code = "damaged-workspace",
                 .message = fmt::format("a result names a row of '{}' that is not stored", relation.name),
                 .hint = "`limno sync` rebuilds the results"});
  }
  table.name = relation.name;
  if (relation.is_source()) return table;
  table.lineage = lineage_of(maintained_, id, table, stored_, context_);
  for (const RowRef row : table.lineage->rows) numbers_[relations_ + row.relation].push_back(row.row);
  return table;
}

std::vector<TablePtr> ShownRows::fetch(std::span<const ir::Atom> atoms) {
  const auto is_source = [&](ir::RelationId id) { return maintained_.program.relations[id].is_source(); };
  std::vector<Table> tables(numbers_.size());
  for (ir::RelationId id = 0; id < relations_; ++id) {
    if (is_source(id) || std::ranges::count(atoms, id, &ir::Atom::relation) > 0) tables[id] = load(id);
  }
  const auto load_ingredients = [&](ir::RelationId id) {
    if (!numbers_[relations_ + id].empty()) tables[relations_ + id] = load(relations_ + id);
  };
  std::ranges::for_each(std::views::reverse(maintained_.view_order), load_ingredients);
  for (ir::RelationId id = 0; id < relations_; ++id) {
    if (is_source(id)) load_ingredients(id);
  }

  std::vector<TablePtr> shared;
  for (Table& table : tables) {
    if (table.lineage) {
      for (RowRef& row : table.lineage->rows)
        row = {relations_ + row.relation, place(relations_ + row.relation, row.row)};
    }
    shared.push_back(std::make_shared<const Table>(std::move(table)));
  }
  return shared;
}

}  // namespace limno
