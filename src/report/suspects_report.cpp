#include "report/suspects_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "report/rule_rows.h"
#include "report/unicode.h"
#include "report/wording.h"

namespace limno {
namespace {

constexpr std::size_t suspect_indent = 8, widest_suspect_column = 32, widest_suspect_term = 160, most_rules = 3;

// Such as the innocent partners of a likely suspect.
bool is_all_but_cleared(const ShownSuspect& suspect) {
  constexpr double least_worth_a_look = 0.05;
  return !suspect.found.likely && suspect.found.score < least_worth_a_look;
}

void write_value(TextWriter& out, const ShownSuspect& suspect, const Prefixes& prefixes) {
  if (suspect.cell) {
    out.put(value_text(*suspect.cell), Tone::bad);
  } else if (suspect.triple.empty()) {
    out.put("the whole row");
  }
  for (ColumnId id = 0; id < suspect.triple.size(); ++id) {
    if (id != subject_column) out.put(id == graph_column ? " in " : " ");
    out.put(shortened(term_text(suspect.triple[id], prefixes), widest_suspect_term),
            id == object_column ? Tone::bad : Tone::plain);
  }
  if (suspect.found.suggestion || suspect.found.remove) {
    out.put(" → ").put(suggestion_text(suspect, prefixes), Tone::good);
  }
}

// 31 of 32 rows with this zip say "Chicago" · 31 violations of zip_city
std::string grounds_text(const blame::Suspect& found, std::span<const std::string> rule_names) {
  std::string text = found.reason;
  // Some reasons name the rules themselves.
  if (found.rules.empty() || text.find(" of " + rule_names[found.rules.front()]) != std::string::npos) return text;
  if (found.rules.size() == 1 && text.find(' ' + rule_names[found.rules.front()] + ' ') != std::string::npos)
    return text;
  if (!text.empty()) text += " · ";
  if (found.violations > 0) text += counted(found.violations, "violation") + " of ";
  return text + first_rules_text(found, rule_names);
}

void append_text(std::string& out, std::string_view key, std::optional<std::string_view> text) {
  out += key;
  if (text) {
    append_quoted_json(out, *text);
  } else {
    out += "null";
  }
}

}  // namespace

std::string short_place(const ShownSuspect& suspect) {
  RowPlace place = suspect.place;
  place.file.erase(0, suspect.unshown_folder);
  return place_text(place);
}

std::string first_rules_text(const blame::Suspect& found, std::span<const std::string> rule_names) {
  std::string text;
  const std::size_t shown = std::min(found.rules.size(), most_rules);
  for (std::size_t i = 0; i < shown; ++i) text.append(i == 0 ? "" : ", ").append(rule_names[found.rules[i]]);
  if (shown < found.rules.size()) text += fmt::format(" and {} more", found.rules.size() - shown);
  return text;
}

std::string suggestion_text(const ShownSuspect& suspect, const Prefixes& prefixes) {
  const blame::Suspect& found = suspect.found;
  if (found.remove) return "(remove)";
  if (!suspect.cell) return shortened(term_text(*found.suggestion, prefixes), widest_suspect_term);
  return value_text({.spelling = *found.suggestion,
                     .kind = suspect.cell->kind,
                     .state = found.suggestion->empty() ? State::null : State::value});
}

void append_suspect(std::string& out, const ShownSuspect& suspect, std::span<const std::string> rule_names) {
  constexpr std::array<std::string_view, 4> term_keys{R"(, "triple": {"subject": )", R"(, "predicate": )",
                                                      R"(, "object": )", R"(, "graph": )"};
  const auto& [source, file, only_file, row, line] = suspect.place;
  const blame::Suspect& found = suspect.found;
  append_text(out, R"({"source": )", source);
  append_text(out, R"(, "file": )", file.empty() ? std::nullopt : std::optional<std::string_view>(file));
  out.append(R"(, "row": )").append(std::to_string(row));
  out.append(R"(, "line": )").append(line ? std::to_string(*line) : "null");
  for (std::size_t id = 0; id < suspect.triple.size(); ++id) append_text(out, term_keys.at(id), suspect.triple[id]);
  if (suspect.triple.empty()) {
    append_text(out, R"(, "column": )",
                suspect.cell ? std::optional<std::string_view>(suspect.cell->column) : std::nullopt);
  } else {
    out += '}';
  }
  append_text(out, R"(, "value": )", suspect.value());
  out.append(R"(, "violations": )").append(to_string(found.violations)).append(R"(, "rules": [)");
  for (const std::uint32_t rule : found.rules) append_text(out, out.back() == '[' ? "" : ", ", rule_names[rule]);
  fmt::format_to(std::back_inserter(out), R"(], "score": {}, "likely": {})", found.score, found.likely);
  append_text(out, R"(, "suggestion": )", found.suggestion);
  if (!suspect.triple.empty()) out += found.remove ? R"(, "remove": true)" : R"(, "remove": false)";
  append_text(out, R"(, "reason": )", found.reason);
  out += '}';
}

std::optional<std::string_view> ShownSuspect::value() const {
  if (!triple.empty()) return triple[object_column];
  if (!cell || cell->state == State::null) return std::nullopt;
  return cell->spelling;
}

ShownSuspect show_suspect(blame::Suspect suspect, const Table& table) {
  const auto [relation, row, column] = suspect.cell;
  const Origins& origins = table.origins;
  ShownSuspect shown{.found = std::move(suspect),
                     .place = {.source = table.name,
                               .file = origins.file(row),
                               .only_file = origins.files().size() == 1,
                               .row = std::uint64_t{origins.number(row)} + 1,
                               .line = origins.line(row)}};
  if (table.graph) {
    for (const ColumnPtr& terms : table.columns) {
      if (terms->state(row) == State::value) shown.triple.push_back(terms->spelling(row));
    }
  } else if (column != blame::whole_row) {
    shown.cell = show_cell(table.schema[column].name, *table.columns[column], row);
  }
  return shown;
}

void write_suspects(TextWriter& out, std::span<const ShownSuspect> suspects, const Prefixes& prefixes,
                    std::span<const std::string> rule_names) {
  std::size_t place_width = 0, column_width = 0;
  for (const ShownSuspect& suspect : suspects) {
    place_width = std::max(place_width, display_width(short_place(suspect)));
    if (suspect.cell) column_width = std::max(column_width, display_width(suspect.cell->column));
  }
  const std::size_t column_start = suspect_indent + place_width + 2;
  for (const ShownSuspect& suspect : suspects) {
    const bool likely = suspect.found.likely;
    out.put(likely ? "LIKELY" : "MAYBE", likely ? Tone::bad : Tone::doubtful);
    out.pad_to(suspect_indent).put(short_place(suspect)).pad_to(column_start);
    if (suspect.cell) {
      out.put(shortened(suspect.cell->column, widest_suspect_column), Tone::strong);
      out.pad_to(column_start + std::min(column_width, widest_suspect_column) + 2);
    }
    write_value(out, suspect, prefixes);
    out.end_line();
    if (!out.quiet()) out.pad_to(suspect_indent).paragraph(grounds_text(suspect.found, rule_names), Tone::faint);
  }
}

std::span<const ShownSuspect> SuspectsReport::worth_showing() const {
  std::span<const ShownSuspect> shown = suspects;
  if (brief && likely > 0) shown = {shown.begin(), std::ranges::find_if(shown, is_all_but_cleared)};
  return shown;
}

void SuspectsReport::write_text(TextWriter& out) const {
  if (!ranked) return;
  const std::span<const ShownSuspect> shown = worth_showing();
  write_suspects(out, shown, prefixes, rule_names);
  if (out.quiet()) return;
  if (!shown.empty()) out.end_line();
  std::string summary =
      total == 0 ? "No suspects" : fmt::format("{}, {} likely", counted(total, "suspect"), with_commas(likely));
  if (shown.size() < (only_likely ? likely : total)) {
    summary += fmt::format(" · {} shown; --all shows the rest", with_commas(shown.size()));
  }
  out.paragraph(summary + " · " + seconds_text(seconds), Tone::strong);
  if (!written.empty()) out.paragraph(fmt::format("Wrote {} to {}", counted(written_count, "suspect"), written));
}

void SuspectsReport::write_fields(JsonWriter& out) const {
  out.field("total", total).field("likely", likely).key("suspects").begin_array();
  std::string line;
  for (const ShownSuspect& suspect : suspects) {
    line.clear();
    append_suspect(line, suspect, rule_names);
    out.encoded(line);
  }
  out.end().key("sources").begin_array();
  for (const SourceReport& source : sources) write_source(out, source);
  out.end().field("seconds", std::round(seconds * 1e6) / 1e6);
}

}  // namespace limno
