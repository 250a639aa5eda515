#include "engine/join/generic_join.h"

#include <algorithm>

#include "engine/join/key_index.h"
#include "engine/join/pair_keys.h"
#include "engine/kernels/vector_loops.h"

namespace limno {
namespace {

// One input, sorted by its attributes in the join's order.
struct Trie {
  Buffer<RowId> items;
  std::vector<Buffer<Key>> levels;  // as `items`
};

struct Level {
  std::size_t input = 0, depth = 0;
};

struct Range {
  std::size_t begin = 0, end = 0;

  std::size_t size() const { return end - begin; }
};

Buffer<Key> take(const Buffer<Key>& values, const Buffer<RowId>& items) {
  Buffer<Key> taken(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) taken[i] = values[items[i]];
  return taken;
}

// At first `levels` is by item, with no_row where an item can match nothing.
void sort_trie(Trie& trie, std::size_t size, const Context& context) {
  for (RowId item = 0; item < size; ++item) {
    const auto absent = [item](const Buffer<Key>& codes) { return codes[item] == no_row; };
    if (std::ranges::none_of(trie.levels, absent)) trie.items.push_back(item);
  }
  Buffer<Entry> entries;
  for (std::size_t depth = trie.levels.size(); depth-- > 0;) {
    context.check_cancelled();
    sort_entries(take(trie.levels[depth], trie.items), {}, entries);
    Buffer<RowId> sorted(entries.size());
    for (std::size_t i = 0; i < sorted.size(); ++i) sorted[i] = trie.items[position_of(entries[i])];
    trie.items = std::move(sorted);
  }
  for (Buffer<Key>& codes : trie.levels) codes = take(codes, trie.items);
}

// The first place at or after `begin` whose code is at least `code`, found in doubling steps since it is usually near.
std::size_t seek(const Buffer<Key>& codes, Range range, Key code) {
  std::size_t step = 1;
  for (; step <= range.size() && codes[range.begin + step - 1] < code; step *= 2) range.begin += step;
  const Key* begin = codes.data() + range.begin;
  return static_cast<std::size_t>(std::lower_bound(begin, begin + std::min(step, range.size()), code) - codes.data());
}

class GenericJoiner : public Joiner {
 public:
  GenericJoiner(std::span<const JoinAttribute> attributes, std::vector<Tuples> inputs, Runtime& runtime)
      : inputs_(std::move(inputs)), runtime_(runtime), tries_(inputs_.size()) {
    for (const JoinAttribute& attribute : attributes) {
      // A value's code is the first item that has it in the first member, which no dictionary's order can change.
      const JoinAttribute::Member& first = attribute.members.front();
      std::vector<Level>& levels = attributes_.emplace_back();
      for (const auto& [input, value] : attribute.members) {
        const Comparison equality{attribute.op, value, first.value};
        const JoinKeys keys = code_equalities({&equality, 1}, inputs_[input], inputs_[first.input], runtime);
        levels.push_back({input, tries_[input].levels.size()});
        const auto index = KeyIndex::of(keys.right, keys.left.size, runtime);
        tries_[input].levels.push_back(index->find_all(keys.left, runtime.context));
      }
    }
    parallel_for(runtime.context, tries_.size(), [&](std::size_t input, unsigned /*worker*/) {
      sort_trie(tries_[input], inputs_[input].size, runtime.context);
    });
  }

  std::size_t tasks() const override { return leading_items() / task_items() + 1; }

  // A task is a slice of the first attribute's first input.
  void run(std::size_t task, const Emit& emit) const override {
    Search search{.emit = emit};
    for (const Trie& trie : tries_) search.ranges.push_back({0, trie.items.size()});
    search.ranges[attributes_[0][0].input] = {task * task_items(),
                                              std::min(leading_items(), (task + 1) * task_items())};
    search.saved.resize(attributes_.size());
    search.matches.resize(tries_.size());
    search.chosen.resize(tries_.size());
    if (bind(0, search)) flush(search);
  }

 private:
  struct Search {
    const Emit& emit;
    std::vector<Range> ranges;              // for each input, its items that agree with what is bound
    std::vector<std::vector<Range>> saved;  // for each attribute, its members' ranges before it was bound
    std::vector<RowId> chosen;
    std::vector<Buffer<RowId>> matches;
  };

  std::size_t leading_items() const { return tries_[attributes_[0][0].input].items.size(); }
  std::size_t task_items() const { return runtime_.tuning.chunk_items / 16 + 1; }
  const Buffer<Key>& codes(Level level) const { return tries_[level.input].levels[level.depth]; }

  bool bind(std::size_t attribute, Search& search) const {
    if (attribute == attributes_.size()) return combine(0, search);
    if (attribute <= 1) runtime_.context.check_cancelled();
    const std::vector<Level>& levels = attributes_[attribute];
    std::vector<Range>& saved = search.saved[attribute];
    saved.clear();
    for (const Level level : levels) saved.push_back(search.ranges[level.input]);
    const bool going = leapfrog(attribute, search);
    for (std::size_t i = 0; i < levels.size(); ++i) search.ranges[levels[i].input] = saved[i];
    return going;
  }

  // Each member in turn skips to the highest code so far, until all stand on one.
  bool leapfrog(std::size_t attribute, Search& search) const {
    const std::vector<Level>& levels = attributes_[attribute];
    const std::vector<Range>& whole = search.saved[attribute];
    Key code = 0;
    for (std::size_t i = 0, agreeing = 0;; i = i + 1 == levels.size() ? 0 : i + 1) {
      Range& range = search.ranges[levels[i].input];
      range.begin = seek(codes(levels[i]), {range.begin, whole[i].end}, code);
      if (range.begin == whole[i].end) return true;
      agreeing = codes(levels[i])[range.begin] == code ? agreeing + 1 : 1;
      code = codes(levels[i])[range.begin];
      if (agreeing < levels.size()) continue;
      ++code;
      agreeing = 0;
      for (std::size_t k = 0; k < levels.size(); ++k) {
        Range& run = search.ranges[levels[k].input];
        run.end = seek(codes(levels[k]), {run.begin, whole[k].end}, code);
      }
      if (!bind(attribute + 1, search)) return false;
    }
  }

  bool combine(std::size_t input, Search& search) const {
    if (input == tries_.size()) {
      for (std::size_t i = 0; i < input; ++i) search.matches[i].push_back(search.chosen[i]);
      return search.matches[0].size() < runtime_.tuning.chunk_items || flush(search);
    }
    for (std::size_t at = search.ranges[input].begin; at < search.ranges[input].end; ++at) {
      search.chosen[input] = tries_[input].items[at];
      if (!combine(input + 1, search)) return false;
    }
    return true;
  }

  bool flush(Search& search) const {
    runtime_.context.check_cancelled();
    Tuples joined{.size = search.matches[0].size()};
    if (joined.size == 0) return true;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      joined = beside(std::move(joined), inputs_[i].take(share(std::move(search.matches[i]))));
    }
    return search.emit(joined);
  }

  std::vector<Tuples> inputs_;
  const Runtime& runtime_;
  std::vector<Trie> tries_;
  std::vector<std::vector<Level>> attributes_;
};

}  // namespace

std::unique_ptr<Joiner> generic_joiner(std::span<const JoinAttribute> attributes, std::vector<Tuples> inputs,
                                       Runtime& runtime) {
  return std::make_unique<GenericJoiner>(attributes, std::move(inputs), runtime);
}

}  // namespace limno
