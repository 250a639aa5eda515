#include "report/search_report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "lake/evaluate/outcome.h"
#include "report/unicode.h"

namespace limno {
namespace {

using lake::Candidate;

// Only the whole is 100%, and only nothing is 0%.
std::string share_text(double share) {
  if (share >= 1) return "100%";
  if (share > 0 && share < 0.001) return "<0.1%";
  return fmt::format("{:.1f}%", std::min(100 * share, 99.9));
}

// Lines of candidates, in columns that all of a report's tables share.
class CandidateTable {
 public:
  explicit CandidateTable(const SearchReport& report) : key_(report.retrieval.names) {
    measure(report.candidates);
    for (const lake::SuggestedKey& suggestion : report.suggestions) measure(suggestion.candidates);
  }

  void write_head(TextWriter& out) const { write_line(out, head, Tone::faint).end_line(); }

  void write(TextWriter& out, const std::vector<Candidate>& candidates) const {
    for (const Candidate& candidate : candidates) {
      write_line(out, cells_of(candidate), Tone::plain);
      if (candidate.stale) out.put("  (changed)", Tone::doubtful);
      out.end_line();
    }
  }

 private:
  // The figures come first, so that a long name spoils only its own line.
  enum Cell : std::uint8_t { containment, coverage, fan_out, table, column, count };
  using Cells = std::array<std::string, count>;
  static inline const Cells head = {"Containment", "Coverage", "Fan-out", "Table", "Column"};

  Cells cells_of(const Candidate& candidate) const {
    Cells cells;
    cells[containment] = candidate.coverage ? share_text(candidate.containment)
                                            : fmt::format("~{:.0f}%", std::max(100 * candidate.containment, 1.0));
    if (candidate.coverage) cells[coverage] = share_text(*candidate.coverage);
    if (candidate.fan_out) cells[fan_out] = fmt::format("{:.1f}", *candidate.fan_out);
    cells[table] = candidate.path;
    cells[column] = joined_columns(candidate.columns);
    std::vector<std::string> lacking;
    for (std::size_t part = 1; part < candidate.columns.size(); ++part) {
      if (candidate.columns[part].empty()) lacking.push_back(key_[part]);
    }
    if (!lacking.empty()) cells[column] += fmt::format(" (without {})", fmt::join(lacking, ", "));
    return cells;
  }

  void measure(const std::vector<Candidate>& candidates) {
    constexpr std::size_t widest = 72;
    for (const Candidate& candidate : candidates) {
      const Cells cells = cells_of(candidate);
      for (std::size_t i = 0; i < count; ++i) {
        if (cells[i].empty()) continue;
        widths_[i] = std::max({widths_[i], head[i].size(), std::min(display_width(printable(cells[i])), widest)});
      }
    }
  }

  TextWriter& write_line(TextWriter& out, const Cells& cells, Tone tone) const {
    std::size_t start = text_indent;
    for (std::size_t i = 0; i < count; ++i) {
      if (widths_[i] == 0) continue;
      if (i < table) {
        out.pad_to(start + widths_[i] - cells[i].size());
      } else {
        out.put("  ").pad_to(start);
      }
      out.put(cells[i], tone);
      start += widths_[i] + column_gap;
    }
    return out;
  }

