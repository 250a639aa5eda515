#include "exchange/core/alike_blocks.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "exchange/search/search_plan.h"

namespace limno::warehouse {
namespace {

constexpr std::size_t least_crowd = 32, most_shape_facts = 32;
// A join is given up when it has read this many rows for each fact of the crowd or of its first table.
constexpr std::size_t most_join_rows_per_fact = 64;

// Writes blocks so that those which are alike but for the names of their free unknowns read the same.
class Spelling {
 public:
  Spelling(Reduction& reduction, bool with_constants)
      : instance_(reduction.instance()),
        values_(reduction.values()),
        with_constants_(with_constants),
        numbers_(Buffer<std::uint32_t>::zeroed(values_.size())) {}

  void write(std::span<const FactRef> block, Buffer<Term>& words) {
    words.clear();
    std::uint32_t count = 0;
    for (const FactRef fact : block) {
      words.push_back(fact.target);
      for (const Buffer<Term>& column : instance_.targets[fact.target].columns) {
        const Term term = column[fact.row];
        if (!is_unknown(term) || values_[unknown_of(term)] != any_term) {
          words.push_back(with_constants_ ? term : null_term);
          continue;
        }
        // An unknown is in one block only, so its number holds for the next time.
        std::uint32_t& number = numbers_[unknown_of(term)];
        if (number == 0) number = ++count;
        words.push_back(any_term + number);
      }
    }
  }

 private:
  const Instance& instance_;
  std::span<const Term> values_;
  bool with_constants_;
  Buffer<std::uint32_t> numbers_;
};

// For each block, the first that reads the same. A clash of hashes only leaves a block by itself.
Buffer<RowId> first_alike(const Blocks& blocks, Spelling spelling, const Context& context) {
  Facts hashes{.size = blocks.size()};
  Buffer<Term>& hash_of = hashes.columns.emplace_back(blocks.size());
  Buffer<Term> words, first_words;
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    context.check_cancelled();
    spelling.write(blocks[block], words);
    hash_of[block] = static_cast<Term>(std::accumulate(words.begin(), words.end(), std::uint64_t{0}, hash_term));
  }
  const TermIndex index(hashes, {0}, context);
  Buffer<RowId> firsts = rows_below(blocks.size());
  for (std::size_t group = 0; group < index.groups(); ++group) {
    for (const RowId block : index.group(group)) firsts[block] = index.group(group).front();
  }
  // In the order of the blocks, which is that of memory.
  RowId spelt = no_row;
  for (RowId block = 0; block < blocks.size(); ++block) {
    if (firsts[block] == block) continue;
    context.check_cancelled();
    if (std::exchange(spelt, firsts[block]) != firsts[block]) spelling.write(blocks[spelt], first_words);
    spelling.write(blocks[block], words);
    if (!std::ranges::equal(words, first_words)) firsts[block] = block;
  }
  return firsts;
}

// Lists every image of a crowd's shape, whatever it has in place of the constants, and finds the block that has those.
class ShapeJoin {
 public:
  ShapeJoin(Reduction& reduction, const Blocks& blocks, const Context& context)
      : reduction_(reduction), blocks_(blocks), context_(context), shape_(reduction.instance()), doomed_(instance()) {}

  void fold(std::span<const RowId> crowd) {
    crowd_ = crowd;
    shape_.read(blocks_[crowd.front()], reduction_.values());
    order_atoms();
    const Facts constants = list_constants();
    std::vector<ColumnId> columns(constants.columns.size());
    std::iota(columns.begin(), columns.end(), 0);
    const TermIndex by_constants(constants, std::move(columns), context_);
    by_constants_ = &by_constants;
    refill(folded_, crowd.size(), 0);
    rows_left_ = most_join_rows_per_fact * crowd.size() * shape_.atoms() + table_size(order_.front());
    const bool complete = extend(0);

    for (std::size_t member = 0; member < crowd.size(); ++member) {
      for (const FactRef fact : blocks_[crowd[member]]) {
        if (doomed_[fact] != 0) reduction_.drop(fact);
        if (complete && folded_[member] == 0) reduction_.freeze(fact);
      }
    }
  }

 private:
  struct Place {
    Atom atom;
    ColumnId column;
  };

  const Instance& instance() const { return reduction_.instance(); }
  std::size_t table_size(Atom atom) const { return instance().targets[shape_.fact(atom).target].size; }
  Term term_at(FactRef fact, ColumnId column) const {
    return instance().targets[fact.target].columns[column][fact.row];
  }

  // Breadth first from the smallest table. A variable takes its value from the first cell that has it.
  void order_atoms() {
    order_ = {0};
    for (Atom atom = 0; atom < shape_.atoms(); ++atom) {
      if (table_size(atom) < table_size(order_.front())) order_.front() = atom;
    }
    binders_.assign(shape_.unknowns().size(), {no_atom, 0});
    for (std::size_t next = 0; next < order_.size(); ++next) {
      const std::span<const BlockQuery::Cell> cells = shape_.cells(order_[next]);
      for (ColumnId column = 0; column < cells.size(); ++column) {
        const Variable variable = cells[column].variable;
        if (variable == no_variable || binders_[variable].atom != no_atom) continue;
        binders_[variable] = {order_[next], column};
        for (const Atom holder : shape_.holders(variable)) {
          if (std::ranges::count(order_, holder) == 0) order_.push_back(holder);
        }
      }
    }
    image_.resize(shape_.atoms());
  }

