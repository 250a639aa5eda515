#include "exchange/search/alike_blocks.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace limno::warehouse {
namespace {

constexpr std::size_t most_shape_facts = 32;

// Writes blocks so that those which are alike but for the names of their free unknowns read the same.
class Spelling {
 public:
  Spelling(const Instance& instance, std::span<const Term> values, bool with_constants)
      : instance_(instance),
        values_(values),
        with_constants_(with_constants),
        numbers_(Buffer<std::uint32_t>::zeroed(values_.size())) {}

  void write(std::span<const FactRef> block, Buffer<Term>& words) {
    words.clear();
    std::uint32_t count = 0;
    for (const FactRef fact : block) {
      words.push_back(fact.target);
      for (const Buffer<Term>& column : instance_.targets[fact.target].columns) {
        const Term term = column[fact.row];
        if (const Term value = value_in(values_, term); value != any_term) {
          words.push_back(with_constants_ ? value : null_term);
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

// For each place among the chosen blocks, the first place where one reads the same. A clash of hashes only leaves a
// block by itself.
Buffer<RowId> first_alike(const Blocks& blocks, std::span<const RowId> chosen, Spelling spelling,
                          const Context& context) {
  Facts hashes{.size = chosen.size()};
  Buffer<Term>& hash_of = hashes.columns.emplace_back(chosen.size());
  Buffer<Term> words, first_words;
  for (std::size_t place = 0; place < chosen.size(); ++place) {
    context.check_cancelled();
    spelling.write(blocks[chosen[place]], words);
    hash_of[place] = static_cast<Term>(std::accumulate(words.begin(), words.end(), std::uint64_t{0}, hash_term));
  }
  const TermIndex index(hashes, {0}, context);
  Buffer<RowId> firsts = rows_below(chosen.size());
  for (std::size_t group = 0; group < index.groups(); ++group) {
    for (const RowId place : index.group(group)) firsts[place] = index.group(group).front();
  }
  // In the order of the blocks, which is that of memory.
  RowId spelt = no_row;
  for (RowId place = 0; place < chosen.size(); ++place) {
    if (firsts[place] == place) continue;
    context.check_cancelled();
    if (std::exchange(spelt, firsts[place]) != firsts[place]) spelling.write(blocks[chosen[spelt]], first_words);
    spelling.write(blocks[chosen[place]], words);
    if (!std::ranges::equal(words, first_words)) firsts[place] = place;
  }
  return firsts;
}

}  // namespace

Buffer<RowId> first_twins(const Instance& instance, const Blocks& blocks, std::span<const Term> values,
                          const Context& context) {
  return first_alike(blocks, rows_below(blocks.size()), Spelling(instance, values, true), context);
}

std::vector<Crowd> find_crowds(const Instance& instance, const Blocks& blocks, std::span<const RowId> chosen,
                               std::span<const Term> values, const Context& context) {
  Buffer<RowId> small;
  for (const RowId block : chosen) {
    // A block of one fact maps to the first row that fits it, and needs no join.
    if (blocks[block].size() > 1 && blocks[block].size() <= most_shape_facts) small.push_back(block);
  }
  if (small.size() < least_crowd) return {};
  const Buffer<RowId> firsts = first_alike(blocks, small, Spelling(instance, values, false), context);
  auto sizes = Buffer<RowId>::zeroed(small.size());
  for (const RowId first : firsts) ++sizes[first];

  std::vector<Crowd> crowds;
  Buffer<RowId> crowd_of(small.size());  // by first place
  for (RowId place = 0; place < small.size(); ++place) {
    const RowId first = firsts[place];
    if (sizes[first] < least_crowd) continue;
    if (first == place) {
      crowd_of[first] = crowds.size();
      crowds.emplace_back().reserve(sizes[first]);
    }
    crowds[crowd_of[first]].push_back(small[place]);
  }
  return crowds;
}

std::vector<RowId> sample_of(const Crowd& crowd) {
  std::vector<RowId> sample;
  for (std::size_t place = 0; place < crowd.size(); place += crowd.size() / least_crowd) sample.push_back(crowd[place]);
  return sample;
}

}  // namespace limno::warehouse
