#include "cluster/detect/summary.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>

#include "base/memory_budget.h"
#include "cluster/pieces/encoding.h"
#include "engine/key_groups.h"
#include "engine/violations.h"

namespace limno::cluster::detect {
namespace {

bool is_better_sample(const Sample& a, const Sample& b) {
  if (a.lead_violations != b.lead_violations) return a.lead_violations > b.lead_violations;
  return !a.ids.empty() && std::tie(a.ids[a.lead], a.ids) < std::tie(b.ids[b.lead], b.ids);
}

// The pairs that disagree, taking each variant that is not shown as one row; under `unique`, all pairs.
Count weight_of_group(const GroupSample& group) {
  Count agreeing = group.size;
  for (const auto& [rows, ids] : group.variants) agreeing += group.variant_count > 1 ? Count{rows} * (rows - 1) : 0;
  return Count{group.size} * group.size - agreeing;
}

bool is_better_group(const GroupSample& a, const GroupSample& b) {
  const auto first_id = [](const GroupSample& group) {
    GlobalId first = UINT64_MAX;
    for (const auto& [rows, ids] : group.variants) first = std::min(first, ids.front());
    return first;
  };
  return std::pair(weight_of_group(b), first_id(a)) < std::pair(weight_of_group(a), first_id(b));
}

template <typename Item, typename IsBetter>
void keep_best(std::vector<Item>& items, std::vector<Item> more, std::size_t count, IsBetter is_better) {
  if (more.empty()) return;
  std::ranges::move(more, std::back_inserter(items));
  std::ranges::stable_sort(items, is_better);
  items.resize(std::min(items.size(), count));
}

}  // namespace

Totals& Totals::operator+=(const Totals& more) {
  violations = checked_sum(violations, more.violations);
  rows += more.rows;
  excess += more.excess;
  key_groups += more.key_groups;
  self_pairs += more.self_pairs;
  return *this;
}

Totals& Totals::operator-=(const Totals& less) {
  violations -= less.violations;
  rows -= less.rows;
  excess -= less.excess;
  key_groups -= less.key_groups;
  self_pairs -= less.self_pairs;
  return *this;
}

void Summary::merge(Summary other, std::size_t wanted) {
  if (!error) error = std::move(other.error);
  attempt_rule(error, [&] {
    added += other.added;
    removed += other.removed;
  });
  keep_best(examples, std::move(other.examples), std::max(wanted, 2 * wanted), is_better_sample);
  keep_best(groups, std::move(other.groups), wanted, is_better_group);
  if (notes.empty()) notes = std::move(other.notes);
  if (!moved || !other.moved) return moved.reset();
  if (other.moved->empty()) return;
  std::vector<GlobalId> both;
  std::ranges::set_union(*moved, *other.moved, std::back_inserter(both));
  moved = both.size() > most_moved_rows ? std::nullopt : std::optional(std::move(both));
}

void attempt_rule(std::optional<Diagnostic>& error, const std::function<void()>& step) {
  try {
    if (!error) step();
  } catch (const Error& failure) {
    error = failure.diagnostic();
  } catch (const std::bad_alloc&) {
    error = out_of_memory().diagnostic();
  }
}

void add_shown_rows(const Agenda& agenda, RuleId rule, ir::RelationId relation, const Piece& piece,
                    std::vector<RowId> rows, ShownRows& shown) {
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  PieceEncoder(piece, {shown_columns(agenda, rule, relation)}).encode(rows, [&](std::string bytes) {
    shown.emplace_back(relation, std::move(bytes));
  });
}

void add_sample_rows(const Agenda& agenda, RuleId rule, ir::RelationId relation, const Piece& piece,
                     std::vector<RowId> rows, SampleRows& sample) {
  if (!piece.table->lineage) return add_shown_rows(agenda, rule, relation, piece, std::move(rows), sample.pieces);
  std::ranges::sort(rows);
  const Piece some = with_short_lineage(piece, rows, relation, agenda.shapes, sample.lineages);
  std::iota(rows.begin(), rows.end(), 0);
  add_shown_rows(agenda, rule, relation, some, std::move(rows), sample.pieces);
}

void add_key_groups(const Agenda& agenda, const Piece& piece, Detection& found, std::size_t wanted, Runtime& runtime,
                    Totals& totals, Summary& summary) {
  const ir::Rule& rule = agenda.rule(summary.rule);
  found.rows = 0;
  found.row_counts.front().for_each([&](RowId /*row*/, Count /*count*/) { ++found.rows; });
  if (found.rows == 0) return;
  found.excess = found.rows;
  find_key_groups(rule, wanted, found, runtime);
  totals += {.rows = found.rows, .excess = found.excess, .key_groups = found.key_group_count};

  std::vector<GroupSample> samples;
  for (const KeyGroup& group : found.key_groups) {
    GroupSample& sample = samples.emplace_back(GroupSample{group.rows, group.variant_count});
    std::vector<RowId> rows;
    for (const KeyGroup::Variant& variant : group.variants) {
      std::vector<GlobalId>& ids = sample.variants.emplace_back(variant.rows, std::vector<GlobalId>()).second;
      for (const RowId row : variant.first_rows) ids.push_back(piece.id(rows.emplace_back(row)));
    }
    add_sample_rows(agenda, summary.rule, rule.premise.atoms.front().relation, piece, std::move(rows), sample.rows);
  }
  keep_best(summary.groups, std::move(samples), wanted, is_better_group);
}

std::vector<TablePtr> place_samples(const Agenda& agenda, Shapes shapes, const Summary& summary, std::size_t wanted,
                                    Detection& detection, std::vector<std::vector<Value>>& values,
                                    const Context& context) {
  const std::vector<ir::Atom>& atoms = agenda.rule(summary.rule).premise.atoms;
  std::map<ir::RelationId, std::vector<std::string_view>> records;
  const auto gather = [&](const auto& samples) {
    for (const auto& sample : samples) {
      for (const auto& [relation, bytes] : sample.rows.pieces) records[relation].push_back(bytes);
    }
  };
  gather(summary.examples);
  gather(summary.groups);
  std::vector<Piece> pieces(shapes.size());
  for (const auto& [relation, bytes] : records) pieces[relation] = stack_records(bytes, shapes, relation, context);
  const auto place_of = [&](std::size_t atom, GlobalId id) {
    const Buffer<GlobalId>& ids = *pieces[atoms[atom].relation].ids;
    return static_cast<RowId>(std::ranges::lower_bound(ids, id) - ids.begin());
  };

  ExampleSet examples(atoms, wanted);
  std::map<std::vector<RowId>, const Sample*> sample_of;
  for (const Sample& sample : summary.examples) {
    if (examples.is_full()) break;
    Example example{.breach = sample.breach, .lead = sample.lead, .lead_violations = sample.lead_violations};
    for (const GlobalId id : sample.ids) example.rows.push_back(place_of(example.rows.size(), id));
    sample_of.emplace(example.rows, &sample);
    examples.offer(std::move(example));
  }
  detection.examples = std::move(examples).finish();
  for (const Example& example : detection.examples) values.push_back(sample_of.at(example.rows)->values);

  for (const GroupSample& sample : std::span(summary.groups).first(std::min(wanted, summary.groups.size()))) {
    KeyGroup& group = detection.key_groups.emplace_back(KeyGroup{sample.size, sample.variant_count});
    for (const auto& [rows, ids] : sample.variants) {
      group.variants.push_back({rows});
      for (const GlobalId id : ids) group.variants.back().first_rows.push_back(place_of(0, id));
    }
  }
  return without_gaps(place_all(pieces, shapes, context).tables, agenda);
}

}  // namespace limno::cluster::detect
