#include "repair/findings.h"

#include <algorithm>

namespace limno::blame {

void Findings::add(Cell cell, Finding finding) {
  if (is_kept(cell) || (finding.cause == Cause::swap && is_kept(*finding.witness))) return;
  const auto [place, is_new] = columns_[{cell.relation, cell.column}].try_emplace(cell.row, finding);
  if (is_new) return;
  Finding& known = place->second;
  const double score = known.cause == finding.cause || !(known.is_likely() || finding.is_likely())
                           ? std::max(known.score, finding.score)
                           : 1 - (1 - known.score) * (1 - finding.score);
  // The account that says what the value should be is the more useful one, unless it is much the weaker.
  const auto worth = [](const Finding& account) {
    // A swap accounts for two cells at once.
    return account.cause == Cause::swap ? 2
                                        : account.score * (account.witness && account.cause != Cause::trait ? 2 : 1);
  };
  const bool lost_vote = known.lost_vote || finding.lost_vote;
  if (worth(finding) > worth(known)) known = finding;
  known.score = score;
  known.lost_vote = lost_vote;
}

const Finding* Findings::find(Cell cell) const {
  const auto column = columns_.find({cell.relation, cell.column});
  if (column == columns_.end()) return nullptr;
  const auto found = column->second.find(cell.row);
  return found == column->second.end() ? nullptr : &found->second;
}

double reliability(double blamed_rows, double rows) {
  // Someone believed the rule, which counts for a few rows that keep it.
  constexpr double credit_rows = 20, most = 0.98;
  return most * std::max(0.05, 1 - blamed_rows / (rows + credit_rows));
}

}  // namespace limno::blame
