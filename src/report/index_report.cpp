#include "report/index_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace limno {
namespace {

void write_omissions(TextWriter& out, std::span<const lake::Omission> omissions, bool partial) {
  constexpr std::size_t most_shown = 20, indent = 2;
  const auto count = static_cast<std::size_t>(std::ranges::count(omissions, partial, &lake::Omission::partial));
  if (count == 0) return;
  out.paragraph(partial ? fmt::format("Indexed {} in part:", counted(count, "table"))
                        : fmt::format("Skipped {}:", counted(count, "file")),
                Tone::doubtful);
  std::size_t shown = 0;
  for (const lake::Omission& omission : omissions) {
    if (omission.partial != partial || shown++ >= most_shown) continue;
    out.pad_to(indent).paragraph(fmt::format("{}: {}", omission.file, omission.reason), Tone::plain, indent);
  }
  if (count <= most_shown) return;
  out.pad_to(indent).paragraph(fmt::format("and {} more, which --format json lists", with_commas(count - most_shown)),
                               Tone::faint);
}

void write_omissions(JsonWriter& out, std::span<const lake::Omission> omissions, bool partial) {
  out.key(partial ? "partial" : "skipped").begin_array();
  for (const lake::Omission& omission : omissions) {
    if (omission.partial == partial)
      out.begin_object().field("file", omission.file).field("reason", omission.reason).end();
  }
  out.end();
}

}  // namespace

void IndexReport::write_text(TextWriter& out) const {
  if (!output) return;
  if (!out.quiet()) {
    std::string work = refreshed.read > 0 ? "read " + with_commas(refreshed.read) : "";
    if (refreshed.removed > 0) work += (work.empty() ? "forgot " : ", forgot ") + with_commas(refreshed.removed);
    out.paragraph(fmt::format("{} holds {} with {} ({}; {})", *output, counted(refreshed.tables, "table"),
                              counted(refreshed.columns, "column"), work.empty() ? "nothing new to read" : work,
                              seconds_text(seconds)));
  }
  write_omissions(out, refreshed.omissions, false);
  write_omissions(out, refreshed.omissions, true);
}

void IndexReport::write_fields(JsonWriter& out) const {
  const auto known = [&](std::uint64_t count) { return output ? std::optional(count) : std::nullopt; };
  out.field("output", output).field("tables", known(refreshed.tables)).field("columns", known(refreshed.columns));
  out.field("read", known(refreshed.read)).field("removed", known(refreshed.removed));
  out.field("bytes", known(refreshed.bytes));
  write_omissions(out, refreshed.omissions, false);
  write_omissions(out, refreshed.omissions, true);
  out.field("seconds", seconds);
}

}  // namespace limno
