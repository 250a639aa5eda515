#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/suspects_report.h"

// The pages of a review.
namespace limno {

// Whether a list is all that a fresh ranking would give.
enum class ListState : std::uint8_t { ranking, refreshing, settled };

struct ListReport : Report {
  std::uint64_t commit = 0, offset = 0;
  ListState state = ListState::ranking;
  std::vector<std::string> rule_names;  // as the program's rules
  std::vector<Prefix> prefixes;

 protected:
  void write_list_fields(JsonWriter& out) const;
};

struct SuspectPageReport final : ListReport {
  struct Facet {
    std::string name;
    std::uint64_t count = 0;
    std::string source;  // of a column
  };

  std::uint64_t total = 0, likely = 0, matching = 0;
  Count most_violations = 0;
  std::vector<ShownSuspect> suspects;
  std::vector<Facet> rules, sources, columns;
  std::vector<std::string> problems;

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

// All of a row or triple.
struct WholeRow {
  RowPlace place;
  ShownCells cells;
  std::vector<bool> involved;  // as `cells`
  std::vector<std::string> triple;
};

struct SuspectDetailReport final : ListReport {
  struct Rule {
    std::string name, english;
  };
  struct Violation {
    std::uint32_t rule = 0;
    std::vector<std::string> columns;  // of the suspect's own row
    std::vector<WholeRow> partners;    // the first few
    std::uint64_t partner_count = 0;
  };
  struct Edge {
    std::uint32_t rule = 0;
    std::vector<std::size_t> nodes;
  };

  std::optional<ShownSuspect> suspect;
  WholeRow row;
  std::vector<Rule> rules;
  std::uint64_t total = 0;
  bool truncated = false;
  std::vector<Violation> violations;

  std::vector<ShownSuspect> nodes;
  std::vector<Edge> edges;
  bool graph_truncated = false;

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

struct DuplicatePageReport final : ListReport {
  struct Pair {
    std::vector<std::string> rules;
    WholeRow a, b;
    std::string status;
    std::optional<std::uint64_t> step;
  };

  std::vector<std::string> rules;
  std::uint64_t open = 0, confirmed = 0, rejected = 0, matching = 0;
  bool truncated = false;
  std::vector<Pair> pairs;

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

}  // namespace limno
