#include "api/describe_findings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "api/finding_patterns.h"
#include "base/text.h"
#include "report/wording.h"

namespace limno {
namespace {

// One fact may come from a group of millions, and one key be on as many rows.
constexpr std::size_t most_source_rows = 20, most_real_rows = 100;

using ByVerdict = std::array<Buffer<std::size_t>, verdict_count>;

ShownCells key_of(const ir::Target& target, const Schema& schema, const ShownCells& cells) {
  ShownCells key;
  for (const ColumnId column : target.key) {
    const auto cell = std::ranges::find(cells, schema[column].name, &ShownCell::column);
    if (cell != cells.end()) key.push_back(*cell);
  }
  return key;
}

Buffer<warehouse::FactRef> find_owners(const ComparedWarehouse& compared) {
  if (compared.comparison.findings.empty()) return {};
  auto owners = Buffer<warehouse::FactRef>::filled(compared.core.unknowns, {.row = no_row});
  for (ir::TargetId target = 0; target < compared.mapping.targets.size(); ++target) {
    const std::optional<ColumnId> id = compared.mapping.targets[target].id;
    if (!id) continue;
    const Buffer<warehouse::Term>& ids = compared.core.targets[target].columns[*id];
    for (RowId row = 0; row < ids.size(); ++row) {
      if (warehouse::is_unknown(ids[row])) owners[warehouse::unknown_of(ids[row])] = {target, row};
    }
  }
  return owners;
}

// What the sources know a fact by. Empty if its key holds a surrogate.
ShownCells natural_key(const ComparedWarehouse& compared, warehouse::FactRef fact) {
  ShownCells key;
  for (const ColumnId column : compared.mapping.targets[fact.target].key) {
    const warehouse::Term term = compared.core.targets[fact.target].columns[column][fact.row];
    if (warehouse::is_unknown(term)) return {};
    key.push_back(compared.show_term(fact.target, column, term));
  }
  return key;
}

// A repeated id is a duplicate too, but has a difference, and several facts may name one key.
std::uint64_t count_repeated_keys(const warehouse::Comparison& comparison, std::span<const std::size_t> duplicates) {
  std::unordered_set<RowId> first_rows;
  for (const std::size_t index : duplicates) {
    const warehouse::Finding& finding = comparison.findings[index];
    if (finding.differences.empty()) first_rows.insert(finding.rows.front());
  }
  return first_rows.size();
}

}  // namespace

FindingDescriber::FindingDescriber(const ComparedWarehouse& compared, ChasedRules& chased)
    : compared_(compared),
      chased_(chased),
      offsets_(Buffer<std::size_t>::zeroed(size() + 1)),
      owners_(find_owners(compared)) {
  for (const warehouse::Finding& finding : compared.comparison.findings) {
    if (finding.cause) ++offsets_[*finding.cause];
  }
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  waiting_.resize(offsets_.back());
  for (const warehouse::Finding& finding : compared.comparison.findings) {
    if (finding.cause) waiting_[--offsets_[*finding.cause]] = finding.target;
  }
}

BlockedCounts FindingDescriber::blocked_by(std::span<const std::size_t> causes) const {
  std::vector<std::uint64_t> counts(compared_.mapping.targets.size());
  for (const std::size_t cause : causes) {
    for (std::size_t i = offsets_[cause]; i < offsets_[cause + 1]; ++i) ++counts[waiting_[i]];
  }
  BlockedCounts blocks;
  for (std::size_t target = 0; target < counts.size(); ++target) {
    if (counts[target] > 0) blocks.emplace_back(compared_.mapping.targets[target].name, counts[target]);
  }
  return blocks;
}

void FindingDescriber::add_fact(const warehouse::Finding& finding, ShownFinding& shown) const {
  for (ColumnId column = 0; column < compared_.schema(finding.target).size(); ++column) {
    const warehouse::Term term = compared_.expected(finding.target, finding.fact, column);
    if (!warehouse::is_unknown(term)) shown.expected.push_back(compared_.show_term(finding.target, column, term));
  }
  const std::scoped_lock lock(chased_lock_);
  shown.from = chased_.behind({finding.target, finding.fact}, most_source_rows);
}

void FindingDescriber::add_rows(const warehouse::Finding& finding, ShownFinding& shown) const {
  shown.rows.count = finding.rows.size();
  for (const RowId row : std::span(finding.rows).first(std::min(finding.rows.size(), most_real_rows))) {
    shown.rows.first.push_back(row_place(compared_.real_table(finding.target), row));
  }
  for (ColumnId column = 0; column < compared_.schema(finding.target).size(); ++column) {
    shown.actual.push_back(compared_.show_real(finding.target, finding.rows.front(), column));
  }
}

std::string FindingDescriber::moved_hint(const warehouse::Finding& finding) const {
  const warehouse::Finding& other = compared_.comparison.findings[*finding.moved];
  const bool is_row = finding.verdict == warehouse::Verdict::unexpected;
  const RowId fact = (is_row ? other : finding).fact, row = (is_row ? finding : other).rows.front();
  ShownCells expected, actual;
  for (ColumnId column = 0; column < compared_.schema(finding.target).size(); ++column) {
    const warehouse::Term term = compared_.expected(finding.target, fact, column);
    if (warehouse::is_unknown(term) || term == compared_.real.instance.targets[finding.target].columns[column][row]) {
      continue;
    }
    expected.push_back(compared_.show_term(finding.target, column, term));
    actual.push_back(compared_.show_real(finding.target, row, column));
  }
  if (is_row) return "it may be the missing row, moved" + (expected.empty() ? "" : " from " + cells_text(expected));
  return fmt::format("it may have moved to {}{}", place_text(row_place(compared_.real_table(finding.target), row)),
                     actual.empty() ? "" : ", which has " + cells_text(actual));
}

// A surrogate id means nothing to a person, so those that a finding shows are told by their rows' keys.
std::vector<std::string> FindingDescriber::reference_hints(const warehouse::Finding& finding) const {
  std::vector<std::string> hints;
  if (finding.fact == no_row) return hints;
  std::vector<ColumnId> columns = compared_.mapping.targets[finding.target].key;
  if (columns.empty()) columns = first_columns(compared_.schema(finding.target).size());
  for (const warehouse::Difference& one : finding.differences) {
    if (std::ranges::count(columns, one.column) == 0) columns.push_back(one.column);
  }
  for (const ColumnId column : columns) {
    const warehouse::Term term = compared_.core.targets[finding.target].columns[column][finding.fact];
    if (!warehouse::is_unknown(term)) continue;
    const warehouse::FactRef owner = owners_[warehouse::unknown_of(term)];
    if (owner.row == no_row || owner == warehouse::FactRef{finding.target, finding.fact}) continue;
    const ShownCells key = natural_key(compared_, owner);
    if (key.empty()) continue;
    const ShownCell cell =
        compared_.show_term(finding.target, column, compared_.expected(finding.target, finding.fact, column));
    const std::string subject = cell.state == State::value ? cell.column + " " + value_text(cell) : cell.column;
    hints.push_back(fmt::format("{} stands for the {} with {}", subject, compared_.mapping.targets[owner.target].name,
                                cells_text(key)));
  }
  return hints;
}

ShownFinding FindingDescriber::show_conflict(std::size_t index) const {
  const std::scoped_lock lock(chased_lock_);
  const ShownConflict conflict = chased_.show(chased_.conflicts()[index - compared_.comparison.findings.size()]);
  ShownFinding shown{.id = index + 1,
                     .verdict = warehouse::Verdict::conflict,
                     .of_sources = true,
                     .target = conflict.target,
                     .key = conflict.key,
                     .expected = {conflict.kept},
                     .differences = {{conflict.kept, conflict.dropped}},
                     .from = conflict.kept_from};
  if (!conflict.map.empty()) shown.from.maps = {conflict.map};
  std::ranges::copy(conflict.dropped_from.rows, std::back_inserter(shown.from.rows));
  return shown;
}

ShownFinding FindingDescriber::show(std::size_t index) const {
  if (index >= compared_.comparison.findings.size()) return show_conflict(index);
  const warehouse::Finding& finding = compared_.comparison.findings[index];
  const ir::Target& target = compared_.mapping.targets[finding.target];
  ShownFinding shown{.id = index + 1, .verdict = finding.verdict, .target = target.name};
  if (finding.cause) shown.cause = *finding.cause + 1;
  if (finding.fact != no_row) add_fact(finding, shown);
  if (!finding.rows.empty()) add_rows(finding, shown);
  shown.key = key_of(target, compared_.schema(finding.target), finding.fact != no_row ? shown.expected : shown.actual);
  for (const warehouse::Difference& one : finding.differences) {
    const bool is_of_row =
        !finding.rows.empty() &&
        compared_.real.instance.targets[finding.target].columns[one.column][finding.rows[0]] == one.actual;
    shown.differences.push_back(
        {compared_.show_term(finding.target, one.column, one.expected),
         is_of_row ? shown.actual[one.column] : compared_.show_term(finding.target, one.column, one.actual)});
  }
  shown.blocks = blocked_by({&index, 1});
  std::vector<std::string> hints = reference_hints(finding);
  if (finding.moved) {
    shown.moved = *finding.moved + 1;
    hints.push_back(moved_hint(finding));
  }
  if (finding.original) {
    hints.push_back("it repeats " + place_text(row_place(compared_.real_table(finding.target), *finding.original)));
  }
  shown.hint = fmt::format("{}", fmt::join(hints, "; "));
  return shown;
}

std::vector<TargetReport> FindingDescriber::summarise(std::size_t examples, const Context& context) const {
  const warehouse::Comparison& comparison = compared_.comparison;
  std::vector<TargetReport> targets;
  for (std::size_t id = 0; id < comparison.targets.size(); ++id) {
    const Buffer<warehouse::Verdict>& verdicts = comparison.targets[id].verdicts;
    targets.push_back({.name = compared_.mapping.targets[id].name,
                       .expected = verdicts.size(),
                       .actual = compared_.real.instance.targets[id].size});
    targets.back().out_of_scope = static_cast<std::uint64_t>(
        std::ranges::count(comparison.targets[id].standings, warehouse::RowStanding::out_of_scope));
    targets.back().counts.at(static_cast<std::size_t>(warehouse::Verdict::matched)) =
        static_cast<std::uint64_t>(std::ranges::count(verdicts, warehouse::Verdict::matched));
  }
  std::vector<ByVerdict> roots(targets.size());
  for (std::size_t index = 0; index < comparison.findings.size(); ++index) {
    const warehouse::Finding& finding = comparison.findings[index];
    const auto verdict = static_cast<std::size_t>(finding.verdict);
    ++targets[finding.target].counts.at(verdict);
    if (!finding.cause) roots[finding.target].at(verdict).push_back(index);
  }
  for (std::size_t id = 0; id < targets.size(); ++id) {
    for (const warehouse::Verdict verdict : all_verdicts) {
      const std::span<const std::size_t> causes = roots[id].at(static_cast<std::size_t>(verdict));
      if (causes.empty()) continue;
      FindingGroup group{verdict, causes.size(), blocked_by(causes), find_patterns(compared_, causes, context)};
      if (verdict == warehouse::Verdict::duplicate) group.repeated_keys = count_repeated_keys(comparison, causes);
      const auto copies = static_cast<std::uint64_t>(std::ranges::count_if(
          causes, [&](std::size_t index) { return comparison.findings[index].original.has_value(); }));
      if (copies > 0 && causes.size() > 1) {
        group.patterns.push_back(
            counted(copies, "of them repeats a row that matched", "of them repeat rows that matched"));
      }
      for (const std::size_t index : causes.first(std::min(causes.size(), examples))) {
        context.check_cancelled();
        group.examples.push_back(show(index));
      }
      targets[id].groups.push_back(std::move(group));
    }
  }
  return targets;
}

void mark_bad_rows(const ComparedWarehouse& compared, Split& split) {
  using warehouse::RowStanding;
  for (ir::TargetId target = 0; target < compared.mapping.targets.size(); ++target) {
    const Buffer<RowStanding>& standings = compared.comparison.targets[target].standings;
    // A row that is implicated, and that no finding names, may be the partner of a blocked or undecided fact.
    const bool gave_up =
        std::ranges::count(compared.comparison.targets[target].verdicts, warehouse::Verdict::undecided) > 0;
    auto reasons = Buffer<warehouse::Verdict>::filled(
        standings.size(), gave_up ? warehouse::Verdict::undecided : warehouse::Verdict::blocked);
    for (const warehouse::Finding& finding : compared.comparison.findings) {
      if (finding.target != target) continue;
      for (const RowId row : finding.rows) reasons[row] = finding.verdict;
    }
    std::array<Buffer<RowId>, verdict_count> rows;
    for (RowId row = 0; row < standings.size(); ++row) {
      if (standings[row] == RowStanding::valid || standings[row] == RowStanding::out_of_scope) continue;
      rows.at(static_cast<std::size_t>(reasons[row])).push_back(row);
    }
    for (const warehouse::Verdict verdict : all_verdicts) {
      split.add(compared.real_table(target), std::move(rows.at(static_cast<std::size_t>(verdict))),
                verdict_words(verdict));
    }
  }
}

}  // namespace limno
