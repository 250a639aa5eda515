#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "exchange/compare/pairing.h"

namespace limno::warehouse {
namespace {

// Explaining is a courtesy, so these keep it linear. A row that they leave unexplained stays unexpected.
constexpr std::size_t most_guesses = 64, most_refusals = 64;

// The rows of one target that nothing accounts for yet.
class SpareRows {
 public:
  SpareRows(const Facts& rows, std::span<const RowStanding> standings, const Context& context)
      : rows_(rows), context_(context), gone_(rows.size) {
    for (RowId row = 0; row < rows.size; ++row) gone_[row] = standings[row] == RowStanding::unexpected ? 0 : 1;
    left_ = std::ranges::count(gone_, 0);
  }

  bool empty() const { return left_ == 0; }

  // Removes the first row that is like the pattern and is accepted. Returns no_row if there is none.
  template <typename Accept>
  RowId take(std::span<const Term> pattern, Accept accept) {
    context_.check_cancelled();
    if (empty()) return no_row;
    Index& index = index_for(pattern);
    const std::span<const RowId> rows = index.rows.find_like(pattern);
    if (rows.empty()) return no_row;
    // Rows that are gone leave the stack, so that they never use up the refusals.
    std::vector<RowId>& stack = index.stacks.try_emplace(rows.front(), rows.rbegin(), rows.rend()).first->second;
    std::vector<RowId> refused;
    RowId taken = no_row;
    while (taken == no_row && !stack.empty() && refused.size() < most_refusals) {
      const RowId row = stack.back();
      stack.pop_back();
      if (gone_[row] != 0) continue;
      if (accept(row)) {
        taken = row;
        gone_[row] = 1;
        --left_;
      } else {
        refused.push_back(row);
      }
    }
    stack.insert(stack.end(), refused.rbegin(), refused.rend());
    return taken;
  }

 private:
  struct Index {
    TermIndex rows;
    std::unordered_map<RowId, std::vector<RowId>> stacks;  // by the first row of a group, its rows from last to first
  };

  Index& index_for(std::span<const Term> pattern) {
    const std::vector<ColumnId> columns = bound_columns(pattern);
    auto found = indexes_.find(columns);
    if (found == indexes_.end()) found = indexes_.emplace(columns, Index{{rows_, columns, context_, gone_}}).first;
    return found->second;
  }

  const Facts& rows_;
  const Context& context_;
  Buffer<std::uint8_t> gone_;
  std::size_t left_ = 0;
  std::map<std::vector<ColumnId>, Index> indexes_;
};

// A blocked fact has no partner, but the row that would be its partner is not unexpected. The rows of a finding suggest
// values for the unknowns that it left unbound; those lead to the rows that hang from them, and so on down.
class Explanation {
 public:
  explicit Explanation(Pairing& pairing) : pairing_(pairing), ids_(pairing.targets.size()) {
    for (ir::TargetId target = 0; target < pairing.targets.size(); ++target)
      spare_.emplace_back(pairing.real.targets[target], pairing.targets[target].standings, pairing.context);
  }

  std::vector<Move> run() {
    if (std::ranges::all_of(spare_, &SpareRows::empty)) return {};
    std::vector<FactRef> missing, blocked;
    pairing_.for_each_fact([&](FactRef fact) {
      const Verdict verdict = pairing_.verdict(fact);
      if (verdict == Verdict::matched) return;
      if (pairing_.partner(fact) != no_row) {
        guess_from(fact, pairing_.partner(fact));
      } else if (verdict == Verdict::duplicate) {
        const auto rows = pairing_.rows_keyed_like(fact.target, pairing_.targets[fact.target].rivals[fact.row] - 1);
        for (const RowId row : rows.first(std::min(rows.size(), most_guesses))) guess_from(fact, row);
      } else if (verdict == Verdict::undecided) {
        take_possible_partners(fact);
      } else if (verdict == Verdict::missing && !spare_[fact.target].empty()) {
        missing.push_back(fact);
      } else if (verdict == Verdict::blocked && !spare_[fact.target].empty()) {
        pairing_.for_each_free_unknown(
            fact, [&](ColumnId column, Unknown unknown) { waiting_.push_back({unknown, column, blocked.size()}); });
        blocked.push_back(fact);
      }
    });
    std::ranges::sort(waiting_);
    explained_.resize(blocked.size());
    follow_guesses(blocked);

    std::vector<Move> moves;
    for (const FactRef fact : missing) {
      const RowId row = take_moved(fact);
      if (row == no_row) continue;
      moves.push_back({fact, row});
      guess_from(fact, row);
    }
    follow_guesses(blocked);
    take_orphans(blocked);
    return moves;
  }

 private:
  struct Waiting {
    Unknown unknown;
    ColumnId column;
    std::size_t fact;  // among the blocked

    auto operator<=>(const Waiting&) const = default;
  };

  void guess_from(FactRef fact, RowId row) {
    pairing_.for_each_free_unknown(fact, [&](ColumnId column, Unknown unknown) {
      const Term value = pairing_.cell(fact.target, row, column);
      std::vector<Term>& known = guesses_[unknown];
      if (known.size() == most_guesses || std::ranges::count(known, value) > 0) return;
      known.push_back(value);
      unfollowed_.emplace_back(unknown, value);
    });
  }

  void implicate(FactRef fact, RowId row) {
    pairing_.targets[fact.target].standings[row] = RowStanding::implicated;
    guess_from(fact, row);
  }

