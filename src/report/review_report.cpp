#include "report/review_report.h"

#include <fmt/format.h>

#include <array>
#include <set>

#include "base/text.h"
#include "report/json_objects.h"
#include "report/wording.h"

namespace limno {
namespace {

void write_row_place(JsonWriter& out, const RowPlace& place) {
  out.field("source", place.source).field("row", place.row);
  out.field("file", place.file.empty() ? std::nullopt : std::optional(place.file)).field("line", place.line);
}

void write_terms(JsonWriter& out, std::span<const std::string> terms) {
  constexpr std::array<std::string_view, 4> names{"subject", "predicate", "object", "graph"};
  if (terms.empty()) return;
  out.key("triple").begin_object();
  for (std::size_t i = 0; i < terms.size(); ++i) out.field(names.at(i), terms[i]);
  out.end();
}

void write_whole_row(JsonWriter& out, const WholeRow& row) {
  out.begin_object();
  write_row_place(out, row.place);
  std::size_t column = 0;
  write_objects(out, "cells", row.cells, [&](const ShownCell& cell) {
    out.field("column", cell.column);
    out.field("value", cell.state == State::null ? std::nullopt : std::optional(cell.spelling));
    out.field("involved", static_cast<bool>(row.involved[column++]));
  });
  write_terms(out, row.triple);
  out.end();
}

void write_listed(JsonWriter& out, const ShownSuspect& suspect, std::span<const std::string> rule_names) {
  std::string line;
  append_suspect(line, suspect, rule_names);
  out.encoded(line);
}

}  // namespace

void ListReport::write_list_fields(JsonWriter& out) const {
  constexpr std::array<std::string_view, 3> states{"ranking", "refreshing", "settled"};
  out.field("commit", commit).field("state", states.at(static_cast<std::size_t>(state))).field("offset", offset);
  out.key("prefixes").begin_object();
  std::set<std::string_view> names;
  for (const Prefix& prefix : prefixes) {
    if (names.insert(prefix.name).second) out.field(prefix.name, prefix.iri);
  }
  out.end();
}

void SuspectPageReport::write_text(TextWriter& out) const {
  if (state == ListState::ranking) return;
  write_suspects(out, suspects, Prefixes(prefixes), rule_names);
  out.paragraph(
      fmt::format("{}, {} likely · {} selected", counted(total, "suspect"), with_commas(likely), with_commas(matching)),
      Tone::strong);
}

void SuspectPageReport::write_fields(JsonWriter& out) const {
  write_list_fields(out);
  out.field("total", total).field("likely", likely).field("matching", matching);
  out.field("most_violations", most_violations).key("suspects").begin_array();
  for (const ShownSuspect& suspect : suspects) write_listed(out, suspect, rule_names);
  out.end();
  const auto write_facet = [&](const Facet& facet) {
    if (!facet.source.empty()) out.field("source", facet.source);
    out.field("name", facet.name).field("count", facet.count);
  };
  write_objects(out, "rules", rules, write_facet);
  write_objects(out, "sources", sources, write_facet);
  write_objects(out, "columns", columns, write_facet);
  out.field("problems", problems);
}

void SuspectDetailReport::write_text(TextWriter& out) const {
  if (suspect) write_suspects(out, {&*suspect, 1}, Prefixes(prefixes), rule_names);
  for (const Violation& violation : violations) {
    std::string line = rule_names[violation.rule];
    for (const WholeRow& partner : violation.partners) line += "  " + place_text(partner.place);
    out.paragraph(line);
  }
}

void SuspectDetailReport::write_fields(JsonWriter& out) const {
  write_list_fields(out);
  out.key("suspect");
  suspect ? write_listed(out, *suspect, rule_names) : void(out.value(nullptr));
  write_whole_row(out.key("row"), row);
  write_objects(out, "rules", rules,
                [&](const Rule& rule) { out.field("name", rule.name).field("english", rule.english); });
  out.field("total", total).field("truncated", truncated);
  write_objects(out, "violations", violations, [&](const Violation& violation) {
    out.field("rule", rule_names[violation.rule]).field("columns", violation.columns);
    out.field("partners", violation.partner_count).key("rows").begin_array();
    for (const WholeRow& partner : violation.partners) write_whole_row(out, partner);
    out.end();
  });
  out.key("graph").begin_object();
  write_objects(out, "nodes", nodes, [&](const ShownSuspect& node) {
    write_row_place(out, node.place);
    out.field("column", node.cell ? std::optional(node.cell->column) : std::nullopt).field("value", node.value());
    out.field("violations", node.found.violations).field("likely", node.found.likely);
    write_terms(out, node.triple);
  });
  write_objects(out, "edges", edges,
                [&](const Edge& edge) { out.field("rule", rule_names[edge.rule]).field("nodes", edge.nodes); });
  out.field("truncated", graph_truncated).end();
}

void DuplicatePageReport::write_text(TextWriter& out) const {
  for (const Pair& pair : pairs)
    out.paragraph(fmt::format("{}  {}  {}", place_text(pair.a.place), place_text(pair.b.place), pair.status));
}

void DuplicatePageReport::write_fields(JsonWriter& out) const {
  write_list_fields(out);
  out.field("rules", rules).field("open", open).field("confirmed", confirmed).field("rejected", rejected);
  out.field("truncated", truncated).field("matching", matching);
  write_objects(out, "pairs", pairs, [&](const Pair& pair) {
    out.field("rules", pair.rules).field("status", pair.status).field("step", pair.step);
    write_whole_row(out.key("a"), pair.a);
    write_whole_row(out.key("b"), pair.b);
  });
}

}  // namespace limno
