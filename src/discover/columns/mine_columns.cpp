#include <fmt/format.h>

#include <algorithm>

#include "discover/columns/subject.h"
#include "discover/rule_text.h"

namespace limno::discovery {
namespace {

using columns::Finding;

// Spelling, hashing and matching a cell of the sample; sorting a number of the whole table.
constexpr std::uint64_t steps_per_sampled_cell = 100, steps_per_number = 40;

struct Findings {
  bool required = false;
  std::optional<Finding> type, range;
  std::optional<Candidate> spelling;  // a value set or a format
};

Findings study(const MinedTable& table, ColumnId column, double min_confidence, bool read_all_rows) {
  const columns::Subject subject(table, column, min_confidence);
  Findings found;
  if (subject.filled < columns::fewest_cells) return found;
  found.required = columns::is_required(subject);
  // Each of these says all that the later ones would.
  found.spelling = columns::find_values(subject);
  if (found.spelling) return found;
  found.type = columns::find_type(subject);
  const Kind kind = subject.field.type.kind;
  if (!found.type || kind == Kind::integer || kind == Kind::date) found.spelling = columns::find_format(subject);
  if (found.spelling && kind != Kind::date) {
    found.type.reset();
  } else if (found.type || kind != Kind::text) {
    found.range = columns::find_range(subject, read_all_rows);
  }
  return found;
}

Candidate required_rule(const MinedTable& table, std::vector<ColumnId> ids) {
  constexpr std::size_t most_names = 12;
  const std::string many = fmt::format("Every row of {} must have a value in {} columns.", table.name, ids.size());
  return {.kind = Family::required,
          .name = (ids.size() == 1 ? table.field(ids[0]).name : table.name) + " required",
          .body = "required " + table.name + columns_text(*table.table, ids),
          .english = ids.size() > most_names ? many : "",
          .table = table.name,
          .columns = std::move(ids)};
}

// A rule with exceptions stands alone, so that it has a confidence of its own. The plain ones become one.
void add_findings(const MinedTable& table, std::vector<Finding> findings, std::string_view topic,
                  std::string_view english, Candidates& rules) {
  const bool merge = std::ranges::count_if(findings, [](const Finding& one) { return !one.plain.empty(); }) > 1;
  Candidate merged{.name = fmt::format("{} {}", table.name, topic),
                   .body = table.name + "(t) ->",
                   .english = std::string(english),
                   .table = table.name};
  for (Finding& finding : findings) {
    if (!merge || finding.plain.empty()) {
      rules.push_back(std::move(finding.candidate));
      continue;
    }
    merged.kind = finding.candidate.kind;
    merged.body += (merged.columns.empty() ? " " : ", ") + finding.plain;
    merged.columns.push_back(finding.candidate.columns[0]);
  }
  if (merge) rules.push_back(std::move(merged));
}

}  // namespace

Candidates mine_columns(const MinedTable& table, Mining& mining) {
  std::size_t width = 0;
  while (width < table.sample.columns.size() && mining.budget.spend(table.sample.size() * steps_per_sampled_cell)) {
    ++width;
  }
  const auto numbers =
      std::ranges::count_if(table.table->schema, [](const Field& f) { return is_number(f.type.kind); });
  const std::uint64_t full_pass = table.table->rows * static_cast<std::uint64_t>(numbers) * steps_per_number;
  const bool read_all_rows = full_pass <= mining.budget.left() && mining.budget.spend(full_pass);

  std::vector<Findings> found(width);
  parallel_for(mining.context, width, [&](std::size_t column, unsigned) {
    found[column] = study(table, static_cast<ColumnId>(column), mining.min_confidence, read_all_rows);
  });

  Candidates rules;
  std::vector<ColumnId> complete;
  std::vector<Finding> types, ranges;
  for (ColumnId column = 0; column < width; ++column) {
    Findings& of = found[column];
    if (of.required && table.table->columns[column]->nulls == 0) {
      complete.push_back(column);
    } else if (of.required) {
      rules.push_back(required_rule(table, {column}));
    }
    if (of.spelling) rules.push_back(std::move(*of.spelling));
    if (of.type) types.push_back(std::move(*of.type));
    if (of.range) ranges.push_back(std::move(*of.range));
  }
  if (!complete.empty()) rules.push_back(required_rule(table, std::move(complete)));
  add_findings(table, std::move(types), "types", "Each of these columns must hold values of its type.", rules);
  add_findings(table, std::move(ranges), "ranges", "Each of these columns must stay within its bounds.", rules);
  return rules;
}

}  // namespace limno::discovery
