#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

// Guesses what a spelling was meant to be.
namespace limno::blame {

struct Guess {
  std::string text;
  double edits = 1;
  bool known = false;  // it is one of the allowed values; any other must still be tested against the rules
  double rows = 0;     // that hold it
};

class Speller {
 public:
  struct Allowed {
    std::string text;
    std::uint32_t rows = 0;
  };
  // `questions` is about how many spellings may be asked about, which limits how many values each is compared with.
  // With `numbers`, a point or comma among digits is never taken for a stray character.
  Speller(std::vector<Allowed> allowed, std::size_t questions, bool numbers);

  // Allowed values nearby, and the text without its stray characters, in another case, or with its words corrected.
  std::vector<Guess> guesses(const std::string& text) const;

 private:
  std::vector<std::string> tidied(const std::string& text) const;
  std::string with_known_words(const std::string& text) const;

  bool numbers_;
  std::unordered_map<std::string, std::uint32_t> rows_, words_;
  std::vector<std::pair<std::u32string, std::string>> searched_, common_words_;
};

// The guess that is clearly the best, if any. `novelty` is the chance that the truth is not among the allowed values.
const Guess* best_guess(const std::vector<Guess>& guesses, double novelty);

}  // namespace limno::blame
