#include "report/text_table.h"

#include <algorithm>

#include "base/text.h"
#include "report/unicode.h"

namespace limno {

void write_text_table(TextWriter& out, const std::vector<std::string>& heads, std::vector<TextRow> rows,
                      std::size_t first_figure, std::size_t end_of_figures) {
  constexpr std::size_t between = 2, widest = 64;
  const auto width_of = [](const TextCell& cell) { return display_width(printable(cell.text)); };
  if (!heads.empty()) {
    TextRow& top = *rows.emplace(rows.begin());
    for (const std::string& name : heads) top.push_back({name, Tone::faint});
  }
  std::vector<std::size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], std::min(width_of(row[i]), widest));
  }
  for (const TextRow& row : rows) {
    std::size_t start = between;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool is_figure = i >= first_figure && i < end_of_figures;
      const std::size_t slack = is_figure ? widths[i] - std::min(widths[i], width_of(row[i])) : 0;
      out.put("  ").pad_to(start + slack).put(row[i].text, row[i].tone);
      start += widths[i] + between;
    }
    out.end_line();
  }
}

}  // namespace limno
