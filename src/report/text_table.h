#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "report/text_writer.h"

namespace limno {

struct TextCell {
  std::string text;
  Tone tone = Tone::plain;
};
using TextRow = std::vector<TextCell>;

// Indented, in aligned columns. Those from `first_figure` up to `end_of_figures` are set to the right.
// A very long cell is shown whole, and pushes aside the rest of its own line only.
void write_text_table(TextWriter& out, const std::vector<std::string>& heads, std::vector<TextRow> rows,
                      std::size_t first_figure, std::size_t end_of_figures);

}  // namespace limno
