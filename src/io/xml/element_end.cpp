#include "io/xml/element_end.h"

namespace limno {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

// Of the tag that `text` starts with: its closing bracket, or the next opening one if that comes first.
std::size_t end_of_tag(std::string_view text) {
  char quote = 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '<' || (c == '>' && quote == 0)) return at;
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    }
  }
  return nowhere;
}

}  // namespace

std::optional<std::size_t> end_of_first_element(std::string_view text) {
  std::string_view element;
  std::size_t depth = 0;
  for (std::size_t at = 0; (at = text.find('<', at)) != nowhere; ++at) {
    const std::string_view tag = text.substr(at);
    if (tag.starts_with("<!--") || tag.starts_with("<![CDATA[")) {
      at = text.find(tag[2] == '-' ? "-->" : "]]>", at);
      if (at == nowhere) break;
      continue;
    }
    if (tag.starts_with("<?")) continue;
    const bool closes = tag.starts_with("</");
    const std::string_view rest = tag.substr(closes ? 2 : 1);
    const std::string_view name = rest.substr(0, rest.find_first_of(" \t\r\n/<>"));
    if (depth == 0 && (closes || name.empty())) break;
    if (depth == 0) element = name;
    if (name != element) continue;
    const std::size_t end = end_of_tag(tag);
    if (end == nowhere) break;
    if (closes) {
      --depth;
    } else if (tag.substr(end - 1, 2) != "/>") {
      ++depth;
    }
    if (depth == 0) return at + end + (tag[end] == '>' ? 1 : 0);
  }
  return std::nullopt;
}

}  // namespace limno
