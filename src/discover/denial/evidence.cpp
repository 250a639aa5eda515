#include "discover/denial/evidence.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace limno::discovery::denial {
namespace {

using Test = PairPredicate::Test;

double count_bits(const Evidence::Bits& bits) {
  int count = 0;
  for (const std::uint64_t word : bits) count += std::popcount(word);
  return count;
}

}  // namespace

Evidence::Evidence(const Readings& readings, std::span<const ColumnId> equal, Random& random)
    : readings_(readings),
      groups_(group_by(readings, readings.complete(equal), equal)),
      group_of_(readings.size, -1),
      columns_(readings.codes.size()) {
  if (rows() == 0) return;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    for (const Place place : groups_[group]) group_of_[place] = static_cast<std::int32_t>(group);
  }
  // Each row is as likely as any other, so one large group does not drown the rest.
  Places firsts(pairs), seconds(pairs);
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    firsts[pair] = groups_.members[random.below(rows())];
    const std::span<const Place> group = groups_[group_of_[firsts[pair]]];
    const Place other = group[random.below(group.size() - 1)];
    seconds[pair] = other == firsts[pair] ? group.back() : other;
  }
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const std::vector<Code>& codes = readings.codes[column];
    ColumnBits& bits = columns_[column];
    for (std::size_t word = 0; word < words; ++word) {
      std::uint64_t known = 0, greater = 0, less = 0;
      for (std::size_t bit = 0; bit < 64; ++bit) {
        const Code a = codes[firsts[64 * word + bit]], b = codes[seconds[64 * word + bit]];
        known |= static_cast<std::uint64_t>(std::min(a, b) >= 0) << bit;
        greater |= static_cast<std::uint64_t>(a > b) << bit;
        less |= static_cast<std::uint64_t>(a < b) << bit;
      }
      bits.greater[word] = known & greater;
      bits.less[word] = known & less;
      bits.differs[word] = known & (greater | less);
      bits.equal[word] = known & ~(greater | less);
    }
  }
}

const Evidence::Bits& Evidence::passing(const PairPredicate& predicate) const {
  const ColumnBits& bits = columns_[predicate.column];
  if (!predicate.is_order()) return bits.differs;
  return predicate.test == Test::greater ? bits.greater : bits.less;
}

const Evidence::Bits& Evidence::contrary(const PairPredicate& predicate) const {
  const ColumnBits& bits = columns_[predicate.column];
  if (!predicate.is_order()) return bits.equal;
  return predicate.test == Test::greater ? bits.less : bits.greater;
}

bool Evidence::nearly_excludes(std::span<const PairPredicate> predicates, double ratio) const {
  const Bits &first = passing(predicates[0]), &second = passing(predicates[predicates.size() - 2]);
  const Bits &last = passing(predicates.back()), &opposite = contrary(predicates.back());
  int against = 0, in_favour = 0;
  for (std::size_t word = 0; word < words; ++word) {
    const std::uint64_t premise = first[word] & second[word];
    against += std::popcount(premise & last[word]);
    in_favour += std::popcount(premise & opposite[word]);
    if (against > 8 + 1.5 * ratio * in_favour) return false;
  }
  return in_favour > 0 && against <= ratio * in_favour;
}

double Evidence::count(std::span<const PairPredicate> predicates, std::span<const ColumnId> columns) const {
  Bits bits;
  bits.fill(~std::uint64_t{0});
  for (const ColumnId column : columns) {
    const ColumnBits& known = columns_[column];
    for (std::size_t word = 0; word < words; ++word) bits[word] &= known.differs[word] | known.equal[word];
  }
  for (const PairPredicate& predicate : predicates) {
    const Bits& passed = passing(predicate);
    for (std::size_t word = 0; word < words; ++word) bits[word] &= passed[word];
  }
  return count_bits(bits);
}

double Evidence::share_agreeing(std::span<const ColumnId> columns) const {
  Bits bits;
  bits.fill(~std::uint64_t{0});
  for (const ColumnId column : columns) {
    for (std::size_t word = 0; word < words; ++word) bits[word] &= columns_[column].equal[word];
  }
  return count_bits(bits) / pairs;
}

std::size_t Evidence::violations_nearby(std::span<const PairPredicate> orders, std::span<const Place> sorted) const {
  const auto violate = [&](Place a, Place b) {
    return std::ranges::all_of(orders, [&](const PairPredicate& order) {
      const std::vector<double>& values = readings_.values[order.column];
      return order.test == Test::greater ? values[a] > values[b] : values[a] < values[b];
    });
  };
  constexpr Place nobody = std::numeric_limits<Place>::max();
  Places previous(groups_.size(), nobody);
  std::size_t violations = 0;
  for (const Place place : sorted) {
    if (group_of_[place] < 0) continue;
    Place& neighbour = previous[group_of_[place]];
    const bool violated = neighbour != nobody && (violate(place, neighbour) || violate(neighbour, place));
    if (violated) ++violations;
    neighbour = violated ? nobody : place;
  }
  return violations;
}

}  // namespace limno::discovery::denial