  const std::vector<std::string>& key_;
  std::array<std::size_t, count> widths_{};  // 0 for what no candidate knows
};

void write_candidates(JsonWriter& out, const std::vector<Candidate>& candidates) {
  out.key("candidates").begin_array();
  for (const Candidate& candidate : candidates) {
    out.begin_object().field("table", candidate.path).field("column", joined_columns(candidate.columns));
    out.key("columns").begin_array();
    for (const std::string& name : candidate.columns) out.value(name.empty() ? std::nullopt : std::optional(name));
    out.end().field("containment", candidate.containment).field("coverage", candidate.coverage);
    out.field("fan_out", candidate.fan_out).field("changed", candidate.stale).end();
  }
  out.end();
}

void write_legend(TextWriter& out, const SearchReport& report) {
  const lake::Retrieval& retrieval = report.retrieval;
  out.end_line();
  if (retrieval.method == lake::Method::minhash && retrieval.names.size() < 2) {
    out.paragraph(
        "MinHash is approximate: containment, the share of the distinct keys that are found, is an estimate, and "
        "candidates may be missing. --method exact measures it.",
        Tone::faint);
    return;
  }
  out.paragraph(
      "Containment is the share of the distinct keys that are found, coverage the share of the rows, and fan-out the "
      "lake's rows for each key.",
      Tone::faint);
  if (retrieval.method != lake::Method::exact) {
    out.paragraph("These figures are measured, but MinHash is approximate and may have missed candidates.",
                  Tone::faint);
  } else if (retrieval.fuzzy) {
    out.paragraph("These figures are measured, but a fuzzy search may miss a column that spells every key otherwise.",
                  Tone::faint);
  }
}

void write_suggestions(TextWriter& out, const SearchReport& report) {
  out.paragraph(fmt::format("{} of {} {} worth joining on, among {} ({})", counted(report.suggestions.size(), "key"),
                            report.table, report.suggestions.size() == 1 ? "is" : "are",
                            counted(report.lake_tables, "table"), seconds_text(report.seconds)));
  const CandidateTable table(report);
  for (const lake::SuggestedKey& suggestion : report.suggestions) {
    out.end_line();
    out.put(suggestion.column, Tone::strong).put(", " + counted(suggestion.distinct, "distinct value")).end_line();
    table.write_head(out);
    table.write(out, suggestion.candidates);
  }
}

void write_found(TextWriter& out, const SearchReport& report) {
  std::string count = counted(report.candidates.size(), "candidate");
  if (report.more) count = "The best " + (report.candidates.size() == 1 ? "candidate" : count);
  out.paragraph(fmt::format("{} for {} ({}), among {} ({})", count, report.table,
                            fmt::join(report.retrieval.names, ", "), counted(report.lake_tables, "table"),
                            seconds_text(report.seconds)));
  out.end_line();
  const CandidateTable table(report);
  table.write_head(out);
  table.write(out, report.candidates);
}

}  // namespace

std::string joined_columns(const std::vector<std::string>& columns) {
  std::vector<std::string> held = columns;
  std::erase(held, "");
  return fmt::format("{}", fmt::join(held, ","));
}

void SearchReport::write_text(TextWriter& out) const {
  if (!searched) return;
  if (candidates.empty() && suggestions.empty()) {
    out.paragraph(
        retrieval.names.empty()
            ? fmt::format("No column of {} seems worth joining on, among {}.", table, counted(lake_tables, "table"))
            : fmt::format("No candidates: no column in {} has {} of the keys of {} ({}).",
                          counted(lake_tables, "table"),
                          retrieval.threshold > 0 ? fmt::format("{:g}%", 100 * retrieval.threshold) : "any", table,
                          fmt::join(retrieval.names, ", ")),
        Tone::doubtful);
    out.put("hint: ", Tone::faint).paragraph(hint);
    return;
  }
  if (retrieval.names.empty()) {
    write_suggestions(out, *this);
  } else {
    write_found(out, *this);
  }
  if (!out.quiet()) write_legend(out, *this);
}

void SearchReport::write_fields(JsonWriter& out) const {
  const auto known = [&]<typename T>(T value) { return searched ? std::optional<T>(value) : std::nullopt; };
  out.field("on", retrieval.names).field("method", known(lake::option_name(retrieval.method)));
  out.field("approximate", known(retrieval.method != lake::Method::exact || retrieval.fuzzy));
  write_candidates(out, candidates);
  out.key("suggestions").begin_array();
  for (const lake::SuggestedKey& suggestion : suggestions) {
    out.begin_object().field("on", suggestion.column).field("keys", suggestion.distinct);
    write_candidates(out, suggestion.candidates);
    out.end();
  }
  const bool found = !candidates.empty() || !suggestions.empty();
  out.end().field("hint", found ? std::nullopt : known(hint)).field("seconds", seconds);
}

}  // namespace limno
