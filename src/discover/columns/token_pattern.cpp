#include "discover/columns/token_pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "discover/columns/slips.h"
#include "match/text_measures.h"
#include "table/ascii.h"

namespace limno::discovery::columns {
namespace {

// A width or a letter case is the rule when so many cells have it.
constexpr double nearly_all = 0.98;
constexpr std::size_t most_words = 3, fewest_examples = 5;

using Counts = std::map<std::string_view, double>;

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

std::string escaped(std::string_view text) {
  std::string regex;
  for (const char c : text) {
    if (is_ascii(c) && (c < ' ' || c == '\x7f')) {
      regex += fmt::format("\\x{:02X}", static_cast<int>(c));
      continue;
    }
    if (std::string_view(R"(\.+*?()[]{}|^$)").find(c) != std::string_view::npos) regex += '\\';
    regex += c;
  }
  return regex;
}

template <typename Test>
double share_of(const Counts& runs, Test test) {
  double passing = 0, all = 0;
  for (const auto& [run, count] : runs) {
    all += count;
    passing += test(run) ? count : 0;
  }
  return passing / all;
}

// The width of nearly all runs, or 0. Short numbers outgrow their width, as 99 does, so they must all have it.
std::size_t usual_width(const Counts& runs) {
  const std::size_t width = count_code_points(std::ranges::max_element(runs, {}, &Counts::value_type::second)->first);
  const double share = share_of(runs, [&](std::string_view run) { return count_code_points(run) == width; });
  const bool padded = width > 1 && share_of(runs, [](std::string_view run) { return run[0] == '0'; }) > 0.02;
  const bool may_grow = ascii::is_digit(runs.begin()->first[0]) && width < 4 && !padded;
  return share >= (may_grow ? 1 : nearly_all) ? width : 0;
}

std::string repeated(std::string_view one, std::size_t width) {
  if (width == 0) return fmt::format("{}+", one);
  return width == 1 ? std::string(one) : fmt::format("{}{{{}}}", one, width);
}

// The few words that fill a place, if all else there is a slip for one of them; otherwise empty.
std::string literal_words(const Counts& runs) {
  std::vector<std::string_view> words;
  double all = 0;
  for (const auto& [run, count] : runs) all += count;
  for (const auto& [run, count] : runs) {
    if (count >= std::max(0.05 * all, 5.0)) words.push_back(run);
  }
  if (words.empty() || words.size() > most_words) return {};
  for (const auto& [run, count] : runs) {
    const Wording wording(run);
    const auto covers = [&](std::string_view word) { return word == run || wording.slip_from(Wording(word)); };
    if (std::ranges::none_of(words, covers)) return {};
  }
  std::string regex;
  for (const std::string_view word : words) regex += fmt::format("{}{}", regex.empty() ? "" : "|", word);
  return words.size() == 1 ? regex : '(' + regex + ')';
}

void append_letters(Pattern& pattern, const Counts& runs) {
  if (const std::string words = literal_words(runs); !words.empty()) {
    pattern.regex += words;
    pattern.has_anchor = true;
    return;
  }
  const auto share_all = [&](bool (*test)(char)) {
    return share_of(runs, [&](std::string_view run) { return std::ranges::all_of(run, test); });
  };
  std::string_view letter = "[A-Za-z]";
  if (share_all(ascii::is_upper) >= nearly_all) letter = "[A-Z]";
  if (share_all(ascii::is_lower) >= nearly_all) letter = "[a-z]";
  if (share_all(is_ascii) < 1) letter = R"([\pL\pM])";
  const std::size_t width = usual_width(runs);
  pattern.regex += repeated(letter, width);
  (width == 0 ? pattern.has_free_word : pattern.has_anchor) = true;
}

}  // namespace

Tokens tokenise(std::string_view text, double count) {
  Tokens tokens{.count = count};
  char previous = ' ';
  while (!text.empty()) {
    std::size_t size = 1;
    while (size < text.size() && is_continuation_byte(text[size])) ++size;
    const std::string_view point = text.substr(0, size);
    const bool is_letter = is_ascii(point[0]) ? ascii::is_letter(point[0]) : !words_of(point).empty();
    const char kind = ascii::is_digit(point[0]) ? '0' : (is_letter ? 'a' : ' ');
    if (kind != ' ' && kind == previous) {
      tokens.runs.back() = {tokens.runs.back().data(), tokens.runs.back().size() + size};
    } else {
      tokens.runs.push_back(point);
      tokens.shape += kind == ' ' ? point : std::string_view(&kind, 1);
    }
    previous = kind;
    text.remove_prefix(size);
  }
  return tokens;
}

Pattern generalise(std::span<const Tokens* const> texts) {
  Pattern pattern;
  const Tokens& first = *texts[0];
  if (texts.size() == 1) {
    for (const std::string_view run : first.runs) pattern.regex += escaped(run);
    return pattern;
  }
  std::size_t in_shape = 0;
  for (std::size_t place = 0; place < first.runs.size(); ++place) {
    const char kind = first.shape[in_shape];
    in_shape += kind == '0' || kind == 'a' ? 1 : first.runs[place].size();
    Counts runs;
    for (const Tokens* text : texts) runs[text->runs[place]] += text->count;
    if (kind == 'a') {
      append_letters(pattern, runs);
    } else if (kind == '0') {
      const std::size_t width = texts.size() < fewest_examples ? 0 : usual_width(runs);
      pattern.regex += repeated(R"(\d)", width);
      pattern.has_anchor = pattern.has_anchor || width > 0 || first.runs.size() > 1;
    } else {
      pattern.regex += escaped(first.runs[place]);
    }
  }
  return pattern;
}

}  // namespace limno::discovery::columns
