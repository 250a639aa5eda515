#include "exchange/search/block_search.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <unordered_map>
#include <utility>

#include "exchange/search/branch_answers.h"
#include "exchange/search/search_plan.h"

namespace limno::warehouse {
namespace {

// An acyclic part can still take its size times the instance's, as a long chain without constants does.
constexpr std::uint64_t least_acyclic_steps = std::uint64_t{1} << 24U, acyclic_steps_per_fact = 32;

// A branch that takes no more steps than this is solved again rather than remembered.
constexpr std::uint64_t steps_worth_forgetting = 8;

// So many erased rows are passed over in the time that one is tested for being close.
constexpr std::size_t erased_rows_per_test = 64;

constexpr std::uint64_t capped_sum(std::uint64_t first, std::uint64_t second) {
  return first + std::min(second, std::numeric_limits<std::uint64_t>::max() - first);
}

}  // namespace

class BlockSearch::State {
 public:
  State(const Instance& from, FactFinder& into, SearchRules rules, const Context& context)
      : into_(into),
        rules_(std::move(rules)),
        context_(context),
        into_itself_(&from == &into.instance()),
        query_(from) {
    rules_.tolerant.resize(from.targets.size());
    for (const Facts& facts : from.targets) acyclic_steps_ += acyclic_steps_per_fact * facts.size;
    for (const Facts& facts : into.instance().targets) acyclic_steps_ += acyclic_steps_per_fact * facts.size;
  }

  SearchResult run(std::span<const FactRef> block, std::span<const Term> values, std::uint64_t budget, bool brief) {
    query_.read(block, values);
    refill(bindings_, query_.unknowns().size(), any_term);
    refill(images_, block.size(), no_row);
    trail_.clear();
    if (!settle_forced_atoms()) return SearchResult::none;

    pending_.clear();
    for (Atom atom = 0; atom < block.size(); ++atom) {
      if (images_[atom] == no_row) pending_.push_back(atom);
    }
    if (pending_.empty()) return SearchResult::found;
    std::ranges::sort(pending_, {}, [&](Atom atom) { return std::pair(choices_[atom], atom); });
    plan_.arrange(query_, pending_, bindings_);

    // A tree with no image decides the search even when an earlier one was given up.
    SearchResult result = SearchResult::found;
    std::uint64_t acyclic_budget = capped_sum(budget, acyclic_steps_);
    for (const SearchPlan::Tree& tree : plan_.trees()) {
      std::uint64_t& left = plan_[tree.root].acyclic && !brief ? acyclic_budget : budget;
      const SearchResult part = solve(tree.root, capped_sum(left, tree.atoms));
      if (part == SearchResult::none) return part;
      if (part == SearchResult::undecided) result = part;
      if (steps_ > tree.atoms) left -= std::min(left, steps_ - tree.atoms);
    }
    return result;
  }

  std::span<const RowId> images() const { return images_; }

 private:
  // One atom's walk through its candidates: the preferred ones, then the others.
  struct Frame {
    Atom atom = no_atom, child = no_atom;
    std::span<const RowId> rows;
    RowId next = 0, first_preferred = 0;
    bool preferring = false;
    RowId first_fit = no_row;  // set when the answer is to be remembered
    std::size_t trail = 0;
    std::uint64_t first_step = 0;
  };

  std::span<const RowId> candidates(Atom atom) {
    const ir::TargetId target = query_.fact(atom).target;
    const std::span<const BlockQuery::Cell> cells = query_.cells(atom);
    pattern_.clear();
    for (const auto& [term, variable] : cells) pattern_.push_back(variable == no_variable ? term : bindings_[variable]);
    for (const ColumnId column : rules_.tolerant[target]) {
      if (cells[column].variable == no_variable) pattern_[column] = any_term;
    }
    std::span<const RowId> rows = into_.candidates(target, pattern_, into_itself_ ? query_.fact(atom).row : no_row);
    const std::size_t listed = rows.size();
    for (const ColumnId column : rules_.tolerant[target]) {
      if (rows.size() <= FactFinder::few_rows) break;
      if (cells[column].variable != no_variable) continue;
      const std::span<const RowId> near = rules_.near(target, pattern_, column, cells[column].term);
      // Where very many rows are near, the plain list soon gives one, and it is not clogged with erased rows.
      if (near.size() < rows.size() && near.size() * near.size() < listed * erased_rows_per_test) rows = near;
    }
    return rows;
  }