  Facts list_constants() {
    Facts constants{.size = crowd_.size()};
    constant_places_.clear();
    for (Atom atom = 0; atom < shape_.atoms(); ++atom) {
      for (ColumnId column = 0; column < shape_.cells(atom).size(); ++column) {
        if (shape_.cells(atom)[column].variable != no_variable) continue;
        constant_places_.push_back({atom, column});
        Buffer<Term>& terms = constants.columns.emplace_back(crowd_.size());
        for (std::size_t member = 0; member < crowd_.size(); ++member) {
          terms[member] = term_at(blocks_[crowd_[member]][atom], column);
        }
      }
    }
    return constants;
  }

  // False if it was given up.
  bool extend(std::size_t depth) {
    if (depth == order_.size()) return fold_onto_image();
    context_.check_cancelled();
    const Atom atom = order_[depth];
    const ir::TargetId target = shape_.fact(atom).target;
    const std::span<const BlockQuery::Cell> cells = shape_.cells(atom);
    const auto value_of = [&](Variable variable) {
      return term_at(image_[binders_[variable].atom], binders_[variable].column);
    };
    terms_.clear();
    for (const auto& [term, variable] : cells) {
      terms_.push_back(variable == no_variable || binders_[variable].atom == atom ? any_term : value_of(variable));
    }
    for (const RowId row : reduction_.finder().candidates(target, terms_)) {
      if (rows_left_-- == 0) return false;
      const FactRef fact = image_[atom] = {target, row};
      bool fits = !reduction_.finder().erased(fact) && doomed_[fact] == 0;
      for (ColumnId column = 0; fits && column < cells.size(); ++column) {
        fits = cells[column].variable == no_variable || value_of(cells[column].variable) == term_at(fact, column);
      }
      if (fits && !extend(depth + 1)) return false;
    }
    return true;
  }

  // Drops wait until the join ends, since they would change the lists that it is reading.
  bool fold_onto_image() {
    terms_.clear();
    for (const Place place : constant_places_) terms_.push_back(term_at(image_[place.atom], place.column));
    for (const RowId member : by_constants_->find(terms_)) {
      if (rows_left_-- == 0) return false;
      if (folded_[member] != 0) continue;
      if (std::ranges::any_of(image_, [&](FactRef fact) { return doomed_[fact] != 0; })) break;
      for (const FactRef fact : blocks_[crowd_[member]]) {
        if (std::ranges::count(image_, fact) == 0) doomed_[fact] = folded_[member] = 1;
      }
    }
    return true;
  }

  Reduction& reduction_;
  const Blocks& blocks_;
  const Context& context_;
  BlockQuery shape_;
  FactMarks doomed_;
  std::span<const RowId> crowd_;
  const TermIndex* by_constants_ = nullptr;
  std::vector<Atom> order_;
  std::vector<Place> binders_, constant_places_;
  std::vector<FactRef> image_;
  Buffer<Term> terms_;
  Buffer<std::uint8_t> folded_;
  std::size_t rows_left_ = 0;
};

// Whether the searches for these blocks would start from long lists, to judge by a sample.
bool is_unselective(Reduction& reduction, const Blocks& blocks, std::span<const RowId> crowd) {
  std::size_t samples = 0, rows = 0;
  for (std::size_t member = 0; member < crowd.size(); member += crowd.size() / least_crowd, ++samples) {
    std::size_t fewest = max_rows;
    for (const FactRef fact : blocks[crowd[member]]) fewest = std::min(fewest, reduction.candidates(fact).size());
    rows += fewest;
  }
  return rows > samples * FactFinder::few_rows;
}

}  // namespace

void drop_twin_blocks(Reduction& reduction, const Context& context) {
  const Blocks blocks = split_into_blocks(reduction.instance(), reduction.open_facts(), reduction.values(), context);
  if (blocks.size() < 2) return;
  const Buffer<RowId> firsts = first_alike(blocks, Spelling(reduction, true), context);
  for (RowId block = 0; block < blocks.size(); ++block) {
    if (firsts[block] == block) continue;
    for (const FactRef fact : blocks[block]) reduction.drop(fact);
  }
}

void fold_blocks_by_shape(Reduction& reduction, const Context& context) {
  const Blocks blocks = split_into_blocks(reduction.instance(), reduction.open_facts(), reduction.values(), context);
  if (blocks.size() < least_crowd) return;
  Facts shapes{.size = blocks.size()};
  std::ranges::copy(first_alike(blocks, Spelling(reduction, false), context),
                    shapes.columns.emplace_back(blocks.size()).begin());
  const TermIndex crowds(shapes, {0}, context);
  ShapeJoin join(reduction, blocks, context);
  for (std::size_t shape = 0; shape < crowds.groups(); ++shape) {
    const std::span<const RowId> crowd = crowds.group(shape);
    const std::size_t facts = blocks[crowd.front()].size();
    // A block of one fact maps to the first row that fits it.
    if (crowd.size() < least_crowd || facts == 1 || facts > most_shape_facts) continue;
    if (is_unselective(reduction, blocks, crowd)) join.fold(crowd);
  }
  reduction.propagate();
}

}  // namespace limno::warehouse
