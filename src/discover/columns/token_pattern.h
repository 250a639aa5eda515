#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace limno::discovery::columns {

// A text as runs of digits, runs of letters and single other characters.
struct Tokens {
  std::vector<std::string_view> runs;
  std::string shape;  // 0 for a run of digits, a for one of letters, and the other characters as they are
  double count = 0;   // of the cells that have this text
};

Tokens tokenise(std::string_view text, double count);

struct Pattern {
  std::string regex;
  bool has_free_word = false;  // letters of any length, as names have, whose exceptions are seldom wrong
  bool has_anchor = false;     // a fixed width, a literal word, or digits beside something else
};

// The narrowest readable pattern for nearly all of these texts, which have one shape.
Pattern generalise(std::span<const Tokens* const> texts);

}  // namespace limno::discovery::columns