  void follow_guesses(std::span<const FactRef> blocked) {
    while (!unfollowed_.empty()) {
      pairing_.context.check_cancelled();
      const auto [unknown, value] = unfollowed_.back();
      unfollowed_.pop_back();
      for (const Waiting& waiting : std::ranges::equal_range(waiting_, unknown, {}, &Waiting::unknown))
        if (take_hanging(blocked[waiting.fact], waiting.column, value)) explained_[waiting.fact] = true;
    }
  }

  // The rows that the fact would be paired with if it had this value in this column.
  bool take_hanging(FactRef fact, ColumnId column, Term value) {
    const std::vector<ColumnId>& key = pairing_.mapping.targets[fact.target].key;
    std::vector<Term> pattern = pairing_.pattern_of(fact);
    pattern[column] = value;
    const bool keyed = !key.empty() && std::ranges::none_of(key, [&](ColumnId part) {
      return pattern[part] == any_term || pattern[part] == null_term;
    });
    for (ColumnId other = 0; keyed && other < pattern.size(); ++other)
      if (other != column && std::ranges::count(key, other) == 0) pattern[other] = any_term;

    bool found = false;
    do {
      const RowId row = spare_[fact.target].take(pattern, [&](RowId at) { return keyed || pairing_.fits(fact, at); });
      if (row == no_row) break;
      implicate(fact, row);
      found = true;
    } while (keyed);
    return found;
  }

  // A search that gave up might have ended on any row that fits, so none of those is known to be unexpected.
  // Columns with a tolerance are not looked at, since `take` gives up after a few refusals.
  void take_possible_partners(FactRef fact) {
    const std::vector<Term> pattern = pairing_.pattern_of(fact);
    const auto take = [&] { return spare_[fact.target].take(pattern, [](RowId) { return true; }); };
    for (RowId row = take(); row != no_row; row = take())
      pairing_.targets[fact.target].standings[row] = RowStanding::implicated;
  }

  // The row that references to the missing fact point at, or else one that differs from it in a single column.
  RowId take_moved(FactRef fact) {
    const ir::Target& declared = pairing_.mapping.targets[fact.target];
    SpareRows& spare = spare_[fact.target];
    if (declared.id && pairing_.is_free(pairing_.term(fact, *declared.id))) {
      std::vector<Term> pattern(pairing_.width(fact.target), any_term);
      for (const Term id : guesses_[unknown_of(pairing_.term(fact, *declared.id))]) {
        pattern[*declared.id] = id;
        if (const RowId row = spare.take(pattern, [](RowId) { return true; }); row != no_row) return row;
      }
    }
    std::vector<Term> pattern = pairing_.pattern_of(fact);
    if (known_columns(fact) < 2) return no_row;
    for (ColumnId column = 0; column < pattern.size(); ++column) {
      if (pairing_.is_free(pairing_.term(fact, column))) continue;
      const Term wanted = std::exchange(pattern[column], any_term);
      const RowId row = spare.take(pattern, [&](RowId at) { return pairing_.fits(fact, at, column); });
      if (row != no_row) return row;
      pattern[column] = wanted;
    }
    return no_row;
  }

  std::size_t known_columns(FactRef fact) const {
    std::size_t known = pairing_.width(fact.target);
    pairing_.for_each_free_unknown(fact, [&](ColumnId, Unknown) { --known; });
    return known;
  }

  // A blocked fact that no guess led to a row still accounts for one, if that fits what is known of it.
  void take_orphans(std::span<const FactRef> blocked) {
    std::vector<std::pair<std::ptrdiff_t, std::size_t>> best_known_first;
    for (std::size_t at = 0; at < blocked.size(); ++at)
      if (!explained_[at]) best_known_first.emplace_back(-static_cast<std::ptrdiff_t>(known_columns(blocked[at])), at);
    std::ranges::sort(best_known_first);
    for (const auto& [rank, at] : best_known_first) {
      if (explained_[at]) continue;
      const FactRef fact = blocked[at];
      const RowId row = spare_[fact.target].take(pairing_.pattern_of(fact), [&](RowId candidate) {
        return pairing_.fits(fact, candidate) && !refers_to_another_fact(fact, candidate);
      });
      if (row == no_row) continue;
      implicate(fact, row);
      follow_guesses(blocked);
    }
  }

  // Whether the row has the id of a valid row where the fact refers to a row that was not found.
  bool refers_to_another_fact(FactRef fact, RowId row) {
    bool refers = false;
    pairing_.for_each_free_unknown(fact, [&](ColumnId column, Unknown unknown) {
      if (pairing_.owners[unknown] == 0) return;
      const ir::TargetId target = pairing_.fact_numbered(pairing_.owners[unknown]).target;
      if (!ids_[target])
        ids_[target].emplace(pairing_.real.targets[target], std::vector{*pairing_.mapping.targets[target].id},
                             pairing_.context);
      const Term id = pairing_.cell(fact.target, row, column);
      const std::span<const RowId> rows = ids_[target]->find({&id, 1});
      refers |= rows.size() == 1 && pairing_.targets[target].standings[rows.front()] == RowStanding::valid;
    });
    return refers;
  }

  Pairing& pairing_;
  std::vector<SpareRows> spare_;
  std::vector<std::optional<TermIndex>> ids_;
  std::vector<Waiting> waiting_;
  std::vector<bool> explained_;  // for each blocked fact
  std::unordered_map<Unknown, std::vector<Term>> guesses_;
  std::vector<std::pair<Unknown, Term>> unfollowed_;
};

}  // namespace

std::vector<Move> explain_spare_rows(Pairing& pairing) { return Explanation(pairing).run(); }

}  // namespace limno::warehouse
