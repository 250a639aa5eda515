#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "table/prefixes.h"

namespace limno::lake {

// Letters, digits, `_` and `-` only, never empty, and so short that four such names fit in that of a file.
std::string plain_name(std::string_view text);

// Gives out names that differ by more than letter case.
class DistinctNames {
 public:
  // False if the name has been given out already.
  bool claim(std::string_view name);
  // The name, or else the first of name-2, name-3… that is free.
  std::string take(const std::string& name);

 private:
  std::unordered_map<std::string, std::size_t> last_number_;  // by folded name
};

// A distinct plain name for each term: its last part, with its prefix in front if that part is another's too or is
// `reserved`, and with a number if that is not enough. The order of the terms does not matter.
std::vector<std::string> name_terms(std::span<const std::string_view> terms, const Prefixes& prefixes,
                                    std::string_view reserved);

}  // namespace limno::lake
