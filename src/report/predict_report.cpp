#include "report/predict_report.h"

#include <fmt/ranges.h>

#include "base/text.h"

namespace limno {

void PredictReport::write_text(TextWriter& out) const {
  if ((!output && !features) || out.quiet()) return;
  if (features) out.paragraph(fmt::format("Wrote the features of {} to {}", counted(rows, "row"), *features));
  if (output)
    out.paragraph(fmt::format("Wrote {} with a prediction of {} to {}", counted(rows, "row"), target, *output));
  if (joins.empty()) return;
  out.paragraph(fmt::format("{} found a partner in the lake:", counted(matched, "row")),
                matched == 0 && rows > 0 ? Tone::doubtful : Tone::plain);
  for (const Join& join : joins) {
    out.pad_to(2).paragraph(fmt::format("{} in {}, on {}{}", counted(join.matched, "row"), join.table,
                                        fmt::join(join.columns, ", "), join.changed ? " (changed)" : ""),
                            join.changed ? Tone::doubtful : Tone::plain, 2);
  }
}

void PredictReport::write_fields(JsonWriter& out) const {
  out.field("output", output).field("features", features);
  out.field("target", target).field("rows", rows).field("matched", matched);
  out.key("joins").begin_array();
  for (const Join& join : joins) {
    out.begin_object().field("table", join.table).field("column", fmt::format("{}", fmt::join(join.columns, ",")));
    out.field("matched", join.matched).field("changed", join.changed).end();
  }
  out.end();
}

}  // namespace limno
