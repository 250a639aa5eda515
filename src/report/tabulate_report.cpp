#include "report/tabulate_report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>

#include "base/text.h"
#include "report/unicode.h"

namespace limno {
namespace {

using lake::TabulatedFile;

constexpr std::size_t tabulated_files_shown = 10;

struct RoleWords {
  std::string_view in_json, in_text;
};
// As TabulatedFile::Role.
constexpr std::array<RoleWords, 4> role_words = {
    {{"predicate", "predicate table"}, {"class", "class table"}, {"side", "side table"}, {"subtable", "sub-table"}}};

void write_largest_files(TextWriter& out, const std::vector<TabulatedFile>& files) {
  std::vector<const TabulatedFile*> shown;
  for (const TabulatedFile& file : files) {
    if (file.role != TabulatedFile::Role::subtable) shown.push_back(&file);
  }
  std::ranges::stable_sort(shown, std::greater(), [](const auto* file) { return file->rows * file->columns.size(); });
  shown.resize(std::min(shown.size(), tabulated_files_shown));
  std::size_t width = 0;
  for (const TabulatedFile* file : shown) width = std::max(width, display_width(file->name));
  for (const TabulatedFile* file : shown) {
    out.put(file->name, Tone::strong).pad_to(width + 2);
    out.paragraph(counted(file->rows, "row") + " of " + counted(file->columns.size(), "column"));
  }
  if (shown.size() < files.size())
    out.paragraph("and " + counted(files.size() - shown.size(), "more", "more"), Tone::faint);
  if (!shown.empty()) out.end_line();
}

// "3 class tables, 1 side table"
std::string counts_by_role(const std::vector<TabulatedFile>& files) {
  std::vector<std::string> counts;
  for (std::size_t role = 0; role < role_words.size(); ++role) {
    const auto count = std::ranges::count(files, static_cast<TabulatedFile::Role>(role), &TabulatedFile::role);
    if (count > 0) counts.push_back(counted(static_cast<std::size_t>(count), role_words[role].in_text));
  }
  return counts.empty() ? "no table" : fmt::format("{}", fmt::join(counts, ", "));
}

}  // namespace

void TabulateReport::write_text(TextWriter& out) const {
  if (!output || out.quiet()) return;
  write_largest_files(out, lake.files);
  out.paragraph(fmt::format("Wrote {} to {} · {} · {}", counts_by_role(lake.files), *output,
                            counted(lake.triples, "triple"), seconds_text(seconds)));
}

void TabulateReport::write_fields(JsonWriter& out) const {
  out.field("output", output).field("tables", lake.files.size());
  out.field("triples", lake.triples).field("left_out", lake.left_out).key("files").begin_array();
  for (const TabulatedFile& file : lake.files) {
    out.begin_object().field("file", file.name).field("kind", role_words[static_cast<std::size_t>(file.role)].in_json);
    out.field("class", file.of_class).field("rows", file.rows).key("columns").begin_array();
    for (const auto& [name, predicate] : file.columns) {
      out.begin_object().field("name", name).field("predicate", predicate).end();
    }
    out.end().end();
  }
  out.end().key("sources").begin_array();
  for (const SourceReport& source : sources) write_source(out, source);
  out.end().field("seconds", seconds);
}

}  // namespace limno
