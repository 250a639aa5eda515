#include "repair/verdicts.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "repair/homes.h"
#include "repair/rare_classes.h"
#include "repair/spelling.h"

namespace limno::blame {
namespace {

// The odds that a row which loses a vote is wrong, rather than an exception to the rule, start from the poll's
// agreement. Each of the others is a likelihood ratio.
constexpr double odds_at_full_agreement = 12, odds_if_hardly_broken = 3, least_odds = 0.15;
constexpr double if_slip = 4, if_systematic = 0.05, if_confirmed = 0.05, if_weakly_confirmed = 0.5;
// Below this share of dissent, two wrong cells in one row are much rarer than one.
constexpr double rare_dissent = 0.1;
constexpr double next_to_no_dissent = 0.002;

struct Complaint {
  RowId row = 0;
  const Poll* poll = nullptr;
  const Party* party = nullptr;
  double score = 0;
  bool is_slip = false;
  double unconfirmed = 0;  // the score if no other poll sided with the row

  bool has_in_key(ColumnId column) const { return std::ranges::count(poll->electorate->key, column) > 0; }
};
using Complaints = std::vector<Complaint>;

// Whether more rows of a group share a losing value, or lack one, than the poll's rate of that could make in any group.
bool is_systematic(const Poll& poll, const Party& party) {
  const double rows = party.size(), voters = poll.outcomes[party.group].voters;
  if (party.is_null && (!poll.has_classes || rows <= 2 * voters)) return false;
  const double expected = party.is_null ? (1 - poll.fill) * (rows + voters) : poll.dissent * voters;
  if (rows < 2 || rows <= expected) return false;
  const double log_tail = rows - expected - rows * std::log(rows / expected);  // Chernoff's bound
  return log_tail + std::log(static_cast<double>(poll.outcomes.size())) < std::log(0.05);
}

class Judge {
 public:
  Judge(Scene& scene, const Election& election, Findings& findings)
      : scene_(scene), election_(election), findings_(findings), rare_classes_(scene, election) {}

  void run() {
    Complaints all;
    for (const Poll& poll : election_.polls) {
      for (const Party& party : poll.parties) {
        if (!party.is_kept) complain(poll, party, all);
      }
    }
    std::ranges::stable_sort(all, {}, &Complaint::row);
    Complaints of_row;
    for (auto begin = all.begin(); begin != all.end();) {
      scene_.runtime.context.check_cancelled();
      const auto end = std::find_if(begin, all.end(), [&](const Complaint& next) { return next.row != begin->row; });
      of_row.assign(begin, end);
      judge_row(begin->row, of_row);
      begin = end;
    }
    for (const Electorate& electorate : election_.electorates) find_stray_keys(electorate);
  }

 private:
  Cell cell(RowId row, ColumnId column) const { return {election_.relation, row, column}; }

  const Homes& homes_in(const Electorate& electorate) {
    return homes_.try_emplace(&electorate, scene_, election_, electorate).first->second;
  }

  void complain(const Poll& poll, const Party& party, Complaints& complaints) const {
    scene_.runtime.context.check_cancelled();
    const RowId first = poll.first_row(party), winner = poll.outcomes[party.group].winner;
    const double doubt = party.is_null ? (1 + poll.fill) / 2 : 1 - party.belief;
    if (party.is_null ? poll.is_sparse : doubt < worth_listing) return;
    // In a column that is all but constant no agreement is beyond chance, yet a rule that hardly ever fails is trusted.
    const double by_rarity = poll.dissent > 0 && poll.dissent < next_to_no_dissent ? odds_if_hardly_broken : least_odds;
    double odds = std::max(by_rarity, odds_at_full_agreement * poll.agreement);
    const bool loses = !party.is_null && !poll.wins(party);
    const ColumnValues& values = *poll.values;
    const bool is_rare_class = rare_classes_.excuse(poll, party);
    const bool is_usual = poll.is_tendency && 100 * std::size_t{values.rows_like(first)} > values.column().size;
    const bool is_slip = loses && !is_usual && !is_rare_class && values.rows_like(first) < values.rows_like(winner) &&
                         looks_alike(values.column().spelling(first), values.column().spelling(winner));
    if (loses && !is_rare_class) odds *= values.oddness(first) * (is_slip ? if_slip : 1);
    if (is_rare_class || (loses && is_usual) || ((loses || party.is_null) && is_systematic(poll, party)))
      odds *= if_systematic;
    for (const RowId row : poll.rows(party)) {
      const double own = odds * (party.is_null ? 1 : confirmation(poll, row));
      complaints.push_back({row, &poll, &party, doubt * own / (1 + own), is_slip, doubt * odds / (1 + odds)});
    }
  }

  static bool agrees(const Poll& poll, RowId row) {
    const Outcome* outcome = poll.outcome_for(row);
    return outcome != nullptr && outcome->votes > 1 && poll.values->id(outcome->winner) == poll.values->id(row);
  }

