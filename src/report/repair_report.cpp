#include "report/repair_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/json_objects.h"
#include "report/unicode.h"
#include "report/wording.h"

namespace limno {
namespace {

using RepairedRule = RepairReport::Rule;

constexpr std::size_t change_indent = 7, most_skipped = 5;

Count total(const std::vector<RepairedRule>& rules, Count RepairedRule::* violations) {
  Count sum = 0;
  for (const RepairedRule& rule : rules) sum += std::min(rule.*violations, ~sum);
  return sum;
}

std::string progress_text(Count before, Count after) {
  return fmt::format("{} → {}", counted(before, "violation"), with_commas(after));
}

void write_rule(TextWriter& out, const RepairedRule& rule, std::size_t name_width) {
  if (rule.after == 0 && (rule.before == 0 || out.quiet())) return;
  if (rule.after == 0) {
    out.put("FIXED", Tone::good);
  } else if (rule.after > rule.before) {
    out.put("WORSE", Tone::bad);
  } else {
    out.put(rule.after < rule.before ? "FEWER" : "LEFT", Tone::doubtful);
  }
  out.pad_to(change_indent).put(rule.name, Tone::strong).pad_to(change_indent + name_width + 2);
  out.paragraph(progress_text(rule.before, rule.after));
}

}  // namespace

void RepairReport::write_text(TextWriter& out) const {
  if (changes_file.empty()) return;
  std::size_t name_width = 0;
  for (const RepairedRule& rule : rules) {
    if (rule.before > 0 || rule.after > 0) name_width = std::max(name_width, display_width(rule.name));
  }
  for (const RepairedRule& rule : rules) write_rule(out, rule, name_width);
  for (const Skipped& one : std::span(skipped).first(std::min(skipped.size(), most_skipped))) {
    out.put("KEPT", Tone::doubtful).pad_to(change_indent);
    out.paragraph(fmt::format("{} {}: {}", place_text(one.place), one.column, one.cause));
  }
  if (skipped.size() > most_skipped) {
    out.pad_to(change_indent).paragraph(fmt::format("and {} more", with_commas(skipped.size() - most_skipped)));
  }
  if (out.quiet()) return;

  if (name_width > 0 || !skipped.empty()) out.end_line();
  out.paragraph(fmt::format("{} · {} · {}", counted(changes, "change"),
                            progress_text(total(rules, &RepairedRule::before), total(rules, &RepairedRule::after)),
                            seconds_text(seconds)),
                Tone::strong);
  if (unsuggested > 0) {
    out.paragraph(counted(unsuggested, "likely suspect has", "likely suspects have") +
                  " no suggestion; `limno suspects` lists them");
  }
  for (const Copy& copy : copies) {
    out.paragraph(
        fmt::format("Wrote {} ({})", copy.path, copy.changes == 0 ? "no change" : counted(copy.changes, "change")));
  }
  out.paragraph("Wrote " + changes_file);
}

void RepairReport::write_fields(JsonWriter& out) const {
  out.field("changes", changes);
  out.field("violations_before", total(rules, &RepairedRule::before))
      .field("violations_after", total(rules, &RepairedRule::after));
  write_objects(out, "rules", rules, [&](const RepairedRule& rule) {
    out.field("name", rule.name).field("violations_before", rule.before).field("violations_after", rule.after);
  });
  write_objects(out, "copies", copies, [&](const Copy& copy) {
    out.field("source", copy.source).field("path", copy.path).field("changes", copy.changes);
    out.field("converted", !copy.conversion.empty());
  });
  write_objects(out, "skipped", skipped, [&](const Skipped& one) {
    out.field("source", one.place.source).field("file", unless_empty(one.place.file));
    out.field("row", one.place.row).field("line", one.place.line);
    out.field("column", unless_empty(one.column)).field("reason", one.cause);
  });
  out.key("sources").begin_array();
  for (const SourceReport& source : sources) write_source(out, source);
  out.end().field("seconds", std::round(seconds * 1e6) / 1e6);
}

}  // namespace limno
