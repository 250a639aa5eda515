#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "discover/sample.h"
#include "match/matcher.h"
#include "table/graph.h"

// A miner is a function from tables and a budget to candidates. It gives the same ones, in the same order, for the same
// seed and any number of threads. Each candidate is then bound, verified on the engine and compared with the others.
namespace limno::discovery {

// Of a source that is too large to hold, what is known beside some of its rows. See excerpt.h.
struct Excerpt {
  std::uint64_t source_rows = 0;
  std::vector<RowId> uniform;  // the rows that were drawn at random, in random order; the others came for their values
  // By column, in order: the prints (links/prints.h) of values all of whose rows are here.
  std::vector<std::vector<std::uint64_t>> whole_groups;
};

// A table that is not a graph, with every column read and at least one row.
struct MinedTable {
  std::string name;  // of its source, as a rule writes it
  TablePtr table;

  // Uniform, with ascending rows; the whole table if that is small. A uniform sample of a large table has next to no
  // pairs within small groups, so a miner may also pick whole groups from `table` and give them to code_rows.
  Sample sample;
  // Other uniform rows, on which to validate what the sample suggests. It has no rows if the sample has them all.
  Sample held_out;
  AsideCells aside;                        // in the second round; both samples have them marked already
  std::shared_ptr<const Excerpt> excerpt;  // null if `table` is all of the source

  std::uint64_t source_rows() const { return excerpt ? excerpt->source_rows : table->rows; }
  bool is_whole() const { return sample.size() == source_rows(); }
  const Field& field(ColumnId column) const { return table->schema[column]; }
  Value value(const Sample& of, ColumnId column, Code code) const {
    return table->columns[column]->value(of.columns[column].examples[code]);
  }
};

struct MinedGraph {
  std::string name;
  TablePtr table;
  std::vector<Prefix> prefixes;  // those that the user's rules declare, which keep their meaning
};

// Work that one call of a miner may do, in steps of about one cell read or compared: a nanosecond or two.
// Spend it from one thread, between parallel passes, so that where it runs out does not depend on timing.
class Budget {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Budget(std::uint64_t steps, Clock::time_point deadline = Clock::time_point::max())
      : left_(steps), deadline_(deadline) {}

  // Takes the steps if they are there. After a refusal the miner returns what it has, or tries something cheaper.
  bool spend(std::uint64_t steps) {
    timed_out_ = timed_out_ || Clock::now() > deadline_;
    if (timed_out_ || steps > left_) {
      refused_ = true;
      return false;
    }
    left_ -= steps;
    return true;
  }
  std::uint64_t left() const { return left_; }
  bool refused() const { return refused_; }
  bool timed_out() const { return timed_out_; }

 private:
  std::uint64_t left_;
  Clock::time_point deadline_;
  bool refused_ = false, timed_out_ = false;
};

// A model that the user's rules declare.
struct DeclaredModel {
  std::string name;
  MatcherPtr matcher;
  std::optional<double> threshold;  // that its statement gives
};

struct Mining {
  const Context& context;
  std::uint64_t seed = 0;
  double min_confidence = 0.9;  // the least share of the rows that a rule covers which need no change to obey it
  Budget budget;
  std::span<const DeclaredModel> models;
};

// What `--kinds` and the JSON call them. Of two rules that say the same, that of the earlier kind stays.
enum class Family : std::uint8_t {
  key,
  dependency,
  conditional,  // a dependency that holds where a condition does, or between constants
  reference,    // a foreign key
  across,       // a rule over rows that a foreign key joins
  order,
  denial,
  matching,
  required,
  type,
  values,
  range,
  format,
  graph,
};

// `view NAME = DEFINITION`. Candidates may share one: equal names must have equal definitions, so start a name with
// that of its source.
struct ViewText {
  std::string name, definition;
};

struct Candidate {
  Family kind = Family::denial;
  std::string name;     // any text, such as "zip determines city"; it is made a word that no other rule has
  std::string body;     // all that follows the colon of a rule; it may have several lines
  std::string english;  // optional: a better sentence than the one that `explain` would give
  std::vector<ViewText> views;
  std::vector<Prefix> prefixes;  // that the views use

  std::string table;              // the source under which it is filed
  std::vector<ColumnId> columns;  // of that source, if it is no graph

  // Evidence: -log10 of the chance of seeing the rule hold so well by accident, after the correction for tries.
  // It breaks ties in the ranking; what is not significant should not be a candidate.
  double surprise = 0;
  bool declared = false;  // the data's own schema states it, so it stays whatever its confidence
  // A lower bar than Mining::min_confidence, where the evidence shows a true rule on very dirty data. It does not
  // count when the user has set the bar.
  std::optional<double> least_confidence;
};

using Candidates = std::vector<Candidate>;

Candidates mine_columns(const MinedTable& table, Mining& mining);
Candidates mine_dependencies(const MinedTable& table, Mining& mining);
Candidates mine_denials(const MinedTable& table, Mining& mining);
Candidates mine_links(std::span<const MinedTable> tables, Mining& mining);
Candidates mine_matches(std::span<const MinedTable> tables, Mining& mining);
Candidates mine_graph(const MinedGraph& graph, Mining& mining);

}  // namespace limno::discovery
