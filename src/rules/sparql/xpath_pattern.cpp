#include "rules/sparql/xpath_pattern.h"

#include <re2/re2.h>

#include "base/text.h"

namespace limno::sparql {
namespace {

// What stands between the brackets of the class that an escape names. RE2's own \d and \w know only ASCII.
std::string_view members_of(char escape) {
  switch (escape) {
    case 'd':
    case 'D':
      return R"(\p{Nd})";
    case 'w':
    case 'W':
      return R"(\p{L}\p{M}\p{N}_)";
    case 'i':
    case 'I':
      return R"(\p{L}_:)";
    case 'c':
    case 'C':
      return R"(\p{L}\p{M}\p{Nd}_:.\-)";
    default:
      return {};
  }
}

void append_escape(Re2Pattern& out, char escape, bool in_class) {
  const std::string_view members = members_of(escape);
  const bool negated = escape < 'a';
  if (members.empty()) {
    out.text.append(1, '\\').append(1, escape);
  } else if (!in_class) {
    out.text.append(negated ? "[^" : "[").append(members).append("]");
  } else if (!negated) {
    out.text += members;
  } else if (escape == 'D') {
    out.text += R"(\P{Nd})";
  } else if (escape == 'W') {
    out.text += R"(\p{Z}\p{C}\p{S}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po})";
  } else {
    out.problem = "\\I and \\C are not supported inside brackets";
  }
}

}  // namespace

Re2Pattern translate_pattern(std::string_view pattern, std::string_view flags) {
  constexpr std::size_t none = std::string_view::npos;
  if (flags.find_first_not_of("smixq") != none) {
    return {.problem = "the flags '" + printable(flags) + "' are not all among s, m, i, x and q"};
  }
  Re2Pattern out;
  for (const char flag : {'s', 'm', 'i'}) {
    if (flags.find(flag) != none) out.text.append("(?").append(1, flag).append(")");
  }
  if (flags.find('q') != none) return {.text = out.text + RE2::QuoteMeta(pattern)};
  const bool spaced = flags.find('x') != none;
  bool in_class = false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    if (c == '\\' && at + 1 < pattern.size()) {
      append_escape(out, pattern[++at], in_class);
    } else if (in_class && pattern.substr(at).starts_with("-[")) {
      return {.problem = "subtracting one class from another is not supported"};
    } else if (in_class || !spaced || std::string_view(" \t\n\r").find(c) == none) {
      in_class = c == '[' || (in_class && c != ']');
      out.text += c;
    }
  }
  return out;
}

}  // namespace limno::sparql
