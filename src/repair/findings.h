#pragma once

#include <set>
#include <unordered_map>

#include "repair/scene.h"

namespace limno::blame {

// The score from which Limno bets on a cell. It is clear of the one half that each side of a tie gets.
constexpr double betting_score = 0.6;
// Below this, evidence against a cell is too slight to keep.
constexpr double worth_listing = 0.1;

constexpr std::uint32_t no_rule = UINT32_MAX;

enum class Cause : std::uint8_t {
  misfit,
  flaw,       // it breaks a rule all by itself
  swap,       // it has changed places with its witness
  slip,       // it is rare, and looks like a value that `others` rows hold
  stray,      // it is rare, where `others` rows share a few values
  outvoted,   // by `others` rows with the same key
  disputed,   // its group has no clear winner
  gap,        // a null, where `others` rows with the same key have a value
  wrong_key,  // the rest of its row belongs with `others` rows under another key
  cover,      // it explains violations of several cells
  trait,      // it is unusual, but so are `others` rows of the class that its witness names
};

// Why a cell is suspected, in numbers. Words are found only for the cells that are shown.
struct Finding {
  double score = 0;
  Cause cause = Cause::misfit;
  bool removable = false;  // a triple whose loss would settle the matter
  std::uint32_t rule = no_rule;
  const Clause* clause = nullptr;
  std::optional<Cell> witness;  // holds the value that this cell should have, except for a trait
  std::uint32_t others = 0;
  bool lost_vote = false;  // in this account of the cell or in any other

  bool is_likely() const { return score >= betting_score; }
};

class Findings {
 public:
  using OfColumn = std::unordered_map<RowId, Finding>;

  // Nothing is ever found against the `kept` cells.
  explicit Findings(std::span<const Cell> kept) : kept_(kept.begin(), kept.end()) {}
  bool is_kept(Cell cell) const { return kept_.contains(cell); }

  // Evidence of different kinds adds up. Of one kind the strongest counts, since rules often say the same thing twice.
  void add(Cell cell, Finding finding);
  // For a cell that has a finding.
  void replace(Cell cell, const Finding& finding) { columns_.at({cell.relation, cell.column}).at(cell.row) = finding; }

  const Finding* find(Cell cell) const;
  bool is_likely(Cell cell) const {
    const Finding* finding = find(cell);
    return finding != nullptr && finding->is_likely();
  }
  const std::map<Place, OfColumn>& by_column() const { return columns_; }

 private:
  std::set<Cell> kept_;
  std::map<Place, OfColumn> columns_;
};

// The chance that a rule is right where the data disagrees, given how many rows would have to be wrong.
double reliability(double blamed_rows, double rows);

}  // namespace limno::blame
