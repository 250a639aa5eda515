#include "io/field_lines.h"

#include <charconv>

#include "base/diagnostic.h"

namespace limno {

void append_field_line(std::string& out, std::initializer_list<std::string_view> fields) {
  for (const std::string_view field : fields) {
    for (const char c : field) {
      if (c == '\t' || c == '\n' || c == '\\') out += '\\';
      out += c == '\t' ? 't' : c == '\n' ? 'n' : c;
    }
    out += '\t';
  }
  out.back() = '\n';
}

std::string FieldLines::text() {
  std::string field;
  for (std::size_t at = 0; at < rest_.size(); ++at) {
    char c = rest_[at];
    if (c == '\t' || c == '\n') {
      rest_.remove_prefix(at + 1);
      return field;
    }
    if (c == '\\' && ++at < rest_.size()) c = rest_[at] == 't' ? '\t' : rest_[at] == 'n' ? '\n' : rest_[at];
    field += c;
  }
  refuse();
}

std::uint64_t FieldLines::number(std::uint64_t most) {
  const std::string digits = text();
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size() || value > most) refuse();
  return value;
}

void FieldLines::expect_heading(std::string_view format, std::uint64_t version) {
  if (text() != format || number() != version) refuse();
}

void FieldLines::refuse() const {
  throw Error({.code = "damaged-workspace",
               .message = what_ + " is damaged, or was written by a newer Limno",
               .hint = "use a newer Limno, or make the workspace again with `limno init`"});
}

}  // namespace limno
