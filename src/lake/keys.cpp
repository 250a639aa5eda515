#include "lake/keys.h"

#include <utf8proc.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>

#include "lake/counted_keys.h"
#include "table/ascii.h"
#include "table/schema.h"
#include "table/used_texts.h"

namespace limno::lake {
namespace {

constexpr std::uint32_t none = CodedKeys::none;

// With a plain space for each kind of space, and without the characters that have no width.
std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    utf8proc_int32_t point = 0;
    const auto read =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point);
    const auto size = static_cast<std::size_t>(std::max<utf8proc_ssize_t>(read, 1));
    const utf8proc_category_t category = read > 1 ? utf8proc_category(point) : UTF8PROC_CATEGORY_CN;
    if (category == UTF8PROC_CATEGORY_ZS || point == 0x85 || point == 0x2028 || point == 0x2029) {
      plain += ' ';
    } else if (point != 0x200B && point != 0x2060 && point != 0xFEFF) {
      plain += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return plain;
}

// Nothing unless it is digits with perhaps a sign and a point.
std::optional<std::string_view> normal_number(std::string_view text, std::string& scratch) {
  const bool negative = ascii::consume(text, "-");
  if (!negative) ascii::consume(text, "+");
  std::size_t point = 0;
  while (point < text.size() && ascii::is_digit(text[point])) ++point;
  if (point < text.size() && text[point] != '.') return std::nullopt;
  std::string_view whole = text.substr(0, point), fraction = text.substr(std::min(point + 1, text.size()));
  if (whole.empty() && fraction.empty()) return std::nullopt;
  if (!std::ranges::all_of(fraction, [](char c) { return ascii::is_digit(c); })) return std::nullopt;
  while (whole.size() > 1 && whole.front() == '0') whole.remove_prefix(1);
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  const std::string_view digits(whole.data(), whole.size() + (fraction.empty() ? 0 : 1 + fraction.size()));
  if (!negative && !whole.empty()) return digits;
  if (digits.empty() || digits == "0") return "0";
  scratch = negative ? "-" : "";
  if (whole.empty()) scratch += '0';
  return scratch += digits;
}

constexpr auto folded_bytes = [] {
  std::array<char, 256> folded{};
  for (std::size_t byte = 0; byte < folded.size(); ++byte) {
    const auto c = static_cast<char>(byte);
    folded[byte] = ascii::is_space(c) ? ' ' : ascii::lower(c);
  }
  return folded;
}();

// Only ASCII is folded. The result lies in `text` or in `scratch`.
std::string_view folded_key(std::string_view text, std::string& scratch) {
  while (!text.empty() && ascii::is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && ascii::is_space(text.back())) text.remove_suffix(1);
  if (const std::optional<std::string_view> number = normal_number(text, scratch)) return *number;
  if (scratch.size() < text.size()) scratch.resize(text.size());
  char* const bytes = scratch.data();
  std::size_t size = 0;
  unsigned after_space = 0;
  for (const char c : text) {
    const char folded = folded_bytes[static_cast<unsigned char>(c)];
    const unsigned space = folded == ' ' ? 1 : 0;
    bytes[size] = folded;
    size += 1 - (space & after_space);
    after_space = space;
  }
  return {bytes, size};
}

bool is_ascii(std::string_view text) {
  std::uint64_t all = 0, word = 0;
  for (; text.size() >= sizeof(word); text.remove_prefix(sizeof(word))) {
    std::memcpy(&word, text.data(), sizeof(word));
    all |= word;
  }
  for (const char c : text) all |= static_cast<unsigned char>(c);
  return (all & 0x8080808080808080U) == 0;
}

// The result lies in `spelling` or in `scratch`.
std::string_view normal_key(std::string_view spelling, std::string& scratch) {
  if (is_ascii(spelling)) return folded_key(spelling, scratch);
  scratch = std::string(folded_key(fold_name(with_plain_spaces(spelling)), scratch));
  return scratch;
}

bool is_blank(std::string_view text) {
  if (!text.empty() && text[0] > ' ' && text[0] < '\x7F') return false;
  return std::ranges::all_of(with_plain_spaces(text), ascii::is_space);
}

// A slot for the code of each 64-bit identity: an array where their range is small, and else a hash table.
class CodeSlots {
 public:
  CodeSlots(std::size_t rows, std::uint64_t least, UInt128 range)
      : least_(least),
        dense_(range <= 8 * UInt128{rows}),
        codes_(Buffer<std::uint32_t>::filled(dense_ ? static_cast<std::size_t>(range) : std::bit_ceil(2 * rows + 2),
                                             none)),
        shift_(dense_ ? 0 : 64 - std::countr_zero(codes_.size())) {}

