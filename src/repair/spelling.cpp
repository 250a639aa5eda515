#include "repair/spelling.h"

#include <algorithm>

#include "base/text.h"
#include "match/text_measures.h"

namespace limno::blame {
namespace {

constexpr std::ptrdiff_t long_number = 5;
// Past this many, the cost of comparing long texts would grow with the square of their length.
constexpr std::size_t most_edits = 32;

std::string without_digits(std::string text) {
  std::erase_if(text, is_digit);
  return text;
}

bool adds_a_word(std::string_view shorter, std::string_view longer) {
  const auto is_break = [](char c) { return !is_letter(c) && !is_digit(c); };
  if (shorter.size() >= longer.size() || 2 * shorter.size() < longer.size()) return false;
  return (longer.starts_with(shorter) && is_break(longer[shorter.size()])) ||
         (longer.ends_with(shorter) && is_break(longer[longer.size() - shorter.size() - 1]));
}

}  // namespace

std::u32string code_points(std::string_view text) {
  std::u32string points;
  append_code_points(points, text);
  return points;
}

std::u32string essence_of(std::string_view spelling) {
  std::string text = ascii_lower(spelling);
  std::erase_if(text, [](char c) { return !is_letter(c) && !is_digit(c); });
  text.erase(0, text.find_first_not_of('0'));
  return code_points(text);
}

bool looks_alike(std::string_view a, std::string_view b) {
  const std::string left = ascii_lower(a), right = ascii_lower(b);
  if (left == right || adds_a_word(left, right) || adds_a_word(right, left)) return true;
  const std::u32string x = code_points(left), y = code_points(right);
  if (std::max(x.size(), y.size()) < shortest_with_slips) return false;
  std::size_t most = std::min(most_edits, most_slips(std::max(x.size(), y.size())));
  if (without_digits(left) == without_digits(right)) {
    most = std::max(std::ranges::count_if(left, is_digit), std::ranges::count_if(right, is_digit)) >= long_number;
  }
  return levenshtein(x, y, most) <= most;
}

std::string bare_number(const std::string& text) {
  std::size_t begin = text.find_first_of("0123456789");
  if (begin == std::string::npos) return text;
  const std::size_t end = text.find_last_of("0123456789") + 1;
  if (begin > 0 && text[begin - 1] == '.') --begin;
  if (begin > 0 && text[begin - 1] == '-') --begin;
  const auto is_latin = [](char c) { return is_letter(c) && static_cast<unsigned char>(c) < 0x80; };
  const bool touched =
      std::ranges::any_of(text.substr(0, begin), is_latin) || (end < text.size() && is_latin(text[end]));
  // A sign, a bound or the brackets of a negative amount are part of the meaning.
  const bool qualified = text.find_first_of("-<>(") < begin;
  return touched || qualified ? text : text.substr(begin, end - begin);
}

std::string dropped_unit(std::string_view text, std::string_view bare) {
  const std::size_t at = text.find(bare);
  if (at == std::string_view::npos || std::ranges::none_of(bare, is_digit) || std::ranges::any_of(bare, is_letter))
    return {};
  std::string unit = std::string(text).erase(at, bare.size());
  if (std::ranges::any_of(unit, is_digit)) return {};
  std::erase_if(unit, [](char c) { return !is_letter(c) && c != '%' && c != '$'; });
  return unit;
}

}  // namespace limno::blame
