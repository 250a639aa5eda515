#include "table/term.h"

#include <fmt/format.h>

#include <charconv>

namespace limno {
namespace {

constexpr std::string_view escaped_characters = "\"\\\n\r\t\b\f";
constexpr std::string_view escape_letters = "\"\\nrtbf";

bool needs_escape(char c) { return static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\' || c == '\x7f'; }

bool is_xsd_string(std::string_view datatype) {
  return datatype.starts_with(xsd_namespace) && datatype.substr(xsd_namespace.size()) == "string";
}

}  // namespace

std::string_view Term::text(std::string& scratch) const {
  if (kind != TermKind::literal || body.find('\\') == std::string_view::npos) return body;
  scratch.clear();
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (body[i] != '\\') {
      scratch += body[i];
    } else if (body[++i] == 'u') {
      unsigned code = 0;
      std::from_chars(&body[i + 1], &body[i + 1] + 4, code, 16);
      scratch += static_cast<char>(code);
      i += 4;
    } else {
      scratch += escaped_characters[escape_letters.find(body[i])];
    }
  }
  return scratch;
}

std::string Term::text() const {
  std::string scratch;
  return std::string(text(scratch));
}

Term split_term(std::string_view spelling) {
  if (spelling.empty()) return {};  // what a dictionary may hold for null cells
  if (spelling.front() == '<') return {TermKind::iri, spelling.substr(1, spelling.size() - 2)};
  if (spelling.front() == '_') return {TermKind::blank, spelling.substr(2)};
  const std::size_t close = spelling.rfind('"');
  Term term{TermKind::literal, spelling.substr(1, close - 1)};
  const std::string_view rest = spelling.substr(close + 1);
  if (rest.starts_with('@')) term.language = rest.substr(1);
  if (rest.starts_with('^')) term.datatype = rest.substr(3, rest.size() - 4);
  return term;
}

void append_iri(std::string& out, std::string_view iri) {
  out += '<';
  out += iri;
  out += '>';
}

void append_literal(std::string& out, std::string_view text, std::string_view datatype, std::string_view language) {
  out += '"';
  for (const char c : text) {
    if (!needs_escape(c)) {
      out += c;
    } else if (const std::size_t at = escaped_characters.find(c); at != std::string_view::npos) {
      out += '\\';
      out += escape_letters[at];
    } else {
      out += fmt::format("\\u{:04X}", static_cast<unsigned>(c));
    }
  }
  out += '"';
  if (!language.empty()) {
    out += '@';
    for (const char c : language) out += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  } else if (!datatype.empty() && !is_xsd_string(datatype)) {
    out += "^^";
    append_iri(out, datatype);
  }
}

std::string iri_term(std::string_view iri) {
  std::string out;
  append_iri(out, iri);
  return out;
}

std::string literal_term(std::string_view text, std::string_view datatype, std::string_view language) {
  std::string out;
  append_literal(out, text, datatype, language);
  return out;
}

std::string xsd_term(std::string_view text, std::string_view type) {
  return literal_term(text, std::string(xsd_namespace).append(type));
}

}  // namespace limno