  // `make` gives the next code, or `none`.
  template <typename Make>
  std::uint32_t code_of(std::uint64_t identity, const Make& make) {
    if (dense_) {
      std::uint32_t& code = codes_[identity - least_];
      return code != none ? code : code = make();
    }
    std::size_t at = ((identity ^ identity >> 32U) * 0x9E3779B97F4A7C15U) >> shift_;
    for (; codes_[at] != none; at = (at + 1) & (codes_.size() - 1)) {
      if (identities_[codes_[at]] == identity) return codes_[at];
    }
    codes_[at] = make();
    if (codes_[at] != none) identities_.push_back(identity);
    return codes_[at];
  }

 private:
  std::uint64_t least_;
  bool dense_;
  Buffer<std::uint32_t> codes_;
  unsigned shift_;
  Buffer<std::uint64_t> identities_;
};

// units / 10^places, written backwards from the end of `room`.
std::string_view spell_decimal(std::array<char, 64>& room, std::int64_t units, int places) {
  char* const end = room.data() + room.size();
  char* at = end;
  std::uint64_t rest = units < 0 ? -static_cast<std::uint64_t>(units) : static_cast<std::uint64_t>(units);
  for (int digit = 0; rest != 0 || digit <= places; ++digit, rest /= 10) {
    if (digit == places && places > 0) *--at = '.';
    *--at = static_cast<char>('0' + rest % 10);
  }
  if (units < 0) *--at = '-';
  return {at, end};
}

// A lake has many short columns, which would spend much of their time growing.
Dictionary with_room_for(std::size_t rows) {
  const std::size_t texts = std::min<std::size_t>(rows, 4000);
  Buffer<char> bytes;
  Buffer<std::uint64_t> offsets;
  bytes.reserve(8 * texts);
  offsets.reserve(texts + 1);
  offsets.push_back(0);
  return {std::move(bytes), std::move(offsets)};
}

// Spells each distinct cell once. Cells are the same if and only if `identity_of` them is.
template <typename Identity, typename Spell>
CodedKeys code_cells(const Column& column, CodeSlots slots, const Identity& identity_of, const Spell& spell,
                     const Context& context) {
  Dictionary keys = with_room_for(column.size);
  Buffer<std::uint32_t> codes(column.size);
  for (std::size_t row = 0; row < column.size; ++row) {
    if (row % morsel_rows == 0) context.check_cancelled();
    const bool plain = column.state(row) == State::value;
    codes[row] = !plain ? none : slots.code_of(identity_of(row), [&] {
      const std::string_view spelling = spell(row);
      return is_blank(spelling) ? none : keys.append(spelling);
    });
  }
  return {std::make_shared<const Dictionary>(std::move(keys)), std::move(codes)};
}

CodedKeys code_spellings(const Column& column, const Context& context) {
  DictionaryBuilder keys;
  Buffer<std::uint32_t> codes(column.size);
  std::string spelling;
  for (std::size_t row = 0; row < column.size; ++row) {
    if (row % morsel_rows == 0) context.check_cancelled();
    spelling.clear();
    if (column.state(row) != State::null) column.append_spelling(spelling, row);
    codes[row] = is_blank(spelling) ? none : keys.intern(spelling);
  }
  return {std::move(keys).finish(), std::move(codes)};
}

// Whether a cell that has a key is written in a way of its own. The markers of nulls do not count.
bool has_own_spellings(const Column& column) {
  for (std::size_t row = 0; row < column.spelling_codes.size(); ++row) {
    if (column.state(row) != State::null && column.spelling_codes[row] >= 0) return true;
  }
  return false;
}

bool is_exact_number(const Column& column) {
  return column.type.kind == Kind::integer || column.type.kind == Kind::decimal;
}

// Whether its keys are known to be their own normal forms.
bool is_spelt_normally(const Column& column) {
  return (column.type.kind == Kind::integer || column.type.kind == Kind::date) && !has_own_spellings(column);
}

// Numbers that all have as many places stay distinct in their normal forms.
bool keeps_keys_apart(const Column& column) {
  return is_exact_number(column) && column.places.empty() && !has_own_spellings(column);
}

// Texts among which are all its literal keys, and the number of rows that have each for their key.
std::pair<DictionaryPtr, Buffer<RowId>> count_rows(const Column& column, const Context& context) {
  if (column.type.kind == Kind::text && column.nulls < column.size && !has_own_spellings(column)) {
    auto rows = Buffer<RowId>::zeroed(column.dictionary->size());
    column.ints.visit([&](const auto* codes) {
      for (std::size_t row = 0; row < column.size; ++row) {
        rows[static_cast<std::size_t>(codes[row])] += column.state(row) == State::value ? 1 : 0;
      }
    });
    return {column.dictionary, std::move(rows)};
  }
  const CodedKeys literal = literal_keys(column, context);
  auto rows = Buffer<RowId>::zeroed(literal.keys->size());
  for (const std::uint32_t code : literal.codes) {
    if (code != none) ++rows[code];
  }
  return {literal.keys, std::move(rows)};
}

void drop_repeats(Buffer<std::uint64_t>& hashes) {
  auto slots = Buffer<std::uint32_t>::filled(std::bit_ceil(3 * hashes.size()), none);
  std::uint32_t kept = 0;
  for (const std::uint64_t hash : hashes) {
    std::size_t at = hash & (slots.size() - 1);
    while (slots[at] != none && hashes[slots[at]] != hash) at = (at + 1) & (slots.size() - 1);
    if (slots[at] != none) continue;
    slots[at] = kept;
    hashes[kept++] = hash;
  }
  hashes.resize(kept);
}

// A code for each of the `literal` keys of this column. Both dictionaries are one if no key changes.
CodedKeys normal_keys(const DictionaryPtr& literal, const Column& column, const Context& context) {
  Buffer<std::uint32_t> codes(literal->size());
  for (std::uint32_t code = 0; code < codes.size(); ++code) codes[code] = code;
  if (is_spelt_normally(column)) return {literal, std::move(codes)};
  Dictionary normal;
  std::string scratch;
  bool changed = false;
  for (std::size_t code = 0; code < codes.size(); ++code) {
    if (code % morsel_rows == 0) context.check_cancelled();
    const std::string_view key = normal_key((*literal)[code], scratch);
    changed = changed || key != (*literal)[code];
    normal.append(key);
  }
  if (!changed) return {literal, std::move(codes)};
  if (keeps_keys_apart(column)) {
    return {std::make_shared<const Dictionary>(std::move(normal)), std::move(codes)};
  }
  Dictionary distinct;
  auto slots = Buffer<std::uint32_t>::filled(std::bit_ceil(2 * codes.size()), none);
  for (std::size_t code = 0; code < codes.size(); ++code) {
    if (code % morsel_rows == 0) context.check_cancelled();
    std::size_t at = key_hash(normal[code]) & (slots.size() - 1);
    while (slots[at] != none && distinct[slots[at]] != normal[code]) at = (at + 1) & (slots.size() - 1);
    if (slots[at] == none) slots[at] = distinct.append(normal[code]);
    codes[code] = slots[at];
  }
  return {std::make_shared<const Dictionary>(std::move(distinct)), std::move(codes)};
}

}  // namespace

