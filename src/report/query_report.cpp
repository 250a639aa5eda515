#include "report/query_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/unicode.h"
#include "report/wording.h"
#include "table/term.h"

namespace limno {
namespace {

// A longer term is shown whole, and pushes aside the rest of its own line only.
constexpr std::size_t widest_solution_cell = 60;

std::size_t code_at(const Column& column, std::size_t row) { return static_cast<std::size_t>(column.ints[row]); }

void write_table(TextWriter& out, const Solutions& solutions) {
  const Prefixes prefixes(solutions.prefixes);
  std::vector<Dictionary> labels(solutions.columns.size());
  std::vector<std::size_t> starts{0};
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const Dictionary& terms = *solutions.columns[i].dictionary;
    std::size_t width = display_width(solutions.variables[i]);
    for (std::size_t code = 0; code < terms.size(); ++code) {
      const std::string label = term_text(terms[code], prefixes);
      width = std::max(width, std::min(display_width(label), widest_solution_cell));
      labels[i].append(label);
    }
    starts.push_back(starts.back() + width + column_gap);
    out.pad_to(starts[i]).put(solutions.variables[i], Tone::strong);
  }
  out.end_line();
  for (std::size_t row = 0; row < solutions.size; ++row) {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const Column& column = solutions.columns[i];
      if (column.state(row) == State::null) continue;
      out.put(i > 0 ? "  " : "").pad_to(starts[i]).put(labels[i][code_at(column, row)]);
    }
    out.end_line();
  }
}

void append_binding(std::string& out, std::string_view spelling) {
  const Term term = split_term(spelling);
  std::string scratch;
  out += term.kind == TermKind::iri     ? R"({"type": "uri")"
         : term.kind == TermKind::blank ? R"({"type": "bnode")"
                                        : R"({"type": "literal")";
  append_quoted_json(out += ", \"value\": ", term.text(scratch));
  if (!term.language.empty()) append_quoted_json(out += ", \"xml:lang\": ", term.language);
  if (!term.datatype.empty()) append_quoted_json(out += ", \"datatype\": ", term.datatype);
  out += '}';
}

void write_results(JsonWriter& out, const Solutions& solutions) {
  out.key("head").begin_object().field("vars", solutions.variables).end();
  out.key("results").begin_object().key("bindings").begin_array();
  std::string line;
  for (std::size_t row = 0; row < solutions.size; ++row) {
    line = "{";
    for (std::size_t i = 0; i < solutions.columns.size(); ++i) {
      const Column& column = solutions.columns[i];
      if (column.state(row) == State::null) continue;
      if (line.size() > 1) line += ", ";
      append_quoted_json(line, solutions.variables[i]);
      append_binding(line += ": ", (*column.dictionary)[code_at(column, row)]);
    }
    out.encoded(line += '}');
  }
  out.end().end();
}

}  // namespace

void QueryReport::write_text(TextWriter& out) const {
  if (!solutions) return;
  const bool has_table = !output && solutions->size > 0 && !solutions->columns.empty();
  if (has_table) write_table(out, *solutions);
  std::uint64_t triples = 0, broken = 0;
  for (const SourceReport& source : sources) {
    triples += source.rows;
    broken += source.bad_rows;
  }
  // An answer from only part of the data needs attention.
  if (out.quiet() && broken == 0) return;
  if (has_table) out.end_line();
  const std::string count = counted(solutions->size, "solution");
  out.put(output ? fmt::format("Wrote {} to {}", count, *output) : count).put(" · " + counted(triples, "triple"));
  if (broken > 0) out.put(" · ").put(counted(broken, "statement") + " could not be read", Tone::doubtful);
  out.put(" · " + seconds_text(seconds)).end_line();
}

void QueryReport::write_fields(JsonWriter& out) const {
  if (solutions) write_results(out, *solutions);
  out.field("output", output).key("sources").begin_array();
  for (const SourceReport& source : sources) write_source(out, source);
  out.end();
}

}  // namespace limno
