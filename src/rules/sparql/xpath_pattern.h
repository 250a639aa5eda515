#pragma once

#include <string>
#include <string_view>

namespace limno::sparql {

struct Re2Pattern {
  std::string text;
  std::string problem;  // why there is no translation, if there is none
};

// The pattern and flags of REGEX or REPLACE as RE2 writes them. RE2 may still find the result wrong.
Re2Pattern translate_pattern(std::string_view pattern, std::string_view flags);

}  // namespace limno::sparql