void append_normal_key(std::string& out, std::string_view spelling) {
  thread_local std::string scratch;
  out += normal_key(spelling, scratch);
}

std::uint64_t key_hash(std::string_view key) { return XXH3_64bits(key.data(), key.size()); }

CodedKeys literal_keys(const Column& column, const Context& context) {
  if (column.nulls == column.size || has_own_spellings(column)) return code_spellings(column, context);
  std::string text;
  const auto spell = [&](std::size_t row) -> std::string_view {
    text.clear();
    column.append_spelling(text, row);
    return text;
  };
  if (column.type.kind == Kind::floating) {
    const auto bits_of = [&](std::size_t row) { return std::bit_cast<std::uint64_t>(column.reals[row]); };
    return code_cells(column, CodeSlots(column.size, 0, UInt128{1} << 64U), bits_of, spell, context);
  }
  // The number of places goes in the low bits of an identity.
  const unsigned shift = column.places.empty() ? 0 : 6;
  const Int128 limit = Int128{1} << (63 - shift);
  if (column.ints.min() < -limit || column.ints.max() >= limit) return code_spellings(column, context);
  CodeSlots slots(column.size, static_cast<std::uint64_t>(column.ints.min()) << shift,
                  static_cast<UInt128>(column.ints.max() - column.ints.min() + 1) << shift);
  Buffer<std::int64_t> units(column.size);
  column.ints.visit([&](const auto* own) { std::copy_n(own, column.size, units.data()); });
  const auto identity_of = [&](std::size_t row) {
    return static_cast<std::uint64_t>(units[row]) << shift |
           (shift > 0 ? static_cast<std::uint64_t>(column.places[row]) : 0);
  };
  if (column.type.kind == Kind::text) {
    const auto look_up = [&](std::size_t row) { return (*column.dictionary)[static_cast<std::size_t>(units[row])]; };
    return code_cells(column, std::move(slots), identity_of, look_up, context);
  }
  if (!is_exact_number(column)) return code_cells(column, std::move(slots), identity_of, spell, context);
  std::array<char, 64> room{};
  const auto spell_number = [&](std::size_t row) {
    const int places = shift > 0 ? static_cast<int>(column.places[row]) : column.type.scale;
    std::int64_t written = units[row];
    for (int place = places; place < column.type.scale; ++place) written /= 10;
    return spell_decimal(room, written, places);
  };
  return code_cells(column, std::move(slots), identity_of, spell_number, context);
}

