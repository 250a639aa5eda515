#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "exchange/compare.h"
#include "report/check_report.h"
#include "report/derivations.h"

namespace limno {

constexpr std::size_t verdict_count = static_cast<std::size_t>(warehouse::Verdict::unexpected) + 1;

// In the order of the JSON fields and of the table of counts.
constexpr std::array<warehouse::Verdict, verdict_count> all_verdicts{
    warehouse::Verdict::matched,     warehouse::Verdict::missing,   warehouse::Verdict::mismatched,
    warehouse::Verdict::duplicate,   warehouse::Verdict::conflict,  warehouse::Verdict::blocked,
    warehouse::Verdict::broken_link, warehouse::Verdict::undecided, warehouse::Verdict::unexpected};

struct ShownDifference {
  ShownCell expected, actual;
};

// How many findings of each target wait on a cause.
using BlockedCounts = std::vector<std::pair<std::string, std::uint64_t>>;

struct ShownFinding {
  std::uint64_t id = 0;  // from 1
  std::optional<std::uint64_t> cause, moved;
  warehouse::Verdict verdict = warehouse::Verdict::missing;
  bool of_sources = false;  // a conflict among the sources, and not in the warehouse
  std::string target;
  // An unknown stands as the value that it has in the warehouse, and is left out where it has none.
  ShownCells key, expected;
  ShownCells actual;  // of the first of `rows`
  std::vector<ShownDifference> differences;
  ShownDerivation from;
  RowPlaces rows;
  BlockedCounts blocks;
  std::string hint;

  std::string_view name() const;
  std::string map() const { return from.maps.empty() ? std::string() : from.maps.front(); }
};

// The root causes of one kind in one target.
struct FindingGroup {
  warehouse::Verdict verdict = warehouse::Verdict::missing;
  std::uint64_t count = 0;
  BlockedCounts blocks;
  std::vector<std::string> patterns;  // what its findings have in common
  std::vector<ShownFinding> examples;
  std::uint64_t repeated_keys = 0;  // of duplicates, those that the check of the target's key finds too

  Status status() const { return verdict == warehouse::Verdict::undecided ? Status::error : Status::fail; }
};

struct TargetReport {
  std::string name;
  std::uint64_t expected = 0, actual = 0;
  std::uint64_t out_of_scope = 0;  // of the actual rows, those that no fact needed and the scope excuses
  std::array<std::uint64_t, verdict_count> counts{};
  std::vector<FindingGroup> groups;

  std::uint64_t count(warehouse::Verdict verdict) const { return counts.at(static_cast<std::size_t>(verdict)); }
  Status status() const;
};

struct ReconcileReport final : Report {
  CheckReport checks;  // the sources, the rules and the targets' dependencies; its errors are a copy of these
  std::vector<TargetReport> targets;  // empty unless they were compared
  std::uint64_t source_conflicts = 0;
  std::vector<ShownConflict> conflicts;  // the first few
  std::optional<bool> solution;
  bool minimal = true;

  bool failed() const override;
  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;

  std::uint64_t total(warehouse::Verdict verdict) const;
  std::uint64_t root_causes() const;
  bool has_rows_out_of_scope() const;
  // Those that some target has, and `matched`.
  std::vector<warehouse::Verdict> verdicts_found() const;
};

// As in JSON, and for people.
std::string_view verdict_name(warehouse::Verdict verdict);
std::string verdict_words(warehouse::Verdict verdict);

// "2 rows are missing"
std::string group_title(const FindingGroup& group);
// "2 values contradict others"
std::string conflicts_title(std::uint64_t count);
// "blocks 2 rows of product and 1 of brand"; empty for none.
std::string blocks_text(const BlockedCounts& blocks);
std::uint64_t total_of(const BlockedCounts& blocks);
// What tells the row from others: its key, or failing that all that is known of it.
const ShownCells& identity_of(const ShownFinding& finding);
// What is wrong with the actual value, such as "should be". The expected one follows, unless it is spoilt.
std::string_view objection(const ShownFinding& finding, const ShownDifference& difference);
// With no more rows than a person will look up.
ShownDerivation first_rows(ShownDerivation from, std::size_t most = 3);
// One line that says which row is wrong, and how.
std::string finding_text(const ShownFinding& finding);
// That line, and then where the row comes from and the hint.
std::vector<std::string> finding_lines(const ShownFinding& finding);
// "3 differences from the sources"
std::string headline(const ReconcileReport& report);

// All on one line. `sources` give files their full names.
void append_json(std::string& out, const ShownFinding& finding, const std::vector<SourceReport>& sources);
void append_json(std::string& out, const ShownCells& cells);
void append_json(std::string& out, const std::vector<ShownDifference>& differences);

std::string to_junit(const ReconcileReport& report);
std::string to_html(const ReconcileReport& report);

}  // namespace limno
