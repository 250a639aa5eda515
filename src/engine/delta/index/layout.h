#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "base/integers.h"

// An index is a Header, an Operand for each ordered expression, a Covered for each column that it holds, and then the
// sections that those point to. It is little-endian, and changing any of it, or a hash, takes a new `index_version`.
//
//   records    one for each row, sorted by the hash of its keys and then by its first operand
//   directory  where the records of each leading part of a hash begin
//   groups     each hash that has at least `leaf_rows` rows: a GroupHead, and then the zone of all those rows
//   zones      the bounds of the operands over each `leaf_rows` records, then over each `zone_fanout` of those, and so
//   on
namespace limno::probing {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t index_version = 1;
constexpr std::size_t leaf_rows = 32, zone_fanout = 16, zone_levels = 4;

constexpr std::size_t zone_rows(std::size_t level) {
  return level == 0 ? leaf_rows : zone_fanout * zone_rows(level - 1);
}
constexpr std::size_t count_zones(std::size_t rows, std::size_t level) {
  return (rows + zone_rows(level) - 1) / zone_rows(level);
}

using KeyHash = std::uint32_t;

// Every section is followed by this many spare bytes, so that a slot is read with one load.
constexpr std::size_t section_padding = 8;

struct Section {
  std::uint64_t offset = 0, size = 0;
};

// An unsigned number of 0 to 8 bytes in a record or a zone.
struct Slot {
  std::uint64_t offset = 0, mask = 0;

  // The next one in a record of `size` bytes so far, for numbers up to `most`.
  static Slot add(std::uint64_t& size, std::uint64_t most) {
    const unsigned width = (std::bit_width(most) + 7) / 8;
    if (width == 0) return {};
    size += width;
    return {size - width, ~std::uint64_t{0} >> (64 - 8 * width)};
  }

  std::uint64_t get(const std::byte* record) const {
    std::uint64_t word = 0;
    std::memcpy(&word, record + offset, sizeof word);
    return word & mask;
  }
  void set(std::byte* record, std::uint64_t number) const {
    std::byte* out = record + offset;
    for (std::uint64_t left = mask; left != 0; left >>= 8U, number >>= 8U) *out++ = static_cast<std::byte>(number);
  }
};

struct TextList {
  Section offsets, bytes;  // as in a Dictionary
};

// A value's *ordinal* is its units, the rank of a float among all floats, or that of a text in `texts`. Its *code* is
// ((ordinal - first) >> shift) + 1. A null has the code 0, and an *odd* cell (a misfit, or a spoilt one) has `odd`.
struct Coding {
  Int128 first = 0, last = 0;
  std::uint64_t shift = 0, odd = 0;
  std::uint32_t has_nulls = 0, has_odd = 0;
  std::uint32_t kind = 0, scale = 0;  // when the index was built; a column may have grown wider since
  Slot slot;
  TextList texts;

  std::uint64_t code(Int128 ordinal) const {
    return static_cast<std::uint64_t>((static_cast<UInt128>(ordinal) - static_cast<UInt128>(first)) >> shift) + 1;
  }
};

inline std::int64_t ordinal_of(double real) {
  const auto magnitude = std::bit_cast<std::int64_t>(real) & INT64_MAX;
  return real < 0 ? -magnitude : magnitude;
}
inline double real_of(std::int64_t ordinal) {
  return ordinal < 0 ? -std::bit_cast<double>(-ordinal) : std::bit_cast<double>(ordinal);
}

constexpr std::uint64_t zone_has_null = 1, zone_has_odd = 2;

struct Operand {
  Coding coding;
  Slot least, most, flags;  // in a zone. The bounds are of values alone, and cross where there are none.
};

struct Covered {
  Coding coding;  // with no shift
  std::uint64_t column = 0;
  std::uint64_t style = 0;  // 0 for none, else the separator and 256 times the zone
  Slot places, spelling;    // each one more than in a Column, or absent
  TextList spellings;
};

struct GroupHead {
  KeyHash hash = 0;
  std::uint32_t begin = 0, end = 0;
};

struct Header {
  std::uint64_t version = index_version;
  std::uint64_t rows = 0, operands = 0, covered = 0;
  std::uint64_t record_size = 0, zone_size = 0;
  std::uint64_t bucket_shift = 0;  // a hash, less this many bits, is its place in the directory
  Slot hash;                       // at least those bits
  Slot place, number_less_place;
  Section records, directory, groups, zones;
};

}  // namespace limno::probing