  bool is_close(ir::TargetId target, ColumnId column, Term expected, Term actual) const {
    return std::ranges::count(rules_.tolerant[target], column) > 0 && rules_.close(target, column, expected, actual);
  }

  // Binds the atom's variables to the row's terms, or changes nothing.
  bool unify(Atom atom, RowId row) {
    context_.check_cancelled();
    const FactRef fact = query_.fact(atom);
    if (into_.erased({fact.target, row}) || (rules_.admits && !rules_.admits(fact, row))) return false;
    const Facts& facts = into_.instance().targets[fact.target];
    const std::span<const BlockQuery::Cell> cells = query_.cells(atom);
    const std::size_t trail = trail_.size();
    for (ColumnId column = 0; column < cells.size(); ++column) {
      const auto [term, variable] = cells[column];
      const Term actual = facts.columns[column][row];
      if (variable != no_variable && bindings_[variable] == any_term) {
        bindings_[variable] = actual;
        trail_.push_back(variable);
      } else if (variable != no_variable ? bindings_[variable] != actual
                                         : term != actual && !is_close(fact.target, column, term, actual)) {
        unwind(trail);
        return false;
      }
    }
    return true;
  }

  void unwind(std::size_t trail) {
    for (std::size_t place = trail; place < trail_.size(); ++place) bindings_[trail_[place]] = any_term;
    trail_.resize(trail);
  }

  bool fits(Atom atom, RowId row) {
    const std::size_t trail = trail_.size();
    const bool unified = unify(atom, row);
    unwind(trail);
    return unified;
  }

  // Gives each atom that only one row fits to that row, and counts the choices of the others. False if one has none.
  bool settle_forced_atoms() {
    refill(choices_, query_.atoms(), 0);  // 0 while it is pending
    pending_.clear();
    for (Atom atom = query_.atoms(); atom-- > 0;) pending_.push_back(atom);
    while (!pending_.empty()) {
      const Atom atom = pending_.back();
      pending_.resize(pending_.size() - 1);
      if (choices_[atom] != 0) continue;
      const std::span<const RowId> rows = candidates(atom);
      RowId only = no_row;
      if (rows.size() > FactFinder::few_rows) {
        choices_[atom] = rows.size();
        continue;
      }
      for (const RowId row : rows) {
        if (!fits(atom, row)) continue;
        only = row;
        ++choices_[atom];
      }
      if (choices_[atom] == 0) return false;
      if (choices_[atom] == 1) settle(atom, only);
    }
    return true;
  }

  void settle(Atom atom, RowId row) {
    const std::size_t trail = trail_.size();
    unify(atom, row);
    images_[atom] = row;
    for (std::size_t place = trail; place < trail_.size(); ++place) {
      for (const Atom holder : query_.holders(trail_[place])) {
        if (images_[holder] != no_row) continue;
        choices_[holder] = 0;
        pending_.push_back(holder);
      }
    }
  }

  SearchResult solve(Atom root, std::uint64_t most_steps) {
    steps_ = 0;
    answers_.clear();
    frames_.clear();
    enter(root);
    bool solved = false;  // the branch that was left last
    while (!frames_.empty()) {
      Frame& frame = frames_.back();
      if (solved) {
        frame.child = plan_[frame.child].next_sibling;
      } else if (advance(frame)) {
        if (++steps_ > most_steps) return SearchResult::undecided;
        frame.child = plan_[frame.atom].first_child;
      } else {
        leave(no_row);
        continue;
      }
      solved = frame.child == no_atom;
      if (solved) {
        leave(images_[frame.atom]);
      } else {
        enter(frame.child);
      }
    }
    return solved ? SearchResult::found : SearchResult::none;
  }

