#include "lake/minhash/ensemble.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "base/buffer.h"
#include "base/diagnostic.h"

// The stored form, in which a member is a sketch with at least one key:
//
//   Head
//   for each column, its normal and its literal member      2 × u32
//   for each member, from the smallest set to the largest   Member
//   for each permutation, a tree of all members             u64 each, sorted
//
// An entry of tree i holds, from its top bit, a print of least[i], the member's partition, prints of the next three
// values, and the member. So the band of r rows that starts at i is a prefix, and b and r are free until a query comes.
namespace limno::lake {
namespace {

constexpr unsigned partition_bits = 5, first_print_bits = 16, later_print_bits = 5, most_rows = 4;
constexpr unsigned member_bits = 64 - first_print_bits - partition_bits - (most_rows - 1) * later_print_bits;
constexpr std::size_t partitions = std::size_t{1} << partition_bits;
constexpr std::uint32_t no_member = UINT32_MAX;

struct Head {
  std::uint64_t columns = 0, members = 0;
  std::array<std::uint64_t, partitions> largest{};  // set of each partition; 0 if it has none
};

using MembersOfColumn = std::array<std::uint32_t, 2>;  // by KeyForm

struct Member {
  std::uint32_t column = 0;
  std::uint32_t forms = 0;  // most columns have the same keys in both
  Sketch sketch;
};

constexpr std::uint32_t bit_of(KeyForm form) { return 1U << static_cast<unsigned>(form); }

std::uint64_t column_offset(std::uint64_t column) { return sizeof(Head) + column * sizeof(MembersOfColumn); }
std::uint64_t member_offset(const Head& head, std::uint64_t member) {
  return column_offset(head.columns) + member * sizeof(Member);
}
std::uint64_t entry_offset(const Head& head, std::size_t tree, std::uint64_t position) {
  return member_offset(head, head.members) + (tree * head.members + position) * sizeof(std::uint64_t);
}

template <typename T>
T load(const Ensemble::Read& read, std::uint64_t offset) {
  T value;
  std::memcpy(&value, read(offset, sizeof(T)).data(), sizeof(T));
  return value;
}

template <typename T>
void store(std::string& bytes, std::uint64_t offset, const T& value) {
  std::memcpy(bytes.data() + offset, &value, sizeof(T));
}

// Prints that agree by chance only cost an estimate.
std::uint64_t entry_of(const Sketch& sketch, std::size_t tree, std::size_t partition, std::uint32_t member) {
  const auto print = [&](std::size_t row, unsigned bits) {
    return (sketch.least[(tree + row) % permutations] * 0x9E3779B1U) >> (32U - bits);
  };
  std::uint64_t entry = print(0, first_print_bits) << partition_bits | partition;
  for (std::size_t row = 1; row < most_rows; ++row) entry = entry << later_print_bits | print(row, later_print_bits);
  return entry << member_bits | member;
}

struct Banding {
  std::size_t bands = permutations;
  unsigned rows = 1;
};

// The longest bands that still find 99% of the columns that just reach the threshold. A false positive only costs an
// estimate, and a miss is lost. The partition's largest set has the least Jaccard similarity for that containment.
Banding tune(std::uint64_t query, std::uint64_t largest, double threshold) {
  const double shared = threshold * static_cast<double>(query);
  const double jaccard = shared / (static_cast<double>(query + largest) - shared);
  for (unsigned rows = most_rows; rows > 0; --rows) {
    double agree = 1, missed = 1;
    for (unsigned row = 0; row < rows; ++row) agree *= jaccard;
    for (std::size_t bands = 1; bands * rows <= permutations; ++bands) {
      missed *= 1 - agree;
      if (missed <= 0.01) return {bands, rows};
    }
  }
  return {};
}

// The entries of one tree that agree with `entry` in all but their lowest bits.
struct Run {
  std::uint64_t begin = 0, end = 0;
};
template <typename EntryAt>
Run narrow(Run run, const EntryAt& entry_at, std::uint64_t entry, unsigned low_bits) {
  const auto found = std::ranges::equal_range(std::views::iota(run.begin, run.end), entry >> low_bits, {},
                                              [&](std::uint64_t position) { return entry_at(position) >> low_bits; });
  return found.empty() ? Run{} : Run{found.front(), found.back() + 1};
}

}  // namespace

std::string build_ensemble(std::span<const ColumnSketches> columns, const Context& context) {
  struct Choice {
    const Sketch* sketch;
    std::uint32_t column, forms;
  };
  std::vector<Choice> chosen;
  for (std::uint32_t column = 0; column < columns.size(); ++column) {
    const auto& [normal, literal] = columns[column];
    const bool same = normal == literal;
    if (normal.distinct > 0) {
      chosen.push_back({&normal, column, bit_of(KeyForm::normal) | (same ? bit_of(KeyForm::literal) : 0)});
    }
    if (literal.distinct > 0 && !same) chosen.push_back({&literal, column, bit_of(KeyForm::literal)});
  }
  if (chosen.size() >> member_bits != 0) {
    throw Error({.code = "too-large",
                 .message = "the lake has too many columns for one index",
                 .hint = "index its folders one by one"});
  }
  std::ranges::stable_sort(chosen, {}, [](const Choice& choice) { return choice.sketch->distinct; });

  // Partitions of equal depth are close to the best ones when sizes follow a power law.
  const auto partition_of = [&](std::size_t member) { return member * partitions / chosen.size(); };
  Head head{.columns = columns.size(), .members = chosen.size()};
  std::string bytes(entry_offset(head, permutations, 0), '\0');
  for (std::size_t column = 0; column < columns.size(); ++column) {
    store(bytes, column_offset(column), MembersOfColumn{no_member, no_member});
  }
  for (std::uint32_t member = 0; member < chosen.size(); ++member) {
    const auto& [sketch, column, forms] = chosen[member];
    head.largest[partition_of(member)] = sketch->distinct;
    store(bytes, member_offset(head, member), Member{column, forms, *sketch});
    for (const KeyForm form : {KeyForm::normal, KeyForm::literal}) {
      if ((forms & bit_of(form)) == 0) continue;
      store(bytes, column_offset(column) + static_cast<std::size_t>(form) * sizeof(member), member);
    }
  }
  store(bytes, 0, head);
  if (chosen.empty()) return bytes;

  // Neighbouring trees read the same cache line of a sketch.
  constexpr std::size_t trees_together = 16;
  parallel_for(context, permutations / trees_together, [&](std::size_t task, unsigned) {
    const std::size_t first = task * trees_together, size = chosen.size();
    Buffer<std::uint64_t> entries(trees_together * size);
    for (std::uint32_t member = 0; member < size; ++member) {
      const std::size_t partition = partition_of(member);
      for (std::size_t i = 0; i < trees_together; ++i) {
        entries[i * size + member] = entry_of(*chosen[member].sketch, first + i, partition, member);
      }
    }
    for (std::size_t i = 0; i < trees_together; ++i) hwy::VQSort(&entries[i * size], size, hwy::SortAscending());
    std::memcpy(bytes.data() + entry_offset(head, first, 0), entries.data(), entries.size() * sizeof(std::uint64_t));
  });
  return bytes;
}

Ensemble::Ensemble(Read read) : read_(std::move(read)) {}

ColumnSketches Ensemble::sketches(std::uint32_t column) const {
  const auto head = load<Head>(read_, 0);
  const auto sketch = [&](std::uint32_t member) {
    return member == no_member ? sketch_of({}) : load<Member>(read_, member_offset(head, member)).sketch;
  };
  const auto [normal, literal] = load<MembersOfColumn>(read_, column_offset(column));
  return {sketch(normal), sketch(literal)};
}

std::vector<Ensemble::Hit> Ensemble::search(const Sketch& query, KeyForm form, double threshold,
                                            const Context& context) const {
  if (query.distinct == 0) return {};
  const auto head = load<Head>(read_, 0);
  std::array<Banding, partitions> bandings;
  for (std::size_t partition = 0; partition < partitions; ++partition) {
    const std::uint64_t largest = head.largest[partition];
    const bool can_hold =
        largest > 0 && static_cast<double>(largest) / static_cast<double>(query.distinct) >= threshold;
    bandings[partition] = can_hold ? tune(query.distinct, largest, threshold) : Banding{.bands = 0};
  }

  Buffer<std::uint64_t> members;
  for (std::size_t tree = 0; tree < permutations; ++tree) {
    context.check_cancelled();
    const auto entry_at = [&](std::uint64_t position) {
      return load<std::uint64_t>(read_, entry_offset(head, tree, position));
    };
    const Run first_row = narrow({0, head.members}, entry_at, entry_of(query, tree, 0, 0), 64 - first_print_bits);
    for (std::size_t partition = 0; partition < partitions; ++partition) {
      const auto [bands, rows] = bandings[partition];
      if (tree % rows != 0 || tree / rows >= bands) continue;
      const Run band = narrow(first_row, entry_at, entry_of(query, tree, partition, 0),
                              member_bits + (most_rows - rows) * later_print_bits);
      for (std::uint64_t position = band.begin; position < band.end; ++position) {
        members.push_back(entry_at(position) % (std::uint64_t{1} << member_bits));
      }
    }
  }
  if (members.size() > 1) hwy::VQSort(members.data(), members.size(), hwy::SortAscending());

  std::vector<Hit> hits;
  for (const std::uint64_t number : std::span(members.begin(), std::unique(members.begin(), members.end()))) {
    const auto member = load<Member>(read_, member_offset(head, number));
    if ((member.forms & bit_of(form)) == 0) continue;
    const double containment = estimate_containment(query, member.sketch);
    if (containment > 0) hits.push_back({member.column, containment});
  }
  return hits;
}

}  // namespace limno::lake
