#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace limno::discovery::columns {

// A text, ready to be compared with many others.
class Wording {
 public:
  explicit Wording(std::string_view text);

  // The edits by which one text could be a slip for the other: 0 where only case, spaces or punctuation differ.
  // Nothing where they are too far apart, or differ as two right values often do, by a number or a syllable.
  std::optional<std::size_t> slip_from(const Wording& other) const;
  // Whether `other` is a code of two or three characters and this is one edit from it, which alone proves little.
  bool garbles_code(const Wording& other) const;

 private:
  std::u32string points_;
  std::string letters_and_digits_, without_digits_, signs_;
};

}  // namespace limno::discovery::columns