  void enter(Atom atom) {
    Frame frame{.atom = atom, .rows = candidates(atom), .trail = trail_.size(), .first_step = steps_};
    if (!frames_.empty() && plan_[atom].acyclic && plan_[atom].first_child != no_atom) {
      const auto fit = std::ranges::find_if(frame.rows, [&](RowId row) { return fits(atom, row); });
      const std::optional<RowId> answer = fit == frame.rows.end() ? no_row : answers_.find(atom, *fit);
      if (answer) {
        images_[atom] = *answer;
        frame.rows = {&images_[atom], *answer == no_row ? 0U : 1U};
      } else {
        frame.first_fit = *fit;
      }
    }
    frame.preferring = rules_.prefers && frame.rows.size() > 1;
    frame.next = frame.preferring ? first_preferred(atom, frame.rows) : 0;
    frame.first_preferred = frame.preferring ? frame.next : frame.rows.size();
    frames_.push_back(frame);
  }

  void leave(RowId answer) {
    const Frame& frame = frames_.back();
    if (frame.first_fit != no_row && steps_ - frame.first_step > steps_worth_forgetting) {
      answers_.add(frame.atom, frame.first_fit, answer);
    }
    frames_.resize(frames_.size() - 1);
  }

  // Many searches that each use up a row of one long list would otherwise all read it from its start.
  RowId first_preferred(Atom atom, std::span<const RowId> rows) {
    constexpr std::size_t long_list = 64;
    if (rows.size() < long_list) return 0;
    RowId& first = passed_over_[rows.data()];
    while (first < rows.size() && !rules_.prefers(query_.fact(atom), rows[first])) ++first;
    return std::min<std::size_t>(first, rows.size());
  }

  bool advance(Frame& frame) {
    unwind(frame.trail);
    while (true) {
      if (frame.next == frame.rows.size()) {
        if (!std::exchange(frame.preferring, false)) return false;
        frame.next = 0;
      }
      const RowId place = frame.next++, row = frame.rows[place];
      const bool preferred = place >= frame.first_preferred && rules_.prefers(query_.fact(frame.atom), row);
      if (preferred != frame.preferring || !unify(frame.atom, row)) continue;
      images_[frame.atom] = row;
      return true;
    }
  }

  FactFinder& into_;
  SearchRules rules_;
  const Context& context_;
  bool into_itself_;
  std::uint64_t acyclic_steps_ = least_acyclic_steps, steps_ = 0;
  BlockQuery query_;
  SearchPlan plan_;
  BranchAnswers answers_;
  Buffer<Term> bindings_, pattern_;
  Buffer<Variable> trail_;  // the bound variables, in the order of their binding
  Buffer<RowId> images_, choices_;
  Buffer<Atom> pending_;
  Buffer<Frame> frames_;
  std::unordered_map<const RowId*, RowId> passed_over_;
};

BlockSearch::BlockSearch(const Instance& from, FactFinder& into, SearchRules rules, const Context& context)
    : state_(std::make_unique<State>(from, into, std::move(rules), context)) {}

BlockSearch::~BlockSearch() = default;

SearchResult BlockSearch::map(std::span<const FactRef> block, std::span<const Term> values, std::uint64_t budget) {
  return state_->run(block, values, budget, false);
}

SearchResult BlockSearch::try_briefly(std::span<const FactRef> block, std::span<const Term> values,
                                      std::uint64_t budget) {
  return state_->run(block, values, budget, true);
}

std::span<const RowId> BlockSearch::images() const { return state_->images(); }

}  // namespace limno::warehouse
