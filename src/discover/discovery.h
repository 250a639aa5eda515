#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "discover/measure.h"
#include "discover/miner.h"
#include "rules/bind.h"

// From tables to a few true rules: sample, mine, set the suspects aside, mine again, verify, prune and rank.
namespace limno::discovery {

struct NamedTable {
  std::string name;
  TablePtr table;                          // with every column read
  std::shared_ptr<const Excerpt> excerpt;  // null if `table` is all of the source
};

struct Measured {
  Measures measures;
  std::optional<std::string> failure;  // why there are none
};

struct BoundText {
  BoundProgram bound;
  std::vector<TablePtr> tables;  // for an Engine
};

struct SuspectCell {
  ir::RelationId relation = 0;
  RowId row = 0;
  ColumnId column = 0;
};

// The data, what is known of it, and the two services that other layers give.
struct Subject {
  std::vector<NamedTable> sources;
  syntax::File known;  // the statements that the new ones will stand beside
  std::vector<Prefix> prefixes;
  std::vector<DeclaredModel> models;

  // Binds `text` after the known statements, as if the sources held these tables.
  std::function<BoundText(const std::string& text, std::span<const NamedTable> sources, const Context&)> bind;
  // The cells that are likely to be wrong. `detections` is as the program's rules, with null for those left out.
  std::function<std::vector<SuspectCell>(const ir::Program&, Engine&, std::span<const Detection* const> detections,
                                         const Context&)>
      suspects;
  // Set where the data lies on a cluster: measures the rules of these names in `text`, on all of it and all at once.
  std::function<std::vector<Measured>(const std::string& text, std::span<const std::string> rules)> measure_remotely;
};

constexpr double default_confidence = 0.9;

struct Settings {
  std::uint64_t seed = 0;
  std::optional<double> min_confidence;
  std::size_t max_rules = SIZE_MAX;
  double seconds = 60;
  std::vector<Family> kinds;  // none for all

  bool wants(Family kind) const;
};

struct FoundRule {
  Candidate candidate;  // with its final name and sentence
  Measures measures;
};

struct Findings {
  std::vector<FoundRule> rules;  // best first

  // What became of the other candidates.
  std::size_t unreliable = 0, implied = 0, known = 0, cut = 0;
  std::vector<std::string> notes;
  std::string sampling;    // the note that names the excerpts, if there were any
  bool timed_out = false;  // so another run may find other rules
};

Findings discover_rules(const Subject& subject, const Settings& settings, const Context& context);

}  // namespace limno::discovery