CountedKeys count_keys(const Column& column, const Context& context) {
  const auto [texts, rows] = count_rows(column, context);
  CountedKeys counted{.texts = texts};
  counted.keys.reserve(rows.size());
  counted.normal_hashes.reserve(rows.size());
  counted.literal_hashes.reserve(rows.size());
  const bool is_normal = is_spelt_normally(column);
  bool changed = false;
  std::string scratch;
  for (std::size_t code = 0; code < rows.size(); ++code) {
    if (code % morsel_rows == 0) context.check_cancelled();
    const std::string_view spelling = (*texts)[code];
    if (rows[code] == 0 || is_blank(spelling)) continue;
    const std::string_view key = is_normal ? spelling : normal_key(spelling, scratch);
    const std::uint64_t literal_hash = key_hash(spelling);
    const bool untouched = key.data() == spelling.data() && key.size() == spelling.size();
    const std::uint64_t hash = untouched ? literal_hash : key_hash(key);
    changed = changed || hash != literal_hash;
    counted.keys.push_back({spelling, hash, rows[code]});
    counted.normal_hashes.push_back(hash);
    counted.literal_hashes.push_back(literal_hash);
  }
  if (!changed) counted.literal_hashes = {};
  if (changed && !keeps_keys_apart(column)) drop_repeats(counted.normal_hashes);
  return counted;
}

Column keys_of(const Column& column, KeyForm form, const Context& context) {
  CodedKeys cells = literal_keys(column, context);
  CodedKeys normal;
  if (form == KeyForm::normal) normal = normal_keys(cells.keys, column, context);
  Column keys{.size = column.size, .states = Buffer<State>(column.size)};
  for (std::size_t row = 0; row < column.size; ++row) {
    std::uint32_t& code = cells.codes[row];
    keys.states[row] = code == none ? State::null : State::value;
    if (code == none) {
      code = 0;
    } else if (normal.keys) {
      code = normal.codes[code];
    }
  }
  keys.count_states();
  set_texts(keys, cells.codes, normal.keys ? normal.keys : cells.keys);
  return keys;
}

}  // namespace limno::lake
