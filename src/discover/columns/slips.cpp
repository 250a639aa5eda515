#include "discover/columns/slips.h"

#include <algorithm>

#include "match/text_measures.h"
#include "table/ascii.h"

namespace limno::discovery::columns {

Wording::Wording(std::string_view text) {
  append_code_points(points_, text);
  for (const std::string& word : words_of(text)) letters_and_digits_ += word;
  for (const char c : text) {
    if (!ascii::is_digit(c)) without_digits_ += c;
    if (ascii::is_digit(c) || std::string_view("+<>=#").find(c) != std::string_view::npos) signs_ += c;
  }
}

std::optional<std::size_t> Wording::slip_from(const Wording& other) const {
  const auto [shorter, longer] = std::minmax({points_.size(), other.points_.size()});
  if (letters_and_digits_ == other.letters_and_digits_) {
    // Punctuation is the meaning of A+ and A-, or of 1.5 and 15.
    const bool meant = signs_ != other.signs_ || letters_and_digits_.empty() ||
                       (shorter != longer && (letters_and_digits_.size() < 2 || letters_and_digits_ == signs_));
    return meant ? std::nullopt : std::optional<std::size_t>(0);
  }
  // Any two codes of one or two letters are close.
  if (longer < 3 || longer - shorter > 1 || without_digits_ == other.without_digits_) return std::nullopt;
  const std::size_t most = std::max<std::size_t>(1, longer / (longer < 9 ? 4 : 3));
  const std::size_t edits = levenshtein(points_, other.points_, std::max<std::size_t>(most, 2));
  if (edits <= most) return edits;
  // Two letters that changed places are one slip.
  return edits == 2 && std::ranges::is_permutation(points_, other.points_) ? std::optional<std::size_t>(1)
                                                                           : std::nullopt;
}

bool Wording::garbles_code(const Wording& other) const {
  const std::size_t size = other.points_.size();
  return size >= 2 && size <= 3 && signs_ == other.signs_ && levenshtein(points_, other.points_, 1) <= 1;
}

}  // namespace limno::discovery::columns
