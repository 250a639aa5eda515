#include "repair/footprint.h"

#include <algorithm>

#include "rules/derivation.h"
#include "table/term.h"

namespace limno::blame {
namespace {

// A row of a union does not say which select made it, but its lineage repeats that select's atoms.
bool may_come_from(const ir::Select& select, std::span<const RowRef> lineage) {
  const std::vector<ir::Atom>& atoms = select.from.atoms;
  if (atoms.empty() || lineage.empty() || lineage.size() % atoms.size() != 0) return false;
  return std::ranges::equal(atoms, lineage.first(atoms.size()), {}, &ir::Atom::relation, &RowRef::relation);
}

bool reads_views(const ir::Program& program, const ir::Relation& view) {
  const auto is_view = [&](ir::RelationId part) { return !program.relations[part].is_source(); };
  return std::ranges::any_of(ir::ingredients_of(view), is_view);
}

}  // namespace

const Footprint::Ingredients& Footprint::ingredients(const ir::Select& select, ColumnId column) {
  const std::vector<ir::Atom>& atoms = select.from.atoms;
  const auto [place, is_new] = ingredients_.try_emplace({&select, column}, atoms.size());
  Ingredients& columns = place->second;
  if (!is_new) return columns;
  bool any = false;
  const auto collect = [&](const ir::ExprPtr& expr) {
    ir::walk(*expr, [&](const ir::Expr& node) {
      const auto atom = std::ranges::find(atoms, node.var, &ir::Atom::var);
      if (!ir::reads_cell(node.op) || atom == atoms.end()) return;
      std::vector<ColumnId>& read = columns[atom - atoms.begin()];
      if (std::ranges::find(read, node.column) == read.end()) read.push_back(node.column);
      any = true;
    });
  };
  if (column != whole_row) collect(select.outputs[column]);
  // A count, a constant or the mere presence of a row comes from what put the rows there.
  if (!any) std::ranges::for_each(select.group_by, collect);
  if (!any) std::ranges::for_each(select.from.conditions, collect);
  if (!any) columns.assign(atoms.size(), {whole_row});
  return columns;
}

bool Footprint::add_source_columns(ir::RelationId relation, const std::set<ColumnId>& columns, SourceColumns& found) {
  const ir::Relation& view = scene_.program.relations[relation];
  if (view.is_source()) {
    const std::set<ColumnId> own = scene_.table(relation).graph && !columns.empty() ? std::set{whole_row} : columns;
    return found.try_emplace(relation, own).first->second == own;
  }
  if (view.derivation) {
    // A solution stands for all its triples.
    const std::set<ColumnId> all = columns.empty() ? columns : std::set{whole_row};
    for (std::vector pending{relation}; !pending.empty();) {
      const ir::RelationId next = pending.back();
      pending.pop_back();
      if (scene_.program.relations[next].is_source() && !add_source_columns(next, all, found)) return false;
      std::ranges::copy(ir::ingredients_of(scene_.program.relations[next]), std::back_inserter(pending));
    }
  }
  for (const ir::Select& select : view.selects) {
    for (std::size_t atom = 0; atom < select.from.atoms.size(); ++atom) {
      std::set<ColumnId> read;
      for (const ColumnId column : columns) {
        std::ranges::copy(ingredients(select, column)[atom], std::inserter(read, read.end()));
      }
      if (!add_source_columns(select.from.atoms[atom].relation, read, found)) return false;
    }
  }
  return true;
}

const Footprint::SourceColumns& Footprint::source_columns(ir::RelationId view, ColumnId column) {
  if (const auto known = source_columns_.find({view, column}); known != source_columns_.end()) return known->second;
  SourceColumns found;
  if (add_source_columns(view, {column}, found)) return source_columns_[{view, column}] = std::move(found);
  throw Error({.code = "cannot-distribute",
               .message = "the suspects behind the view " + scene_.program.relations[view].name +
                          " cannot be counted on a cluster: it reads other views, and through them one source twice",
               .hint = "write it as one view of sources, or leave its rules out with `only`"});
}

void Footprint::add(ir::RelationId relation, RowId row, ColumnId column, std::vector<Cell>& cells) {
  const ir::Relation& view = scene_.program.relations[relation];
  if (view.is_source()) return cells.push_back({relation, row, scene_.table(relation).graph ? whole_row : column});
  if (view.derivation) {
    for (const RowRef triple : tracer_.trace(relation, {&row, 1})) cells.push_back({triple.relation, triple.row});
    return;
  }
  const std::span<const RowRef> lineage = scene_.table(relation).lineage->of(row);
  if (!scene_.flattened.empty() && reads_views(scene_.program, view)) {
    const SourceColumns& columns = source_columns(relation, column);
    for (const RowRef source : lineage) {
      for (const ColumnId read : columns.at(source.relation)) cells.push_back({source.relation, source.row, read});
    }
    return;
  }
  for (const ir::Select& select : view.selects) {
    if (!may_come_from(select, lineage)) continue;
    const Ingredients& columns = ingredients(select, column);
    for (std::size_t i = 0; i < lineage.size(); ++i) {
      for (const ColumnId read : columns[i % columns.size()]) add(lineage[i].relation, lineage[i].row, read, cells);
    }
  }
}

bool Footprint::carries(Cell source, ir::RelationId relation, RowId row, ColumnId column) const {
  if (column == whole_row) return false;
  if (source == Cell{relation, row, column}) return true;
  const std::string seen = scene_.table(relation).columns[column]->spelling(row), held = scene_.spelling(source);
  return seen == held || (scene_.is_triple(source) && seen == split_term(held).text());
}

}  // namespace limno::blame
