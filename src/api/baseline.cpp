#include "api/baseline.h"

#include <algorithm>
#include <set>

#include "api/read_violations.h"
#include "api/violations_file.h"
#include "rules/print.h"

namespace limno {
namespace {

// Ends a listing that can tell nothing more.
struct ListedEnough : std::exception {};

// Quoted as in the file, so that no two lists of values run together alike.
void append_part(std::string& identity, const std::optional<std::string>& value) {
  if (value) {
    append_quoted_json(identity, *value);
  } else {
    identity += '-';
  }
}

const std::optional<std::string>* recorded_value(const RecordedViolation& violation, const std::string& variable,
                                                 const std::string& column) {
  const auto row = std::ranges::find(violation.rows, variable, &RecordedViolation::Row::variable);
  if (row == violation.rows.end()) return nullptr;
  const auto cell = std::ranges::find_if(row->values, [&](const auto& value) { return value.first == column; });
  return cell != row->values.end() ? &cell->second : nullptr;
}

// The key, if the source has one and had it when the baseline was made.
std::vector<std::vector<ColumnId>> identifying_columns(const ir::Program& program,
                                                       std::span<const std::vector<ColumnId>> keys,
                                                       const ir::Rule& rule, const RecordedViolation& sample) {
  std::vector<std::vector<ColumnId>> columns = ir::compared_columns(rule);
  for (std::size_t variable = 0; variable < columns.size(); ++variable) {
    const ir::Atom& atom = rule.premise.atoms[variable];
    const Schema& schema = program.relations[atom.relation].schema;
    const std::vector<ColumnId>& key = keys[atom.relation];
    const auto recorded = [&](ColumnId column) {
      return recorded_value(sample, atom.name, schema[column].name) != nullptr;
    };
    if (!key.empty() && std::ranges::all_of(key, recorded)) columns[variable] = key;
  }
  return columns;
}

// A violation's identity is those of its rows, one after another.
std::optional<std::vector<std::string>> recorded_rows(const ir::Program& program, const ir::Rule& rule,
                                                      const std::vector<std::vector<ColumnId>>& columns,
                                                      const RecordedViolation& violation) {
  if (violation.rows.size() != columns.size()) return std::nullopt;
  std::vector<std::string> identities(columns.size());
  for (std::size_t variable = 0; variable < columns.size(); ++variable) {
    const ir::Atom& atom = rule.premise.atoms[variable];
    for (const ColumnId column : columns[variable]) {
      const auto* value = recorded_value(violation, atom.name, program.relations[atom.relation].schema[column].name);
      if (value == nullptr) return std::nullopt;
      append_part(identities[variable], *value);
    }
  }
  return identities;
}

void append_row(std::string& identity, const Table& table, std::span<const ColumnId> columns, RowId row) {
  for (const ColumnId id : columns) {
    const Column& column = *table.columns[id];
    append_part(identity, column.state(row) == State::null ? std::nullopt : std::optional(column.spelling(row)));
  }
}

// Whether the baseline has an unused entry for this identity, which is then used.
bool use_up(const DictionaryBuilder& identities, Buffer<std::uint64_t>& unused, std::string_view identity) {
  const auto code = identities.find(identity);
  if (!code || unused[*code] == 0) return false;
  --unused[*code];
  return true;
}

// Alike for a violation and its mirror images.
std::vector<RowRef> rows_taken(const RuleRows& rows, std::span<const RowId> match) {
  std::vector<RowRef> taken;
  for (std::size_t i = 0; i < match.size(); ++i) taken.push_back({rows.variables()[i].relation, match[i]});
  std::ranges::sort(taken);
  return taken;
}

}  // namespace

void Baseline::RuleEntries::add(std::string_view identity) {
  const std::uint32_t code = identities.intern(identity);
  if (code == counts.size()) counts.push_back(0);
  ++counts[code];
  ++total;
}

Baseline::Baseline(const std::filesystem::path& path, const ir::Program& program,
                   std::span<const std::vector<ColumnId>> keys, const Context& context)
    : context_(&context) {
  read_violations(path, context, [&](const RecordedViolation& violation) {
    const auto rule = std::ranges::find(program.rules, violation.rule, &ir::Rule::name);
    if (rule == program.rules.end()) return;
    RuleEntries& entries = rules_[rule->name];
    if (violation.rows.empty()) {
      entries.add(violation.problem);
      return;
    }
    if (entries.identifying.empty()) entries.identifying = identifying_columns(program, keys, *rule, violation);
    if (const auto rows = recorded_rows(program, *rule, entries.identifying, violation)) {
      std::string identity;
      for (const std::string& row : *rows) {
        entries.rows.intern(row);
        identity += row;
      }
      entries.add(identity);
    } else {
      entries.outdated = true;
    }
  });
}

bool Baseline::outdated(const std::string& rule) const { return rules_.contains(rule) && rules_.at(rule).outdated; }

// Only these rows can be in a known violation. So the work follows the baseline, however bad the data has become.
Detection Baseline::among_recorded_rows(const RuleRows& rows, const RuleEntries& entries,
                                        const Detection& detection) const {
  Detection narrowed{.by_breach = detection.by_breach};
  std::string identity;
  for (std::size_t variable = 0; variable < entries.identifying.size(); ++variable) {
    const Table& table = *rows.variables()[variable].table;
    RowCounts& recorded = narrowed.row_counts.emplace_back(table.rows);
    detection.row_counts[variable].for_each([&](RowId row, Count count) {
      context_->check_cancelled();
      identity.clear();
      append_row(identity, table, entries.identifying[variable], row);
      if (entries.rows.find(identity)) recorded.add(&row, &count, 1);
    });
    recorded.finish();
  }
  return narrowed;
}

BaselineCounts Baseline::compare(Engine& engine, const RuleRows& rows, Detection& detection, std::size_t examples) {
  const ir::Rule& rule = rows.rule();
  const RuleEntries& entries = rules_[rule.name];
  std::uint64_t known = 0;
  auto unused = Buffer<std::uint64_t>::copy_of(entries.counts);
  for (const std::string& problem : rowless_problems(rule, detection)) {
    known += use_up(entries.identities, unused, problem) ? 1 : 0;
  }

  // Tells `take` of each violation and whether it is known, for as long as it returns true.
  const auto sort_out = [&](const Detection& among, const std::function<bool(Example&, bool is_known)>& take) {
    auto left = Buffer<std::uint64_t>::copy_of(unused);
    Example violation;
    std::string identity;
    try {
      engine.list(rule, among, [&](const ViolationBatch& batch) {
        violation.breach = batch.breach;
        for (std::size_t i = 0; i < batch.size; ++i) {
          copy_violation(batch, i, violation.rows);
          identity.clear();
          for (std::size_t v = 0; v < violation.rows.size(); ++v) {
            append_row(identity, *rows.variables()[v].table, entries.identifying[v], violation.rows[v]);
          }
          if (!take(violation, use_up(entries.identities, left, identity))) throw ListedEnough();
        }
      });
    } catch (const ListedEnough&) {  // NOLINT(bugprone-empty-catch): `take` has what it wanted
    }
  };

  if (!entries.identifying.empty() && detection.rows > 0) {
    sort_out(among_recorded_rows(rows, entries, detection),
             [&](Example& /*violation*/, bool is_known) { return !is_known || ++known < entries.total; });
  }
  if (!entries.identifying.empty() && known > 0) {
    const Count wanted = std::min<Count>(examples, detection.violations - known);
    std::vector<Example> fresh;
    std::set<std::vector<RowRef>> shown;
    if (wanted > 0) {
      sort_out(detection, [&](Example& violation, bool is_known) {
        if (is_known) return true;
        violation.mirror = !shown.insert(rows_taken(rows, violation.rows)).second;
        fresh.push_back(violation);
        return fresh.size() < wanted;
      });
    }
    detection.examples = std::move(fresh);
    detection.key_groups.clear();
  }
  return {.fresh = detection.violations - known, .known = known, .fixed = entries.total - known};
}

}  // namespace limno
