#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "discover/links/across.h"
#include "discover/rule_text.h"

namespace limno::discovery {
namespace links {

std::string join_text(const Link& link) {
  std::string text;
  for (std::size_t at = 0; at < link.columns.size(); ++at) {
    text += fmt::format("{}{} = {}", at == 0 ? "" : ", ", cell_text("c", *link.child->table, link.columns[at]),
                        cell_text("p", *link.key->table->table, link.key->columns[at]));
  }
  return text;
}

std::vector<ColumnId> varying_columns(const MinedTable& table, std::span<const ColumnId> except) {
  std::vector<ColumnId> columns;
  for (ColumnId column = 0; column < table.sample.columns.size() && columns.size() < most_columns_across; ++column) {
    const bool varies = table.sample.columns[column].distinct() > 1 && !table.field(column).ambiguous_dates;
    if (varies && std::ranges::count(except, column) == 0) columns.push_back(column);
  }
  return columns;
}

double magnitude(const Column& column, RowId row) {
  if (column.state(row) != State::value) return std::numeric_limits<double>::quiet_NaN();
  return column.type.kind == Kind::floating ? column.reals[row] : to_double(column.ints[row], column.type.scale);
}

}  // namespace links

namespace {

Candidate reference_rule(const links::Link& link) {
  const MinedTable &child = *link.child, &parent = *link.key->table;
  return {.kind = Family::reference,
          .name = fmt::format("{} {} in {}", child.name, column_words(*child.table, link.columns), parent.name),
          .body = fmt::format("{}{} references {}{}", child.name, columns_text(*child.table, link.columns), parent.name,
                              columns_text(*parent.table, link.key->columns)),
          .table = child.name,
          .columns = link.columns,
          .surprise = link.surprise};
}

}  // namespace

Candidates mine_links(std::span<const MinedTable> tables, Mining& mining) {
  const std::vector<links::ParentKey> keys = links::find_parent_keys(tables, mining);
  const std::vector<links::Link> found = links::find_links(tables, keys, mining);
  Candidates rules;
  for (const links::Link& link : found) rules.push_back(reference_rule(link));
  for (const links::Link& link : found) {
    mining.context.check_cancelled();
    // Where a parent has duplicates, a child has several parents to agree with.
    if (static_cast<double>(link.key->rows.distinct()) < 0.995 * static_cast<double>(link.key->rows.filled())) continue;
    links::mine_comparisons(link, mining, rules);
    links::mine_totals(link, mining, rules);
  }
  return rules;
}

}  // namespace limno::discovery
