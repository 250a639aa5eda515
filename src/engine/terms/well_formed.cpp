#include <re2/re2.h>

#include <map>

#include "engine/terms/functions.h"
#include "table/term.h"

namespace limno::terms {
namespace {

// The texts of the datatypes whose values expressions do not know, by local name.
std::map<std::string_view, RE2> compile_grammars() {
  const std::string months = R"((\d+Y(\d+M)?|\d+M))";
  const std::string seconds = R"((\d+(\.\d*)?|\.\d+)S)";
  const std::string time = R"(T(\d+H(\d+M)?()" + seconds + R"()?|\d+M()" + seconds + ")?|" + seconds + ")";
  const std::string days = R"((\d+D()" + time + ")?|" + time + ")";
  const std::string name_start = R"(A-Z_a-z\x{C0}-\x{D6}\x{D8}-\x{F6}\x{F8}-\x{2FF}\x{370}-\x{37D}\x{37F}-\x{1FFF})"
                                 R"(\x{200C}\x{200D}\x{2070}-\x{218F}\x{2C00}-\x{2FEF}\x{3001}-\x{D7FF})"
                                 R"(\x{F900}-\x{FDCF}\x{FDF0}-\x{FFFD}\x{10000}-\x{EFFFF})";
  const std::string name_rest = name_start + R"(\-.0-9\x{B7}\x{300}-\x{36F}\x{203F}\x{2040})";
  const std::string digit = "([A-Za-z0-9+/] ?)";

  std::map<std::string_view, RE2> grammars;
  const auto add = [&](std::string_view type, const std::string& pattern) { grammars.try_emplace(type, pattern); };
  add("duration", "-?P(" + months + days + "?|" + days + ")");
  add("yearMonthDuration", "-?P" + months);
  add("dayTimeDuration", "-?P" + days);
  add("hexBinary", "([0-9A-Fa-f]{2})*");
  add("base64Binary", "(" + digit + "{4})*(" + digit + "{2}[AEIMQUYcgkosw048] ?=|" + digit + "[AQgw] ?= ?=)?");
  add("language", "[A-Za-z]{1,8}(-[A-Za-z0-9]{1,8})*");
  add("normalizedString", R"([^\t\n\r]*)");
  add("token", R"(([^\t\n\r ]+( [^\t\n\r ]+)*)?)");
  add("Name", "[:" + name_start + "][:" + name_rest + "]*");
  add("NCName", "[" + name_start + "][" + name_rest + "]*");
  add("NMTOKEN", "[:" + name_rest + "]+");
  return grammars;
}

}  // namespace

bool is_well_formed(const TermValue& value) {
  if (value.sort != Sort::unknown) return value.sort != Sort::ill_formed;
  if (!value.tag.starts_with(xsd_namespace)) return true;
  static const auto grammars = compile_grammars();
  const auto grammar = grammars.find(value.tag.substr(xsd_namespace.size()));
  return grammar == grammars.end() || RE2::FullMatch(value.text, grammar->second);
}

bool is_language_tag(std::string_view text) {
  static const RE2 tag("[A-Za-z]+(-[A-Za-z0-9]+)*");
  return RE2::FullMatch(text, tag);
}

}  // namespace limno::terms
