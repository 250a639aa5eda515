#include "discover/denial/pair_rule.h"

#include <array>

#include "discover/rule_text.h"

namespace limno::discovery::denial {

using Test = PairPredicate::Test;

std::vector<ColumnId> PairRule::columns() const {
  std::vector<ColumnId> all = equal;
  for (const PairPredicate& predicate : forbidden) {
    all.push_back(predicate.column);
    if (predicate.test == Test::overlaps) all.push_back(predicate.end);
  }
  return all;
}

Candidate describe(const MinedTable& table, const PairRule& rule) {
  const auto cell = [&](std::string_view row, ColumnId column) { return cell_text(row, *table.table, column); };
  const auto compare = [&](ColumnId column, const char* sign) { return cell("a", column) + sign + cell("b", column); };
  const PairPredicate& last = rule.forbidden.back();
  const std::string& subject = table.field(last.column).name;

  Candidate candidate{.kind = last.is_order() ? Family::order : Family::denial,
                      .body = table.name + "(a), " + table.name + "(b)",
                      .table = table.name,
                      .columns = rule.columns(),
                      .surprise = rule.surprise};
  if (last.test == Test::overlaps) candidate.body = "never " + candidate.body + ", a != b";
  for (const ColumnId column : rule.equal) candidate.body += ", " + compare(column, " = ");

  if (last.test == Test::overlaps) {
    candidate.name = subject + ' ' + table.field(last.end).name + " no overlap";
    candidate.body += ", " + cell("a", last.column) + " < " + cell("b", last.end);
    candidate.body += ", " + cell("b", last.column) + " < " + cell("a", last.end);
  } else {
    constexpr std::array signs = {" > ", " < ", " != "}, denied = {" <= ", " >= ", " = "};
    constexpr std::array verbs = {" falls with ", " rises with ", " or "};
    for (const PairPredicate& premise : std::span(rule.forbidden).first(rule.forbidden.size() - 1)) {
      candidate.body += ", " + compare(premise.column, signs[static_cast<std::size_t>(premise.test)]);
    }
    const auto test = static_cast<std::size_t>(last.test);
    candidate.name = subject + verbs[test] + table.field(rule.forbidden[0].column).name;
    candidate.body += " -> " + compare(last.column, denied[test]);
  }
  if (!rule.equal.empty()) candidate.name += " per " + column_words(*table.table, rule.equal);
  return candidate;
}

}  // namespace limno::discovery::denial
