#pragma once

#include <string>
#include <string_view>

// When one spelling is a slip for another.
namespace limno::blame {

std::u32string code_points(std::string_view text);

// Without what tidying would change: letter case, signs and leading zeros.
std::u32string essence_of(std::string_view spelling);

// One edit turns a shorter text, such as the code "AL", into any number of others.
constexpr std::size_t shortest_with_slips = 3;

// The most edits that leave a text of this length recognisable: two characters in five.
constexpr std::size_t most_slips(std::size_t length) { return length < 2 ? 0 : (2 * length + 2) / 5; }

// Whether they differ in letter case, by a few edits, or by a word at either end. Numbers that differ in their digits
// are usually just other numbers, so those must be long and one edit apart.
bool looks_alike(std::string_view a, std::string_view b);

// "12.5" of "12.5 kg" or "$12.5". Letters that touch the digits may stand for lost ones, and words before
// them make a message such as "#DIV/0!", so those stay.
std::string bare_number(const std::string& text);

// What a number loses by becoming `bare`, if that could bear on its meaning: "kg" of "12 kg", or "$" of "$12".
std::string dropped_unit(std::string_view text, std::string_view bare);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
// Bytes beyond ASCII count as letters.
constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || static_cast<unsigned char>(c) >= 0x80;
}

}  // namespace limno::blame
