#include "report/text_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "report/unicode.h"

namespace limno {
namespace {

constexpr std::size_t width_off_a_terminal = 110;
constexpr std::size_t widest_table = 140;
constexpr std::size_t narrowest_paragraph = 20;

std::string_view escape_code(Tone tone) {
  static constexpr std::array<std::string_view, 6> codes{"",           "\x1b[1m",    "\x1b[2m",
                                                         "\x1b[1;32m", "\x1b[1;33m", "\x1b[1;31m"};
  return codes.at(static_cast<std::size_t>(tone));
}

}  // namespace

std::size_t TextWriter::width() const { return width_ == 0 ? width_off_a_terminal : std::min(width_, widest_table); }

TextWriter& TextWriter::put(std::string_view text, Tone tone) {
  const bool is_plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  const std::string escaped = is_plain ? std::string() : printable(text);
  const std::string_view safe = is_plain ? text : escaped;
  column_ += is_plain ? safe.size() : display_width(safe);
  if (colour_ && tone != Tone::plain) {
    out_.append(escape_code(tone)).append(safe).append("\x1b[0m");
  } else {
    out_ += safe;
  }
  return *this;
}

TextWriter& TextWriter::pad_to(std::size_t column) {
  if (column > column_) put(std::string(column - column_, ' '));
  return *this;
}

void TextWriter::end_line() {
  while (out_.ends_with(' ')) out_.pop_back();
  out_ += '\n';
  column_ = 0;
}

void TextWriter::paragraph(std::string_view text, Tone tone, std::size_t hanging) {
  if (width_ == 0) {
    put(text, tone).end_line();
    return;
  }
  const std::size_t indent = column_ + hanging;
  const auto wrapped = wrap(text, width_ - std::min(width_, column_), width_ - std::min(width_, indent));
  for (std::size_t i = 0; i < wrapped.size(); ++i) pad_to(i == 0 ? 0 : indent).put(wrapped[i], tone).end_line();
}

void TextWriter::script(std::string_view text) {
  if (width_ == 0) {
    out_.append(text).append("\n");
    return;
  }
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    put(text.substr(0, end)).end_line();
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

void TextWriter::diagnostic(const Diagnostic& diagnostic) { out_ += render(diagnostic, colour_); }

std::vector<std::string> wrap(std::string_view text, std::size_t first_width, std::size_t other_widths) {
  const std::string safe = printable(text);
  std::string_view rest = safe;
  std::vector<std::string> lines;
  do {
    const std::size_t width = std::max(lines.empty() ? first_width : other_widths, narrowest_paragraph);
    std::size_t end = fitting_start(rest, width).size();
    if (end < rest.size()) {
      // A word that is longer than the line, such as a path, stays whole so that it can be copied.
      const std::size_t space = rest.rfind(' ', end);
      end = space != std::string_view::npos && space > 0 ? space : std::min(rest.find(' ', end), rest.size());
    }
    lines.emplace_back(rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  } while (!rest.empty());
  return lines;
}

std::string seconds_text(double seconds) { return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 1); }

}  // namespace limno
