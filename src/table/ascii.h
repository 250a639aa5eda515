#pragma once

#include <algorithm>
#include <string_view>

// Tests of single bytes that, unlike those of <cctype>, do not depend on the locale.
namespace limno::ascii {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr char lower(char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; }
constexpr bool is_letter(char c) { return lower(c) >= 'a' && lower(c) <= 'z'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

constexpr bool equals_lower(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, {}, lower);
}

// Removes `prefix`, which is not empty, from `text` if it starts so.
constexpr bool consume(std::string_view& text, std::string_view prefix) {
  // Most tries fail at the first byte, and most prefixes have no other.
  if (text.empty() || text[0] != prefix[0] || (prefix.size() > 1 && !text.starts_with(prefix))) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace limno::ascii
