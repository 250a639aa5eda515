#include "discover/links/names.h"

#include <algorithm>
#include <array>
#include <span>

#include "table/ascii.h"

namespace limno::discovery::links {
namespace {

constexpr std::array<std::string_view, 9> identifier_words = {"id",  "key",    "code", "no", "nr",
                                                              "num", "number", "ref",  "fk"};

bool is_identifier_word(std::string_view word) { return std::ranges::count(identifier_words, word) > 0; }

// Without the letter or two by which some schemas mark each column's table.
std::span<const std::string> without_mark(const Words& name) {
  const bool marked = name.size() > 1 && name[0].size() <= 2 && !is_identifier_word(name[0]) && name[1].size() > 2;
  return std::span(name).subspan(marked ? 1 : 0);
}

// As a plural or a short form is: orders and order, cities and city, customer and cust.
bool has_same_stem(std::string_view a, std::string_view b) {
  const auto shared = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  return shared >= 3 &&
         (shared == std::min(a.size(), b.size()) || (a.substr(shared) == "y" && b.substr(shared) == "ies"));
}

}  // namespace

Words split_name(std::string_view name) {
  Words words(1);
  const auto next_word = [&] {
    if (!words.back().empty()) words.emplace_back();
  };
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    if (!ascii::is_letter(c) && !ascii::is_digit(c) && static_cast<unsigned char>(c) < 0x80) {
      next_word();
      continue;
    }
    if (at > 0 && ascii::is_upper(c) && !ascii::is_upper(name[at - 1])) next_word();
    if (at > 1 && name.substr(at - 2, 2) == "ID" && words.back() == "id") next_word();
    words.back() += ascii::lower(c);
  }
  if (words.back().empty()) words.pop_back();
  for (const std::string_view ending : {"key", "code", "id"}) {
    if (words.empty() || words.back().size() < ending.size() + 4 || !words.back().ends_with(ending)) continue;
    words.back().resize(words.back().size() - ending.size());
    words.emplace_back(ending);
    break;
  }
  return words;
}

Likeness likeness(const Words& child, const Words& parent_table, const Words& parent) {
  const auto from = without_mark(child), to = without_mark(parent);
  if (from.empty() || to.empty()) return Likeness::none;
  const bool same = std::ranges::equal(from, to);
  const bool holds_key = !std::ranges::search(from, to).empty();
  const bool bare_key = to.size() == 1 && is_identifier_word(to[0]);
  const auto is_table = [&](const std::string& word) { return has_same_stem(word, parent_table.back()); };
  if (!parent_table.empty() && std::ranges::any_of(from, is_table) && (holds_key || (bare_key && from.size() == 1))) {
    return Likeness::names_table;
  }
  // Every table may have an id of its own.
  if (bare_key) return Likeness::none;
  if (same) return Likeness::same;
  return holds_key || (!std::ranges::search(to, from).empty() && !is_identifier_word(from[0])) ? Likeness::partial
                                                                                               : Likeness::none;
}

bool is_identifier(const Words& name) { return !name.empty() && is_identifier_word(name.back()); }

bool share_a_word(const Words& a, const Words& b) {
  const auto left = without_mark(a), right = without_mark(b);
  return std::ranges::any_of(
      left, [&](const std::string& word) { return !is_identifier_word(word) && std::ranges::count(right, word) > 0; });
}

}  // namespace limno::discovery::links
