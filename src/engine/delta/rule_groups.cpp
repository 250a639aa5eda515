#include "engine/delta/rule_groups.h"

#include <algorithm>
#include <numeric>

#include "engine/delta/stack_rows.h"
#include "engine/join/grouping.h"
#include "engine/key_groups.h"
#include "engine/violations.h"

namespace limno::upkeep {
namespace {

struct GroupTotals {
  std::uint64_t groups = 0, excess = 0;
};

// Violating rows of one table, and the violations in which each is the first row.
struct Members {
  TablePtr table;
  Buffer<RowId> rows;
  Buffer<Count> counts;

  // A stored count is of both atoms.
  void add(RowId row, Count stored_count) {
    if (stored_count == 0) return;
    rows.push_back(row);
    counts.push_back(stored_count / 2);
  }
};

std::vector<ColumnId> columns_of(const ir::Dependency& dependency) {
  std::set<ColumnId> columns(dependency.key.begin(), dependency.key.end());
  columns.insert(dependency.dependent.begin(), dependency.dependent.end());
  return {columns.begin(), columns.end()};
}

Grouping group_by_key(const ir::Rule& rule, const TablePtr& table, const RowList& rows, Runtime& runtime) {
  ir::Exprs key;
  for (const ColumnId id : rule.dependency->key) key.push_back(ir::column(0, id, table->columns[id]->type));
  const Tuples all = Tuples::all_rows(0, table);
  return group_items(key, rows ? all.take(rows) : all, runtime);
}

// These columns of the members, one list after another.
Table stack_members(std::initializer_list<const Members*> lists, const Schema& schema,
                    std::span<const ColumnId> columns, const Context& context) {
  std::vector<TablePart> parts;
  for (const Members* members : lists) parts.push_back({members->table, share(Buffer<RowId>::copy_of(members->rows))});
  return stack_rows(parts, schema, columns, context);
}

// All the stored rows of the members' groups, and perhaps a few more.
TablePtr find_groups(const ir::Rule& rule, const ir::Program& program, const StoredRelation& stored,
                     std::initializer_list<const Members*> lists, const Context& context) {
  const IndexSpec index = key_group_index(rule, program);
  const Table members = stack_members(lists, program.relations[index.relation].schema, rule.dependency->key, context);
  std::vector<ColumnPtr> keys;
  for (const ir::ExprPtr& key : index.keys) keys.push_back(members.columns[key->column]);
  return std::make_shared<const Table>(find_cells_by_keys(stored, index, keys, program.relations[index.relation].schema,
                                                          columns_of(*rule.dependency), context));
}

// What a check finds in these whole groups.
Detection examine(const ir::Rule& rule, const Members& members, std::size_t wanted, const Context& context) {
  Detection detection{.symmetric = true};
  if (members.rows.empty()) return detection;
  Runtime runtime{context, {}, std::vector<TablePtr>(rule.premise.atoms[0].relation + 1)};
  runtime.tables.back() = members.table;
  for (std::size_t atom = 0; atom < (wanted > 0 ? 2 : 1); ++atom) {
    RowCounts& counts = detection.row_counts.emplace_back(members.table->rows);
    counts.add(members.rows.data(), members.counts.data(), members.rows.size());
    counts.finish();
  }
  detection.violations = std::accumulate(members.counts.begin(), members.counts.end(), Count{0});
  detection.by_breach = {detection.violations};
  detection.rows = detection.excess = members.rows.size();
  find_key_groups(rule, wanted, detection, runtime);
  detection.examples = choose_examples(rule, detection, wanted, runtime);
  return detection;
}

GroupTotals totals_of_whole_groups(const ir::Rule& rule, const Members& members, const Context& context) {
  const Detection detection = examine(rule, members, 0, context);
  return {detection.key_group_count, detection.excess};
}

// Where any two rows with different values conflict, a row's count is the size of its group less that of its variant,
// so the least count in a group is its excess. The rows of a group that met no changed row all share one variant. If no
// member has that variant, the members are all the other rows, and so their number stands for its count.
GroupTotals totals_from_counts(const ir::Rule& rule, Members members, Runtime& runtime) {
  if (members.rows.empty()) return {};
  const Grouping grouping = group_by_key(rule, members.table, share(std::move(members.rows)), runtime);
  auto excess = Buffer<std::uint64_t>::zeroed(grouping.first_items.size());
  for (const RowId group : grouping.group_of_item) ++excess[group];
  for (std::size_t item = 0; item < members.counts.size(); ++item) {
    std::uint64_t& least = excess[grouping.group_of_item[item]];
    least = std::min(least, static_cast<std::uint64_t>(members.counts[item]));
  }
  return {excess.size(), std::accumulate(excess.begin(), excess.end(), std::uint64_t{0})};
}

// Of the rows that are in a violation that was found in either version, those that violate the rule in this one.
Members moved_members(const Versions& versions, const Versions::Version& version, const CountChanges& moved,
                      const Buffer<Count>& old_counts) {
  const ir::RelationId relation = versions.after().rule.premise.atoms[0].relation;
  const bool is_new = &version == &versions.after();
  const Versions::Version& other = is_new ? versions.before() : versions.after();
  Members members{versions.vicinity(relation).*version.table};
  auto is_moved = Buffer<std::uint8_t>::zeroed(members.table->rows);
  for (std::size_t atom = 0; atom < 2; ++atom) {
    version.found.by_row[atom]->mark(0, is_moved);
    other.found.by_row[atom]->for_each([&](RowId row, Count /*count*/) {
      const RowId own = versions.counterpart(other, relation, row);
      if (own != no_row) is_moved[own] = 1;
    });
  }
  for (RowId row = 0; row < is_moved.size(); ++row) {
    if (is_moved[row] == 0) continue;
    const std::size_t place =
        std::ranges::lower_bound(moved.numbers, members.table->origins.number(row)) - moved.numbers.begin();
    members.add(row, is_new ? count_after(moved, place, old_counts[place]) : old_counts[place]);
  }
  return members;
}

// Before and after, from all the stored rows of the members' groups.
std::pair<GroupTotals, GroupTotals> totals_from_rows(const RuleInputs& inputs, const CountChanges& moved,
                                                     const Members& before, const Members& after,
                                                     const Context& context) {
  if (before.rows.empty() && after.rows.empty()) return {};
  const ir::Rule& rule = inputs.after;
  const ir::RelationId relation = rule.premise.atoms[0].relation;
  const TablePtr stored = find_groups(rule, inputs.program, *inputs.stored[relation], {&before, &after}, context);
  const Buffer<RowId> numbers = numbers_of(*stored);
  const Buffer<Count> counts = inputs.counts[0]->at(numbers);

  // Rows that did not move are in both versions, and the others are among the members.
  Members old_rows{stored}, unmoved{stored};
  for (RowId row = 0; row < stored->rows; ++row) {
    old_rows.add(row, counts[row]);
    if (!std::ranges::binary_search(moved.numbers, numbers[row])) unmoved.add(row, counts[row]);
  }
  const Schema& schema = inputs.program.relations[relation].schema;
  Members new_rows{
      std::make_shared<const Table>(stack_members({&unmoved, &after}, schema, columns_of(*rule.dependency), context))};
  for (const Members* part : {&std::as_const(unmoved), &after}) {
    for (const Count count : part->counts) new_rows.add(static_cast<RowId>(new_rows.rows.size()), 2 * count);
  }
  return {totals_of_whole_groups(rule, old_rows, context), totals_of_whole_groups(rule, new_rows, context)};
}

// One row from each of the groups whose leading rows are in most violations.
Members leading_groups(const ir::Rule& rule, const StoredRelation& stored, const StoredCounts& counts,
                       std::size_t wanted, Runtime& runtime) {
  // The leading rows may all be of one huge group.
  const std::size_t most_rows = std::max<std::size_t>(4096, 16 * wanted);
  for (std::size_t asked = 4 * wanted;; asked *= 4) {
    Buffer<RowId> numbers = counts.leading_rows(asked);
    std::ranges::sort(numbers);
    Members leads{std::make_shared<const Table>(stored.take(numbers, columns_of(*rule.dependency)))};
    if (leads.table->rows == 0) return leads;
    const Grouping grouping = group_by_key(rule, leads.table, nullptr, runtime);
    if (grouping.first_items.size() < wanted && numbers.size() == asked && asked < most_rows) continue;
    const Buffer<Count> violations = counts.at(numbers_of(*leads.table));
    auto weights = Buffer<Count>::zeroed(grouping.first_items.size());
    for (std::size_t row = 0; row < violations.size(); ++row) weights[grouping.group_of_item[row]] += violations[row];
    std::vector<RowId> groups(weights.size());
    std::iota(groups.begin(), groups.end(), 0);
    std::ranges::stable_sort(groups, std::greater(), [&](RowId group) { return weights[group]; });
    groups.resize(std::min(groups.size(), wanted));
    for (const RowId group : groups) leads.add(grouping.first_items[group], weights[group]);
    return leads;
  }
}

}  // namespace

void update_key_groups(const RuleInputs& inputs, Versions& versions, const CountChanges& moved, bool whole,
                       RuleState& state) {
  const ir::Rule& rule = inputs.after;
  const Buffer<Count> old_counts = inputs.counts[0]->at(moved.numbers);
  Members before = whole ? Members() : moved_members(versions, versions.before(), moved, old_counts);
  Members after = moved_members(versions, versions.after(), moved, old_counts);

  Runtime& runtime = versions.runtime();
  // A null in one of several dependent columns lets a row agree with two that conflict.
  const bool counts_tell = rule.dependency->dependent.size() <= 1 || inputs.state.skipped + state.skipped == 0;
  GroupTotals was{inputs.state.key_group_count, inputs.state.excess}, is;
  if (whole) {
    is = totals_of_whole_groups(rule, after, runtime.context);
  } else if (counts_tell) {
    was = totals_from_counts(rule, std::move(before), runtime);
    is = totals_from_counts(rule, std::move(after), runtime);
  } else {
    std::tie(was, is) = totals_from_rows(inputs, moved, before, after, runtime.context);
  }
  state.key_group_count = inputs.state.key_group_count - was.groups + is.groups;
  if (rule.form == ir::Form::unique || rule.form == ir::Form::determines)
    state.excess = inputs.state.excess - was.excess + is.excess;
}

void describe_key_groups(const ir::Rule& rule, const ir::Program& program, const StoredRelation& stored,
                         const StoredCounts& counts, std::size_t wanted, Detection& detection, const Context& context) {
  Runtime runtime{context};
  const Members leads = leading_groups(rule, stored, counts, std::min(wanted, detection.key_group_count), runtime);
  if (leads.rows.empty()) return;
  Members members{find_groups(rule, program, stored, {&leads}, context)};
  const Buffer<RowId> numbers = numbers_of(*members.table);

  // The index may have given some rows of other groups.
  const Grouping grouping = group_by_key(rule, members.table, nullptr, runtime);
  std::vector<bool> is_whole(grouping.first_items.size());
  for (const RowId lead : leads.rows) {
    const RowId* row = std::ranges::lower_bound(numbers, leads.table->origins.number(lead));
    is_whole[grouping.group_of_item[row - numbers.begin()]] = true;
  }
  const Buffer<Count> violations = counts.at(numbers);
  for (RowId row = 0; row < numbers.size(); ++row) {
    if (is_whole[grouping.group_of_item[row]]) members.add(row, violations[row]);
  }

  Detection found = examine(rule, members, wanted, context);
  detection.examples = std::move(found.examples);
  detection.key_groups = std::move(found.key_groups);
  for_shown_rows(detection, [&](std::size_t /*atom*/, RowId& row) { row = numbers[row]; });
}

void for_shown_rows(Detection& detection, const std::function<void(std::size_t atom, RowId& row)>& use) {
  for (Example& example : detection.examples) {
    for (std::size_t atom = 0; atom < example.rows.size(); ++atom) use(atom, example.rows[atom]);
  }
  for (KeyGroup& group : detection.key_groups) {
    for (KeyGroup::Variant& variant : group.variants) {
      for (RowId& row : variant.first_rows) use(0, row);
    }
  }
}

}  // namespace limno::upkeep
