#include "exchange/core/folding.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include "exchange/search/block_search.h"

namespace limno::warehouse {
namespace {

constexpr std::size_t first_reach = 16, reach_growth = 8, brief_steps_per_fact = 16;

// A part of a block that grows outwards from one fact. Unknowns that few facts hold are followed first, so that a
// limb is complete before the hub that it hangs on is crossed.
class Neighbourhood {
 public:
  explicit Neighbourhood(Reduction& reduction)
      : reduction_(reduction),
        inside_(reduction.instance()),
        is_met_(Buffer<std::uint8_t>::zeroed(reduction.values().size())) {}

  void start_at(FactRef centre) {
    for (const FactRef fact : facts_) inside_[fact] = 0;
    for (const Unknown unknown : met_) is_met_[unknown] = 0;
    facts_.clear();
    met_.clear();
    border_.clear();
    add(centre);
  }

  // To at most `reach` facts.
  void grow(std::size_t reach) {
    while (!border_.empty() && facts_.size() + border_[0].holders - 1 <= reach) {
      std::ranges::pop_heap(border_, std::greater());
      const Unknown unknown = met_[border_.back().met];
      border_.resize(border_.size() - 1);
      for (const FactRef fact : reduction_.holders(unknown)) add(fact);
    }
  }

  std::span<const FactRef> facts() const { return facts_; }
  bool is_whole_block() const { return border_.empty(); }
  // Freezes for a while, or frees again, the unknowns that facts outside may hold.
  void hold_border(bool held) {
    for (const Crossing crossing : border_) {
      const Unknown unknown = met_[crossing.met];
      reduction_.values()[unknown] = held ? unknown_term(unknown) : any_term;
    }
  }

 private:
  struct Crossing {
    std::uint32_t holders, met;
    auto operator<=>(const Crossing&) const = default;
  };

  void add(FactRef fact) {
    if (std::exchange(inside_[fact], 1) != 0) return;
    facts_.push_back(fact);
    for_each_free_unknown(reduction_.instance(), fact, reduction_.values(), [&](Unknown unknown) {
      const auto holders = static_cast<std::uint32_t>(reduction_.count_holders(unknown));
      if (holders == 1 || std::exchange(is_met_[unknown], 1) != 0) return;
      border_.push_back({holders, static_cast<std::uint32_t>(met_.size())});
      std::ranges::push_heap(border_, std::greater());
      met_.push_back(unknown);
    });
  }

  Reduction& reduction_;
  FactMarks inside_;
  Buffer<std::uint8_t> is_met_;
  Buffer<FactRef> facts_;
  Buffer<Unknown> met_;
  Buffer<Crossing> border_;  // a heap
};

class Folding {
 public:
  Folding(Reduction& reduction, std::uint64_t budget, const Context& context)
      : reduction_(reduction),
        budget_(budget),
        near_(reduction),
        in_image_(reduction.instance()),
        in_hard_block_(reduction.instance()),
        search_(reduction.instance(), reduction.finder(),
                {.admits = [this](FactRef fact, RowId row) { return FactRef{fact.target, row} != avoided_; }},
                context) {}

  void decide(FactRef fact) {
    if (!reduction_.is_open(fact) || reduction_.freeze_if_rigid(fact)) return;
    const SearchResult result = find_image_without(fact);
    if (result == SearchResult::found) drop_all_but_image();
    if (result == SearchResult::none) {
      reduction_.freeze(fact);
      reduction_.propagate();
    }
  }

 private:
  // Most questions are answered close to the fact, so a giant block is not read once for each of its facts: an image
  // that leaves the border where it is extends to the block, and if none exists with the border free, the block has
  // none.
  SearchResult find_image_without(FactRef fact) {
    avoided_ = fact;
    near_.start_at(fact);
    const bool hard = in_hard_block_[fact] != 0;
    for (std::size_t reach = first_reach;; reach *= reach_growth) {
      near_.grow(reach);
      if (near_.is_whole_block() && !hard) break;
      const std::uint64_t steps = brief_steps_per_fact * reach;
      near_.hold_border(true);
      const SearchResult held = search_.try_briefly(near_.facts(), reduction_.values(), steps);
      near_.hold_border(false);
      if (held == SearchResult::found) return held;
      if (search_.try_briefly(near_.facts(), reduction_.values(), steps) == SearchResult::none) {
        return SearchResult::none;
      }
      if (hard) return SearchResult::undecided;
    }
    const SearchResult result = search_.map(near_.facts(), reduction_.values(), budget_);
    // The budget is the block's: its other facts get only a glance.
    if (result == SearchResult::undecided) {
      for (const FactRef other : near_.facts()) in_hard_block_[other] = 1;
    }
    return result;
  }

  void drop_all_but_image() {
    const std::span<const FactRef> facts = near_.facts();
    const auto mark_image = [&](std::uint8_t mark) {
      for (std::size_t place = 0; place < facts.size(); ++place) {
        in_image_[{facts[place].target, search_.images()[place]}] = mark;
      }
    };
    mark_image(1);
    for (const FactRef fact : facts) {
      if (in_image_[fact] == 0) reduction_.drop(fact);
    }
    mark_image(0);
  }

  Reduction& reduction_;
  std::uint64_t budget_;
  Neighbourhood near_;
  FactMarks in_image_, in_hard_block_;
  FactRef avoided_;
  BlockSearch search_;
};

}  // namespace

void fold_open_facts(Reduction& reduction, std::uint64_t budget, const Context& context) {
  Folding folding(reduction, budget, context);
  for (const FactRef fact : std::views::reverse(reduction.open_facts())) folding.decide(fact);
}

}  // namespace limno::warehouse
