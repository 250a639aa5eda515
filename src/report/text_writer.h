#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"

namespace limno {

enum class Tone : std::uint8_t { plain, strong, faint, good, doubtful, bad };

// In columns: between those of a table, before a line that stands under another, and the least that a text is cut to.
constexpr std::size_t column_gap = 2, text_indent = 2, least_text_room = 24;

// Text for a terminal. All that goes in is made printable, so users' text cannot steer the terminal or forge a line.
class TextWriter {
 public:
  // A `width` of 0 leaves long lines whole.
  explicit TextWriter(bool colour = false, std::size_t width = 0, bool quiet = false)
      : colour_(colour), quiet_(quiet), width_(width) {}

  // The reader wants only what needs attention.
  bool quiet() const { return quiet_; }
  // The columns to lay a table out in.
  std::size_t width() const;

  TextWriter& put(std::string_view text, Tone tone = Tone::plain);
  // Spaces up to that column, counted from 0, if the line has not reached it.
  TextWriter& pad_to(std::size_t column);
  void end_line();

  // The rest of a line. What does not fit goes on below, `hanging` columns right of where it began.
  void paragraph(std::string_view text, Tone tone = Tone::plain, std::size_t hanging = 0);
  // Lines for another program to run. They stay exact, unless they go to a terminal.
  void script(std::string_view text);
  void diagnostic(const Diagnostic& diagnostic);

  std::string finish() && { return std::move(out_); }

 private:
  bool colour_, quiet_;
  std::size_t width_;
  std::size_t column_ = 0;
  std::string out_;
};

// Printable lines, broken at spaces where there are any. The first has at most `first_width` columns.
std::vector<std::string> wrap(std::string_view text, std::size_t first_width, std::size_t other_widths);

// "0.09 s", "12.3 s"
std::string seconds_text(double seconds);

}  // namespace limno
