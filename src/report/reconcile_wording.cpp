#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "report/reconcile_report.h"
#include "report/wording.h"

namespace limno {
namespace {

constexpr std::size_t most_cells = 6;

struct VerdictWords {
  std::string_view name, of_one, of_many;
};

const VerdictWords& words_of(warehouse::Verdict verdict) {
  static constexpr std::array<VerdictWords, verdict_count> words{{
      {"matched", "row matches", "rows match"},
      {"mismatched", "row has wrong values", "rows have wrong values"},
      {"missing", "row is missing", "rows are missing"},
      {"duplicate", "key is on several rows", "keys are on several rows"},
      {"conflict", "row is at odds with others over a shared value", "rows are at odds with others over shared values"},
      {"blocked", "row cannot be looked up", "rows cannot be looked up"},
      {"broken_link", "row is there, but wrongly linked", "rows are there, but wrongly linked"},
      {"undecided", "row is undecided", "rows are undecided"},
      {"unexpected", "row has no source", "rows have no source"},
  }};
  return words.at(static_cast<std::size_t>(verdict));
}

std::string identity_text(const ShownFinding& finding) {
  const ShownCells& cells = identity_of(finding);
  if (cells.empty()) return "a row with no known value";
  if (cells.size() <= most_cells) return cells_text(cells);
  return cells_text({cells.begin(), cells.begin() + most_cells}) + ", …";
}

std::string differences_text(const ShownFinding& finding) {
  const std::vector<ShownDifference>& differences = finding.differences;
  std::vector<std::string> parts;
  for (const ShownDifference& one : std::span(differences).first(std::min(differences.size(), most_cells))) {
    parts.push_back(fmt::format("{} is {}, {}", one.actual.column, value_text(one.actual), objection(finding, one)));
    if (one.expected.state != State::spoilt) parts.back() += " " + value_text(one.expected);
  }
  if (differences.size() > most_cells)
    parts.push_back("and " + counted(differences.size() - most_cells, "more column"));
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string problem_text(const ShownFinding& finding) {
  using enum warehouse::Verdict;
  const std::string at = finding.rows.count > 0 ? fmt::format(" ({})", places_text(finding.rows)) : "";
  if (!finding.differences.empty()) return differences_text(finding) + at;
  switch (finding.verdict) {
    case conflict:
      return "rows that should share a value do not" + at;
    case missing:
      return "no such row";
    case duplicate:
      return counted(finding.rows.count, "row") + at;
    case broken_link:
      return "such a row exists, but not linked as the maps ask" + at;
    case undecided:
      return "the search ran out of budget";
    case unexpected:
      return "no source row accounts for it" + at;
    default:
      return finding.cause ? fmt::format("waits on finding {}", *finding.cause) : "its key is not known";
  }
}

}  // namespace

std::string_view verdict_name(warehouse::Verdict verdict) { return words_of(verdict).name; }

std::string verdict_words(warehouse::Verdict verdict) {
  std::string words(verdict_name(verdict));
  std::ranges::replace(words, '_', ' ');
  return words;
}

std::string group_title(const FindingGroup& group) {
  return counted(group.count, words_of(group.verdict).of_one, words_of(group.verdict).of_many);
}

std::string conflicts_title(std::uint64_t count) {
  return counted(count, "value contradicts another", "values contradict others");
}

std::string blocks_text(const BlockedCounts& blocks) {
  std::string text;
  for (const auto& block : blocks) {
    const auto& [target, count] = block;
    if (text.empty()) {
      text = fmt::format("blocks {} of {}", counted(count, "row"), target);
    } else {
      text += fmt::format("{} {} of {}", &block == &blocks.back() ? " and" : ",", with_commas(count), target);
    }
  }
  return text;
}

const ShownCells& identity_of(const ShownFinding& finding) {
  if (!finding.key.empty()) return finding.key;
  return finding.verdict == warehouse::Verdict::unexpected ? finding.actual : finding.expected;
}

std::string_view objection(const ShownFinding& finding, const ShownDifference& difference) {
  if (difference.expected.state != State::spoilt) {
    return finding.verdict == warehouse::Verdict::conflict ? "but elsewhere" : "should be";
  }
  if (finding.verdict == warehouse::Verdict::duplicate) return "as in another row";
  return difference.actual.state == State::null ? "and needs a value" : "but no value can be computed from the sources";
}

ShownDerivation first_rows(ShownDerivation from, std::size_t most) {
  from.more_rows = from.more_rows || from.rows.size() > most;
  from.rows.resize(std::min(from.rows.size(), most));
  return from;
}

std::string finding_text(const ShownFinding& finding) { return identity_text(finding) + ": " + problem_text(finding); }

std::vector<std::string> finding_lines(const ShownFinding& finding) {
  std::vector<std::string> lines{finding_text(finding)};
  if (!finding.from.maps.empty()) {
    lines.push_back("  from " + derivation_text(first_rows(finding.from)));
    if (!finding.blocks.empty()) lines.back() += "; " + blocks_text(finding.blocks);
  }
  if (!finding.hint.empty()) lines.push_back("  " + finding.hint);
  return lines;
}

std::string headline(const ReconcileReport& report) {
  if (const std::uint64_t causes = report.root_causes(); causes > 0) {
    return counted(causes, "difference") + " from the sources";
  }
  if (report.targets.empty()) return "The warehouse was not compared";
  if (report.total(warehouse::Verdict::undecided) > 0) return "The comparison is undecided";
  if (report.source_conflicts > 0) return "The sources contradict each other";
  if (!report.errors.empty()) return "No difference was found, but the run is incomplete";
  return report.failed() ? "The rows match the sources, but a check failed" : "The warehouse matches its sources";
}

}  // namespace limno
