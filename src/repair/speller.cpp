#include "repair/speller.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "match/text_measures.h"
#include "repair/findings.h"
#include "repair/spelling.h"

namespace limno::blame {
namespace {

constexpr double chance_of_an_edit = 0.02;
// A stray sign or the wrong case is commoner than a wrong letter.
constexpr double tidying_edits = 0.5;
constexpr std::size_t comparison_budget = 20'000'000, longest_text = 400, most_common_words = 200;
constexpr std::uint32_t common_word_rows = 5;

bool is_sign(char c) { return !is_letter(c) && !is_digit(c); }

// Calls use(begin, length) for each run of letters.
template <typename Use>
void for_words(std::string_view text, Use use) {
  for (auto begin = std::ranges::find_if(text, is_letter); begin != text.end();) {
    const auto end = std::find_if_not(begin, text.end(), is_letter);
    use(begin - text.begin(), end - begin);
    begin = std::find_if(end, text.end(), is_letter);
  }
}

}  // namespace

Speller::Speller(std::vector<Allowed> allowed, std::size_t questions, bool numbers) : numbers_(numbers) {
  std::ranges::sort(
      allowed, [](const Allowed& a, const Allowed& b) { return std::tie(b.rows, a.text) < std::tie(a.rows, b.text); });
  const std::size_t most = std::max<std::size_t>(16, comparison_budget / (questions + 1));
  // Among equally common values, a search of only some could take a near one for the nearest.
  const std::uint32_t fewest_rows = allowed.size() > most ? allowed[most].rows + 1 : 0;
  for (const Allowed& value : allowed) {
    if (!rows_.emplace(value.text, value.rows).second || value.rows < fewest_rows) continue;
    if (value.text.size() > longest_text) continue;
    searched_.emplace_back(code_points(ascii_lower(value.text)), value.text);
    for_words(value.text,
              [&](std::size_t begin, std::size_t size) { words_[value.text.substr(begin, size)] += value.rows; });
  }
  std::vector<std::pair<std::uint32_t, std::string>> common;
  for (const auto& [word, rows] : words_) {
    if (rows >= common_word_rows) common.emplace_back(rows, word);
  }
  std::ranges::sort(common, std::greater());
  common.resize(std::min(common.size(), most_common_words));
  for (const auto& entry : common) common_words_.emplace_back(code_points(entry.second), entry.second);
}

std::vector<std::string> Speller::tidied(const std::string& text) const {
  std::string upper = text;
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  std::vector<std::string> texts{ascii_lower(text), upper, bare_number(text)};
  const auto is_stray = [&](char c) {
    return is_sign(c) && !(numbers_ && std::string_view(".,-<>()/:").find(c) != std::string_view::npos);
  };
  const auto add_without = [&](const auto& drop) { std::erase_if(texts.emplace_back(text), drop); };
  add_without(is_stray);
  for (const char sign : std::set(text.begin(), text.end())) {
    if (is_stray(sign)) add_without([sign](char c) { return c == sign; });
  }
  // Zeros that a spreadsheet added or took away.
  std::string digits = text.substr(std::min(text.find_first_not_of('0'), text.size()));
  for (int zeros = 0; zeros < 8 && std::ranges::all_of(text, is_digit); ++zeros, digits.insert(0, 1, '0')) {
    if (rows_.contains(digits)) texts.push_back(digits);
  }
  return texts;
}

std::string Speller::with_known_words(const std::string& text) const {
  std::string corrected;
  std::size_t done = 0;
  for_words(text, [&](std::size_t begin, std::size_t size) {
    const std::string word = text.substr(begin, size);
    if (words_.contains(word)) return;
    const std::u32string points = code_points(word);
    std::size_t nearest = most_slips(points.size()) + 1;
    const std::string* best = nullptr;
    for (const auto& [other, spelling] : common_words_) {
      const std::size_t edits = levenshtein(points, other, nearest);
      if (edits <= nearest) best = edits < nearest ? &spelling : nullptr;
      nearest = std::min(nearest, edits);
    }
    if (best == nullptr) return;
    corrected += text.substr(done, begin - done) + *best;
    done = begin + size;
  });
  return corrected + text.substr(done);
}

std::vector<Guess> Speller::guesses(const std::string& text) const {
  std::vector<Guess> guesses;
  if (text.size() > longest_text) return guesses;
  const auto add = [&](const std::string& guess, double edits) {
    if (guess.empty() || guess == text || std::ranges::count(guesses, guess, &Guess::text) > 0) return;
    const auto known = rows_.find(guess);
    guesses.push_back({guess, edits, known != rows_.end(), known != rows_.end() ? known->second : 0.0});
  };
  for (const std::string& tidy : tidied(text)) add(tidy, tidying_edits);
  if (code_points(text).size() < shortest_with_slips) return guesses;
  // A unit after one of the column's numbers is no mistyped digit: "0.04%" is not 0.045.
  const std::string bare = bare_number(text);
  if (rows_.contains(bare) && !dropped_unit(text, bare).empty()) return guesses;
  // The words around it vouch for a corrected word, so it is worth more than as many edits anywhere.
  add(with_known_words(text), tidying_edits);

  const std::u32string points = code_points(ascii_lower(text));
  // One digit in a short number makes another number, not a slip.
  const bool is_number = std::ranges::none_of(text, is_letter);
  std::size_t most = is_number ? (points.size() >= 5 ? 1 : 0) : most_slips(points.size());
  std::vector<std::pair<std::size_t, const std::string*>> near;
  for (const auto& [other, spelling] : searched_) {
    const std::size_t edits = levenshtein(points, other, most);
    if (edits > most) continue;
    near.emplace_back(edits, &spelling);
    most = std::min(most, edits + 1);
  }
  for (const auto& [edits, spelling] : near) {
    if (edits <= most) add(*spelling, std::max<double>(tidying_edits, edits));
  }
  return guesses;
}

const Guess* best_guess(const std::vector<Guess>& guesses, double novelty) {
  if (guesses.empty()) return nullptr;
  const auto weight = [](const Guess& guess) { return (guess.rows + 1) * std::pow(chance_of_an_edit, guess.edits); };
  const Guess& best = *std::ranges::max_element(guesses, {}, weight);
  // In a column of unique values, a neighbour is no evidence.
  double sum = best.edits > tidying_edits ? 4 * novelty * std::pow(chance_of_an_edit, best.edits) : 0;
  for (const Guess& guess : guesses) sum += weight(guess);
  return weight(best) >= betting_score * sum ? &best : nullptr;
}

}  // namespace limno::blame