  // Another poll on the same column may side with the row.
  double confirmation(const Poll& lost, RowId row) const {
    double ratio = 1;
    for (const Poll& poll : election_.polls) {
      if (&poll == &lost || poll.column != lost.column || !agrees(poll, row)) continue;
      ratio = std::min(ratio, poll.dissent <= lost.dissent ? if_confirmed : if_weakly_confirmed);
    }
    return ratio;
  }

  // The columns in which the row sides with its group under a key with this column, other than by holding what most
  // rows hold anyway.
  std::size_t count_agreements(RowId row, ColumnId key) const {
    std::set<ColumnId> columns;
    for (const Poll& poll : election_.polls) {
      if (std::ranges::count(poll.electorate->key, key) > 0 && agrees(poll, row) &&
          3 * std::size_t{poll.values->rows_like(row)} < poll.values->column().size)
        columns.insert(poll.column);
    }
    return columns.size();
  }

  void judge_row(RowId row, Complaints& complaints) {
    // A row with a wrong key sits in the wrong group, whose votes say nothing about it.
    const auto drop_misplaced = [&] {
      std::erase_if(complaints, [&](const Complaint& complaint) {
        return std::ranges::any_of(complaint.poll->electorate->key,
                                   [&](ColumnId key) { return findings_.is_likely(cell(row, key)); });
      });
    };
    drop_misplaced();
    for (const Electorate& electorate : election_.electorates) {
      if (blame_key(row, electorate, complaints) || blame_key_of_stranger(row, electorate, complaints))
        drop_misplaced();
    }
    while (!complaints.empty()) {
      blame_next_column(row, complaints);
      drop_misplaced();
    }
  }

  // Whether each of two cells holds what the other should.
  bool are_swapped(RowId row, const std::vector<Complaint*>& lost) const {
    const auto holds_due_of = [&](const Complaint* own, const Complaint* other) {
      const RowId winner = other->poll->outcomes[other->party->group].winner;
      return scene_.spelling(cell(row, own->poll->column)) == scene_.spelling(cell(winner, other->poll->column));
    };
    return lost.size() == 2 && holds_due_of(lost[0], lost[1]) && holds_due_of(lost[1], lost[0]);
  }

  // One wrong key explains dissent on several dependents, or on one if the key that fits looks like this one.
  bool blame_key(RowId row, const Electorate& electorate, Complaints& complaints) {
    std::vector<Complaint*> lost;
    for (Complaint& complaint : complaints) {
      if (complaint.poll->electorate == &electorate && !complaint.party->is_null && complaint.score >= betting_score &&
          !complaint.is_slip && complaint.poll->dissent < rare_dissent)
        lost.push_back(&complaint);
    }
    if (lost.empty()) return false;
    std::vector<Homes::Home> homes = homes_in(electorate).of(row);
    const bool few = homes.size() < Homes::most_homes;
    const bool alike = few && std::ranges::count(homes, true, &Homes::Home::looks_alike) == 1;
    if (alike) std::erase_if(homes, [](const Homes::Home& home) { return !home.looks_alike; });
    if (lost.size() == 1 && !alike) return false;
    if (homes.empty()) {
      // The row is like no other, so it may be another thing that happens to have the same key.
      if (count_agreements(row, electorate.key.front()) == 0 && !are_swapped(row, lost)) {
        for (Complaint* complaint : lost) complaint->score /= 2;
      }
      return false;
    }
    const Homes::Home& home = homes.front();
    Finding finding{
        .score = lost.front()->score, .cause = Cause::wrong_key, .rule = lost.front()->poll->rule, .lost_vote = true};
    if (homes.size() == 1) {
      finding.witness = cell(home.row, home.column);
      finding.others = home.size;
    }
    findings_.add(cell(row, home.column), finding);
    return true;
  }

  // Or the columns that the dependency does not name may show that the row belongs with the group that it matches.
  bool blame_key_of_stranger(RowId row, const Electorate& electorate, const Complaints& complaints) {
    const auto lost = std::ranges::find_if(complaints, [&](const Complaint& complaint) {
      return complaint.poll->electorate == &electorate && !complaint.party->is_null && !complaint.is_slip &&
             complaint.party->size() == 1 && complaint.unconfirmed >= betting_score &&
             complaint.poll->dissent < rare_dissent;
    });
    if (lost == complaints.end()) return false;
    const Homes& homes = homes_in(electorate);
    std::vector<Homes::Home> found = homes.of(row);
    if (found.size() >= Homes::most_homes) return false;
    const RowId neighbour = lost->poll->outcomes[lost->party->group].winner;
    std::erase_if(found, [&](const Homes::Home& home) { return !homes.is_more_like(row, home.row, neighbour); });
    if (found.size() != 1) return false;
    findings_.add(cell(row, found[0].column), {.score = lost->unconfirmed,
                                               .cause = Cause::wrong_key,
                                               .rule = lost->poll->rule,
                                               .witness = cell(found[0].row, found[0].column),
                                               .others = found[0].size,
                                               .lost_vote = true});
    return true;
  }

