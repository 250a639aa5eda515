#include "lake/keys.h"

#include <utf8proc.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>

#include "table/ascii.h"
#include "table/schema.h"
#include "table/used_texts.h"

namespace limno::lake {
namespace {

constexpr std::uint32_t none = CodedKeys::none;

bool is_ascii(std::string_view text) {
  unsigned all = 0;
  for (const char c : text) all |= static_cast<unsigned char>(c);
  return all < 0x80;
}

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

// False, with nothing appended, unless it is digits with perhaps a sign and a point.
bool append_number(std::string& out, std::string_view text) {
  const bool negative = ascii::consume(text, "-");
  if (!negative) ascii::consume(text, "+");
  const auto point = static_cast<std::size_t>(std::ranges::find_if_not(text, ascii::is_digit) - text.begin());
  if (point < text.size() && text[point] != '.') return false;
  std::string_view whole = text.substr(0, point), fraction = text.substr(std::min(point + 1, text.size()));
  if ((whole.empty() && fraction.empty()) || !std::ranges::all_of(fraction, ascii::is_digit)) return false;
  while (whole.starts_with('0')) whole.remove_prefix(1);
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  if (negative && !(whole.empty() && fraction.empty())) out += '-';
  if (whole.empty()) out += '0';
  out += whole;
  if (!fraction.empty()) (out += '.') += fraction;
  return true;
}

void append_folded(std::string& out, std::string_view text) {
  while (!text.empty() && ascii::is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && ascii::is_space(text.back())) text.remove_suffix(1);
  if (append_number(out, text)) return;
  std::size_t size = out.size();
  out.resize(size + text.size());
  char* const bytes = out.data();
  bool after_space = false;
  for (const char c : text) {
    const bool space = ascii::is_space(c);
    bytes[size] = space ? ' ' : ascii::lower(c);
    size += space && after_space ? 0 : 1;
    after_space = space;
  }
  out.resize(size);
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

// Spells each distinct cell once. Cells are the same if and only if `identity_of` them is.
template <typename Identity, typename Spell>
CodedKeys code_cells(const Column& column, CodeSlots slots, const Identity& identity_of, const Spell& spell,
                     const Context& context) {
  Dictionary keys;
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

}  // namespace

void append_normal_key(std::string& out, std::string_view spelling) {
  if (is_ascii(spelling)) {
    append_folded(out, spelling);
  } else {
    append_folded(out, fold_name(with_plain_spaces(spelling)));
  }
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

CodedKeys normal_keys(const DictionaryPtr& literal, const Column& column, const Context& context) {
  Buffer<std::uint32_t> codes(literal->size());
  for (std::uint32_t code = 0; code < codes.size(); ++code) codes[code] = code;
  const bool canonical = !has_own_spellings(column);
  if (canonical && (column.type.kind == Kind::integer || column.type.kind == Kind::date)) {
    return {literal, std::move(codes)};
  }
  Dictionary normal;
  std::string key;
  bool changed = false;
  for (std::size_t code = 0; code < codes.size(); ++code) {
    if (code % morsel_rows == 0) context.check_cancelled();
    key.clear();
    append_normal_key(key, (*literal)[code]);
    changed = changed || key != (*literal)[code];
    normal.append(key);
  }
  if (!changed) return {literal, std::move(codes)};
  // Numbers that all have as many places stay distinct.
  if (canonical && is_exact_number(column) && column.places.empty()) {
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
