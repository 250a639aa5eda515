#include "io/rdf/lexing.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

#include "table/ascii.h"

namespace limno::rdf {
namespace {

// Each class includes those before it.
enum class NameClass : std::uint8_t { letter, underscore_or_digit, inner, none };

NameClass class_beyond_ascii(std::int32_t c) {
  constexpr std::array<std::pair<std::int32_t, std::int32_t>, 12> letters = {{{0xC0, 0xD6},
                                                                              {0xD8, 0xF6},
                                                                              {0xF8, 0x2FF},
                                                                              {0x370, 0x37D},
                                                                              {0x37F, 0x1FFF},
                                                                              {0x200C, 0x200D},
                                                                              {0x2070, 0x218F},
                                                                              {0x2C00, 0x2FEF},
                                                                              {0x3001, 0xD7FF},
                                                                              {0xF900, 0xFDCF},
                                                                              {0xFDF0, 0xFFFD},
                                                                              {0x10000, 0xEFFFF}}};
  if (std::ranges::any_of(letters, [c](auto range) { return c >= range.first && c <= range.second; })) {
    return NameClass::letter;
  }
  return c == 0xB7 || (c >= 0x300 && c <= 0x36F) || c == 0x203F || c == 0x2040 ? NameClass::inner : NameClass::none;
}

// The bytes of the character at `at` if it is of the class `widest`, or else 0.
inline std::size_t name_character(std::string_view text, std::size_t at, NameClass widest) {
  if (at >= text.size()) return 0;
  const char c = text[at];
  if (ascii::is_letter(c)) return 1;
  if (c == '_' || ascii::is_digit(c)) return widest >= NameClass::underscore_or_digit ? 1 : 0;
  if (static_cast<unsigned char>(c) < 0x80) return c == '-' && widest == NameClass::inner ? 1 : 0;
  utf8proc_int32_t code_point = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data() + at),
                                     static_cast<utf8proc_ssize_t>(text.size() - at), &code_point);
  return size > 0 && class_beyond_ascii(code_point) <= widest ? static_cast<std::size_t>(size) : 0;
}

// A name may hold dots, but not end with one. `character` gives the bytes of any other at a place.
template <typename Character>
std::size_t dotted_length(std::string_view text, std::size_t first, Character character) {
  std::size_t end = first;
  for (std::size_t at = first; at > 0;) {
    while (at < text.size() && text[at] == '.') ++at;
    const std::size_t size = character(at);
    if (size == 0) break;
    end = at += size;
  }
  return end;
}

std::size_t name_length(std::string_view text, NameClass first) {
  return dotted_length(text, name_character(text, 0, first),
                       [text](std::size_t at) { return name_character(text, at, NameClass::inner); });
}

bool read_hex(std::string_view text, std::size_t digits, std::uint32_t& value) {
  return text.size() >= digits &&
         std::from_chars(text.data(), text.data() + digits, value, 16).ptr == text.data() + digits;
}

std::size_t local_character(std::string_view text, std::size_t at, NameClass widest) {
  if (const std::size_t size = name_character(text, at, widest); size > 0 || at >= text.size()) return size;
  if (text[at] == ':') return 1;
  if (std::uint32_t byte = 0; text[at] == '%') return read_hex(text.substr(at + 1), 2, byte) ? 3 : 0;
  constexpr std::string_view escapable = "_~.-!$&'()*+,;=/?#@%";
  return text[at] == '\\' && at + 1 < text.size() && escapable.find(text[at + 1]) != std::string_view::npos ? 2 : 0;
}

template <typename Test>
std::size_t skip_while(std::string_view text, std::size_t at, Test test) {
  while (at < text.size() && test(text[at])) ++at;
  return at;
}

std::size_t skip_sign(std::string_view text, std::size_t at) {
  return at < text.size() && (text[at] == '+' || text[at] == '-') ? at + 1 : at;
}

}  // namespace

std::size_t prefix_length(std::string_view text) { return name_length(text, NameClass::letter); }

std::size_t blank_label_length(std::string_view text) { return name_length(text, NameClass::underscore_or_digit); }

std::size_t language_length(std::string_view text) {
  std::size_t end = skip_while(text, 0, ascii::is_letter);
  while (end > 0 && end < text.size() && text[end] == '-') {
    const std::size_t next =
        skip_while(text, end + 1, [](char c) { return ascii::is_letter(c) || ascii::is_digit(c); });
    if (next == end + 1) break;
    end = next;
  }
  return end;
}

std::size_t read_local_name(std::string_view text, std::string& out) {
  const std::size_t size =
      dotted_length(text, local_character(text, 0, NameClass::underscore_or_digit),
                    [text](std::size_t at) { return local_character(text, at, NameClass::inner); });
  std::string_view name = text.substr(0, size);
  for (std::size_t slash = name.find('\\'); slash != std::string_view::npos; slash = name.find('\\')) {
    out += name.substr(0, slash);
    name.remove_prefix(slash + 1);
  }
  out += name;
  return size;
}

NumberToken scan_number(std::string_view text) {
  const std::size_t start = skip_sign(text, 0);
  const std::size_t point = skip_while(text, start, ascii::is_digit);
  const std::size_t end = text.substr(point).starts_with('.') ? skip_while(text, point + 1, ascii::is_digit) : point;
  const bool has_fraction = end > point + 1;
  if (point == start && !has_fraction) return {};
  if (end < text.size() && ascii::lower(text[end]) == 'e') {
    const std::size_t exponent = skip_sign(text, end + 1);
    if (const std::size_t last = skip_while(text, exponent, ascii::is_digit); last > exponent) return {last, "double"};
  }
  return has_fraction ? NumberToken{end, "decimal"} : NumberToken{point, "integer"};
}

std::size_t read_escape(std::string_view text, std::string& out) {
  if (text.size() < 2 || text[0] != '\\') return 0;
  if (const std::size_t at = std::string_view("tbnrf\"'\\").find(text[1]); at != std::string_view::npos) {
    out += "\t\b\n\r\f\"'\\"[at];
    return 2;
  }
  const std::size_t digits = text[1] == 'u' ? 4 : 8;
  std::uint32_t value = 0;
  if (ascii::lower(text[1]) != 'u' || !read_hex(text.substr(2), digits, value)) return 0;
  const auto code_point = static_cast<utf8proc_int32_t>(value);
  if (!utf8proc_codepoint_valid(code_point)) return 0;
  std::array<utf8proc_uint8_t, 4> bytes{};
  out.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code_point, bytes.data()));
  return 2 + digits;
}

}  // namespace limno::rdf