  // What blaming a column would explain: the votes that the row lost on it, and those in which it was the key.
  double gain(RowId row, ColumnId column, const Complaints& complaints) const {
    double own = 0, as_key = 0;
    std::set<ColumnId> dependents;
    for (const Complaint& complaint : complaints) {
      if (complaint.poll->column == column) own += complaint.score;
      if (complaint.has_in_key(column) && dependents.insert(complaint.poll->column).second) as_key += complaint.score;
    }
    const auto is_keyed = [&](const Complaint& complaint) { return complaint.has_in_key(column); };
    // A column that is the key of nothing waits, since its complaints may yet be explained away.
    if (std::ranges::none_of(complaints, is_keyed)) return 0;
    return own + (dependents.size() > count_agreements(row, column) ? as_key : 0);
  }

  void blame_next_column(RowId row, Complaints& complaints) {
    std::map<ColumnId, double> gains;
    for (const Complaint& complaint : complaints) {
      const ColumnId column = complaint.poll->column;
      if (!gains.contains(column)) gains[column] = gain(row, column, complaints);
    }
    const auto [column, best] = *std::ranges::max_element(gains, {}, [](const auto& entry) { return entry.second; });
    // Two columns that each accuse the other, equally well, share the blame.
    std::set<ColumnId> blamed{column};
    for (const Complaint& complaint : complaints) {
      const ColumnId other = complaint.poll->column;
      const auto accuses_back = [&, own = column](const Complaint& back) {
        return back.poll->column == own && back.has_in_key(other);
      };
      if (complaint.has_in_key(column) && gains[other] >= 0.99 * best && std::ranges::any_of(complaints, accuses_back))
        blamed.insert(other);
    }
    for (const Complaint& complaint : complaints) {
      if (blamed.contains(complaint.poll->column))
        record(complaint, complaint.score / static_cast<double>(blamed.size()));
    }
    std::erase_if(complaints, [&](const Complaint& complaint) { return blamed.contains(complaint.poll->column); });
  }

  void record(const Complaint& complaint, double score) {
    const Poll& poll = *complaint.poll;
    const Outcome& outcome = poll.outcomes[complaint.party->group];
    Finding finding{.score = score, .cause = Cause::disputed, .rule = poll.rule, .others = outcome.voters};
    if (complaint.party->is_null) finding.cause = Cause::gap;
    if (!poll.wins(*complaint.party) && outcome.belief >= betting_score) {
      if (!complaint.party->is_null) finding.cause = Cause::outvoted;
      finding.witness = cell(outcome.winner, poll.column);
      finding.others = outcome.votes;
      finding.lost_vote = finding.is_likely();
    }
    findings_.add(cell(complaint.row, poll.column), finding);
  }

  // A slip in a key breaks no dependency: it makes a group of one, like a larger group in all but the spelling.
  void find_stray_keys(const Electorate& electorate) {
    constexpr double score_if_distinct = 0.8;
    const auto alone = static_cast<double>(std::ranges::count(electorate.sizes, 1U));
    const auto rows = static_cast<double>(electorate.group_of_row.size());
    if (electorate.polls.empty() || alone == 0 || alone > rare_dissent * rows) return;
    const Homes& homes = homes_in(electorate);
    const double score = score_if_distinct * std::pow(homes.distinctness(), 3);
    if (score < worth_listing) return;
    for (RowId row = 0; row < electorate.group_of_row.size(); ++row) {
      const RowId group = electorate.group_of_row[row];
      if (group == no_row || electorate.sizes[group] != 1) continue;
      scene_.runtime.context.check_cancelled();
      const std::vector<Homes::Home> found = homes.of(row);
      if (found.size() != 1 || !found[0].looks_alike || found[0].size < 3) continue;
      const Finding* known = findings_.find(cell(row, found[0].column));
      if (known != nullptr && known->witness && known->is_likely()) continue;
      findings_.add(cell(row, found[0].column), {.score = score,
                                                 .cause = Cause::wrong_key,
                                                 .rule = election_.polls[electorate.polls.front()].rule,
                                                 .witness = cell(found[0].row, found[0].column),
                                                 .others = found[0].size});
    }
  }

  Scene& scene_;
  const Election& election_;
  Findings& findings_;
  RareClasses rare_classes_;
  std::map<const Electorate*, Homes> homes_;
};

}  // namespace

void judge_votes(Scene& scene, const Election& election, Findings& findings) { Judge(scene, election, findings).run(); }

}  // namespace limno::blame
