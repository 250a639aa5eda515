#include "cluster/detect/partition.h"

#include <algorithm>

#include "cluster/plan/catalogue.h"
#include "engine/delta/dirty_answers.h"

namespace limno::cluster::detect {
namespace {

constexpr Type mark_type{Kind::integer};
constexpr std::int64_t surviving_mark = 2;

// That of the rows which only this side's version has.
std::int64_t mark_of(Side side) { return static_cast<std::int64_t>(side); }
Side other_side(Side side) { return side == Side::added ? Side::removed : Side::added; }
bool has_rows(const Piece& piece) { return piece.table && piece.rows() > 0; }

bool has_no_rows(const RowList& rows) { return rows->empty(); }

// Those of `old` that differ from `now`, which is the same list in another version.
ir::Exprs differing(const ir::Exprs& old, const ir::Exprs& now) {
  ir::Exprs found;
  for (std::size_t i = 0; i < old.size(); ++i) {
    if (ir::fingerprint(*old[i]) != ir::fingerprint(*now[i])) found.push_back(old[i]);
  }
  return found;
}

// The violations of `rule` that `other`, its other version, lacks on the same rows. None if the two are alike.
std::optional<ir::Rule> only_in(ir::Rule rule, const ir::Rule& other) {
  const ir::Exprs premise = differing(other.premise.conditions, rule.premise.conditions);
  bool any = false;
  for (std::size_t breach = 0; breach < rule.breaches.size(); ++breach) {
    ir::Exprs& conditions = rule.breaches[breach].conditions;
    ir::Exprs held = differing(other.breaches[breach].conditions, conditions);
    if (held.empty() && premise.empty()) {
      conditions = {ir::literal(Value::boolean(false))};
      continue;
    }
    any = true;
    // A violation that only moves to another breach neither comes nor goes.
    if (!held.empty() && rule.breaches.size() > 1) {
      ir::Exprs ways;
      for (const ir::Rule::Breach& way : other.breaches) ways.push_back(ir::condition(ir::Op::all, way.conditions));
      held = {ir::condition(ir::Op::any, std::move(ways))};
    }
    held.insert(held.end(), premise.begin(), premise.end());
    const ir::ExprPtr all = held.size() == 1 ? held.front() : ir::condition(ir::Op::all, std::move(held));
    conditions.push_back(ir::condition(ir::Op::is_not_true, {all}));
  }
  return any ? std::optional(std::move(rule)) : std::nullopt;
}

}  // namespace

Partition::Partition(const Agenda& agenda, const Assignment& work, const Task& task)
    : agenda_(agenda),
      is_update_(work.generation > 0),
      received_(work.plan, task.input.records, task.context),
      places_(agenda.program.relations.size()),
      runtime_{task.context, {}, std::vector<TablePtr>(places_.size())} {
  for (ir::RelationId relation = 0; relation < places_.size(); ++relation) {
    pieces_.push_back(received_.piece(relation));
    runtime_.tables[relation] = pieces_.back().table;
    if (is_update_ && has_rows(pieces_.back())) mark_changes(relation, work.changes[relation]);
  }
  runtime_.tables = without_gaps(std::move(runtime_.tables), agenda);
  const auto first = std::ranges::find_if(pieces_, has_rows);
  name_ = {task.input.records.empty() ? 0 : task.input.records.front().key, first != pieces_.end() ? first->id(0) : 0};
}

void Partition::mark_changes(ir::RelationId relation, const ChangedIds& ids) {
  const Piece& received = received_.piece(relation);
  if (received.ids->back() < ids.first_inserted) return;
  Places& places = places_[relation];
  places.first_inserted = planning::place_of_id(received, ids.first_inserted);
  places.first_deleted = planning::place_of_id(received, ids.first_deleted);
  if (places.first_deleted < received.rows()) {
    const Buffer<RowId> rows = rows_below(received.rows());
    const std::span<const RowId> all = rows;
    std::vector parts{with_mapped_ids(take(received, all.subspan(places.first_deleted)),
                                      [&](GlobalId id) { return ids.deleted[id - ids.first_deleted]; })};
    if (places.first_deleted > 0) parts.insert(parts.begin(), take(received, all.first(places.first_deleted)));
    pieces_[relation] = stack(parts, runtime_.context);
    for (const Piece& part : parts) places.in_table.append(places_among(*part.ids, *pieces_[relation].ids));
  }
  const Piece& whole = pieces_[relation];
  auto marks = Buffer<std::int64_t>::filled(whole.rows(), surviving_mark);
  for (RowId row = places.first_inserted; row < whole.rows(); ++row) {
    marks[places.in_table.empty() ? row : places.in_table[row]] =
        mark_of(row < places.first_deleted ? Side::added : Side::removed);
  }
  const Table& cells = *whole.table;
  Table table{.name = cells.name, .rows = cells.rows, .schema = cells.schema, .columns = cells.columns};
  table.graph = cells.graph;
  places.mark = static_cast<ColumnId>(table.schema.size());
  table.schema.push_back({.type = mark_type});
  table.columns.push_back(share(Column{.type = mark_type, .size = table.rows, .ints = IntVector::copy_of(marks)}));
  runtime_.tables[relation] = std::make_shared<const Table>(std::move(table));
}

std::vector<Side> Partition::sides() const {
  return is_update_ ? std::vector{Side::removed, Side::added} : std::vector{Side::added};
}

Partition::Version Partition::version_of(const Block& block, std::size_t atom, ir::RelationId relation,
                                         Side side) const {
  const Places& places = places_[relation];
  if (!places.mark) return {block.rows[atom], block.rows[atom], share(Buffer<RowId>())};
  Buffer<RowId> surviving, changed;
  for (const RowId row : *block.rows[atom]) {
    const RowId place = places.in_table.empty() ? row : places.in_table[row];
    if (row < places.first_inserted) {
      surviving.push_back(place);
    } else if ((row < places.first_deleted) == (side == Side::added)) {
      changed.push_back(place);
    }
  }
  Buffer<RowId> all(surviving.size() + changed.size());
  std::ranges::merge(surviving, changed, all.begin());
  for (RowId& row : changed) row = static_cast<RowId>(std::ranges::lower_bound(all, row) - all.begin());
  return {share(std::move(surviving)), share(std::move(all)), share(std::move(changed))};
}

// The engine shares work between atoms that have the very same list, and is quickest with none.
Inputs Partition::inputs_of(const ir::Rule& rule, std::vector<RowList> rows) const {
  Inputs inputs = limno::inputs_of(rule.premise.atoms, runtime_);
  for (std::size_t atom = 0; atom < inputs.size(); ++atom) {
    if (rows[atom]->size() == inputs[atom].size) continue;
    const auto is_alike = [&](const RowList& list) {
      return list == rows[atom] || std::ranges::equal(*list, *rows[atom]);
    };
    rows[atom] = *std::ranges::find_if(rows, is_alike);
    inputs[atom] = inputs[atom].take(rows[atom]);
  }
  return inputs;
}

// Its subqueries pass over the rows that only the other version has.
ir::ExprPtr Partition::in_version(const ir::ExprPtr& expr, Side side) const {
  const ir::ExprPtr absent = ir::literal(Value::integer(mark_of(other_side(side))));
  return ir::rewrite(expr, [&](const ir::ExprPtr& node) -> ir::ExprPtr {
    if (!node->query) return nullptr;
    ir::Expr subquery = *node;
    ir::Query query = *node->query;
    for (ir::ExprPtr& argument : subquery.args) argument = in_version(argument, side);
    for (ir::ExprPtr& condition : query.conditions) condition = in_version(condition, side);
    for (const ir::Atom& atom : query.atoms) {
      const std::optional<ColumnId>& mark = places_[atom.relation].mark;
      if (!mark) continue;
      query.conditions.push_back(ir::condition(ir::Op::not_equal, {ir::column(atom.var, *mark, mark_type), absent}));
    }
    subquery.query = std::make_shared<const ir::Query>(std::move(query));
    return ir::make(std::move(subquery));
  });
}

ir::Rule Partition::in_version(ir::Rule rule, Side side) const {
  for (ir::ExprPtr& condition : rule.premise.conditions) condition = in_version(condition, side);
  for (ir::Rule::Breach& breach : rule.breaches) {
    for (ir::ExprPtr& condition : breach.conditions) condition = in_version(condition, side);
  }
  return rule;
}

ir::ExprPtr Partition::as_it_is(const Assignment::Item& item, const ir::ExprPtr& expr) const {
  return in_version(received_.settled(item.query, expr), Side::added);
}

void Partition::for_parts(const Assignment::Item& item, std::span<const Block> blocks, Side side,
                          const UsePart& use) const {
  const ir::Rule settled = received_.settled(item.query, agenda_.rule(item.rule));
  if (!is_update_) {
    for (const Block& block : blocks) use({settled, inputs_of(settled, block.rows), block.whole});
    return;
  }
  const ir::Rule rule = in_version(settled, side);
  const std::optional<ir::Rule> turned = only_in(rule, in_version(settled, other_side(side)));
  const std::vector<ir::Atom>& atoms = rule.premise.atoms;
  for (const Block& block : blocks) {
    std::vector<RowList> surviving, all, changed;
    for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
      const Version version = version_of(block, atom, atoms[atom].relation, side);
      surviving.push_back(version.surviving);
      all.push_back(version.all);
      changed.push_back(version.changed);
    }
    std::vector<upkeep::DirtyInput> inputs;
    for (Tuples& input : inputs_of(rule, all)) inputs.push_back({std::move(input), changed[inputs.size()]});
    if (!atoms.empty()) upkeep::for_dirty_joins(inputs, [&](const Inputs& joined) { use({rule, joined}); });
    if (turned && std::ranges::none_of(surviving, has_no_rows)) use({*turned, inputs_of(rule, surviving)});
  }
}

void Partition::for_versions(const Assignment::Item& item, std::span<const Block> blocks, Side side,
                             const UsePart& use) const {
  const ir::Rule rule = in_version(received_.settled(item.query, agenda_.rule(item.rule)), side);
  for (const Block& block : blocks) {
    std::vector<RowList> all;
    for (const ir::Atom& atom : rule.premise.atoms)
      all.push_back(version_of(block, all.size(), atom.relation, side).all);
    if (std::ranges::none_of(all, has_no_rows)) use({rule, inputs_of(rule, all)});
  }
}

}  // namespace limno::cluster::detect
