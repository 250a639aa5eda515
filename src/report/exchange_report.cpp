#include "report/exchange_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/json_objects.h"

namespace limno {
namespace {

constexpr std::size_t conflict_indent = 7, most_conflicts = 5;

void tell_of_conflicts(TextWriter& out, const ExchangeReport& report) {
  out.put(status_badge(Status::fail), Tone::bad).pad_to(conflict_indent);
  out.paragraph(counted(report.conflict_count, "source conflict") + ": no warehouse can satisfy the maps");
  const std::size_t shown = std::min(report.conflicts.size(), most_conflicts);
  for (const ShownConflict& conflict : std::span(report.conflicts).first(shown)) {
    for (const std::string& line : conflict_passage(conflict))
      out.pad_to(conflict_indent).paragraph(line, Tone::plain, 4);
  }
  if (report.conflict_count > shown) {
    out.pad_to(conflict_indent).paragraph(fmt::format("and {} more", with_commas(report.conflict_count - shown)));
  }
  if (!out.quiet()) out.end_line();
}

}  // namespace

void ExchangeReport::write_text(TextWriter& out) const {
  if (targets.empty()) return;
  if (failed()) tell_of_conflicts(out, *this);
  if (out.quiet()) return;
  std::uint64_t facts = 0;
  for (const Target& target : targets) {
    out.paragraph(fmt::format("Wrote {} ({})", target.path, counted(target.rows, "row")));
    facts += target.rows;
  }
  out.paragraph(fmt::format("{} in {} · {}{} · {}", counted(facts, "fact"),
                            minimal ? "the core" : "a universal solution", counted(unknowns, "unknown"),
                            unknowns_replaced && unknowns > 0 ? " replaced" : "", seconds_text(seconds)),
                Tone::strong);
}

void ExchangeReport::write_fields(JsonWriter& out) const {
  write_objects(out, "targets", targets, [&](const Target& target) {
    out.field("name", target.name).field("rows", target.rows).field("path", target.path);
  });
  out.field("nulls", unknowns).field("minimal", minimal);
  write_conflicts(out, conflict_count, conflicts, sources);
  out.key("sources").begin_array();
  for (const SourceReport& source : sources) write_source(out, source);
  out.end().field("seconds", std::round(seconds * 1e6) / 1e6);
}

}  // namespace limno
