#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "discover/miner.h"

namespace limno::discovery::columns {

// One way in which cells of a column are written.
struct Spelling {
  std::string text;
  std::size_t count = 0;
  std::size_t aside = 0;      // of `count`
  bool fits = true;           // it has the type that the column has, or mostly has
  std::vector<RowId> places;  // in the sample
};

// The column under study, as the sample shows it.
struct Subject {
  Subject(const MinedTable& mined, ColumnId column, double min_confidence);

  const MinedTable& table;
  ColumnId id;
  const Field& field;
  const Column& cells;
  const CodedColumn& coded;
  double most_dirt;                 // the greatest share of cells that a rule may accuse
  std::vector<Spelling> spellings;  // the commonest first
  double filled = 0;                // cells that are not null

  Kind kind() const { return field.mostly.value_or(field.type).kind; }
  std::string cell() const;  // t.zip

  // Whether these places of the sample belong together, being runs of rows or the bulk of some other column's groups.
  // Slips strike at random, so whatever they share is then more likely a fact than dirt.
  bool is_explained(std::span<const RowId> places) const;

  // `table(t), premise -> conclusion`, named after the column and `topic`.
  Candidate rule(Family family, std::string_view topic, std::string_view conclusion,
                 std::string_view premise = {}) const;
};

// What a search for one kind of rule gives. A `plain` one has no exception and is like those of many other columns, so
// that they are best written as one rule.
struct Finding {
  Candidate candidate;
  std::string plain;  // the conclusion, if it is plain
};

bool is_required(const Subject& subject);
std::optional<Finding> find_type(const Subject& subject);
std::optional<Finding> find_range(const Subject& subject, bool read_all_rows);
std::optional<Candidate> find_values(const Subject& subject);
std::optional<Candidate> find_format(const Subject& subject);

// With fewer cells, a rule that one cell in seven breaks could well go unbroken: 0.85^30 is 1%.
constexpr double fewest_cells = 30;

}  // namespace limno::discovery::columns
