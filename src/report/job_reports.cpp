#include "report/job_reports.h"

#include <fmt/format.h>

#include "base/text.h"

namespace limno {
namespace {

void write_query(TextWriter& out, const ExplainReport::Rule& rule) {
  out.put(fmt::format("-- {}: {}", rule.name, rule.english), Tone::faint).end_line();
  if (rule.sql) {
    out.script(*rule.sql + ";");
  } else {
    out.put("-- It has no query; its error says why.", Tone::faint).end_line();
  }
}

void write_plan(TextWriter& out, const ExplainReport::Rule& rule) {
  out.put(rule.name, Tone::strong).put("  ").paragraph(rule.description);
  if (!rule.english.empty()) out.pad_to(text_indent).paragraph(rule.english);
  if (rule.plan.empty()) {
    out.pad_to(text_indent).paragraph("It cannot be evaluated.", Tone::bad);
    return;
  }
  out.pad_to(text_indent).put("Plan:", Tone::faint).end_line();
  for (const std::string& step : rule.plan) out.pad_to(2 * text_indent).put(step).end_line();
  if (rule.maintenance) out.pad_to(text_indent).put("Updates: ", Tone::faint).paragraph(*rule.maintenance);
}

}  // namespace

void ExplainReport::write_text(TextWriter& out) const {
  for (const Rule& rule : rules) {
    if (&rule != rules.data()) out.end_line();
    (as_script ? write_query : write_plan)(out, rule);
  }
}

void ExplainReport::write_fields(JsonWriter& out) const {
  out.key("rules").begin_array();
  for (const Rule& rule : rules) {
    std::optional<std::string> plan;
    for (const std::string& step : rule.plan) plan = plan ? *plan + "\n" + step : step;
    out.begin_object().field("name", rule.name).field("english", rule.english);
    out.field("plan", plan).field("maintenance", rule.maintenance).field("sql", rule.sql).end();
  }
  out.end();
}

void ConvertReport::write_text(TextWriter& out) const {
  if (!source || !output || out.quiet()) return;
  const std::string what = source->is_graph
                               ? counted(source->rows, "triple")
                               : counted(source->rows, "row") + " of " + counted(source->columns, "column");
  out.paragraph(fmt::format("Wrote {} to {}", what, *output));
}

void ConvertReport::write_fields(JsonWriter& out) const {
  const SourceReport read = source.value_or(SourceReport());
  out.field("output", output).field("rows", read.rows).field("columns", read.columns);
  out.field("bad_rows", read.bad_rows).field("misfits", read.misfits).key("notes").begin_array();
  for (const SourceNote& note : read.notes) out.value(note.text);
  out.end();
}

void ImportReport::write_text(TextWriter& out) const {
  if (!output) return;
  if (!out.quiet()) out.paragraph(fmt::format("Wrote {} to {}", counted(rules, "rule"), *output));
  if (skipped.empty()) return;
  out.paragraph(counted(skipped.size(), "clause is not enforced:", "clauses are not enforced:"), Tone::doubtful);
  for (const SkippedClause& clause : skipped) {
    out.pad_to(text_indent)
        .paragraph(fmt::format("{}, {}: {}", clause.file, clause.clause, clause.reason), Tone::plain, text_indent);
  }
}

void ImportReport::write_fields(JsonWriter& out) const {
  out.field("output", output).field("rules", rules).key("skipped").begin_array();
  for (const SkippedClause& clause : skipped) {
    out.begin_object().field("file", clause.file).field("clause", clause.clause).field("reason", clause.reason).end();
  }
  out.end();
}

}  // namespace limno
