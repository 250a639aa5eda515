#include "report/wording.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "report/unicode.h"
#include "table/ascii.h"
#include "table/term.h"

namespace limno {
namespace {

constexpr std::size_t widest_group_line = 104;
constexpr std::size_t most_places = 3;
constexpr std::size_t most_variants = 3;
constexpr std::size_t most_triples = 6;

std::string with_article(Kind kind) {
  return fmt::format("{} {}", kind == Kind::integer ? "an" : "a", kind_name(kind));
}

// Long values that start alike would look the same once they are cut short, so their common start goes instead.
void drop_common_start(ShownCell& cell, const ShownGroup& group, std::size_t column) {
  constexpr std::size_t kept_bytes = 20;
  if (display_width(cell.spelling) <= widest_value) return;
  const std::string& commonest = group.variants.front().cells[column].spelling;
  // The commonest value is set against the next, and each of the others against the commonest.
  const bool is_commonest = cell.spelling == commonest && group.variants.size() > 1;
  const std::string& other = is_commonest ? group.variants[1].cells[column].spelling : commonest;
  auto start = static_cast<std::size_t>(std::ranges::mismatch(cell.spelling, other).in1 - cell.spelling.begin());
  if (start < widest_value - kept_bytes || cell.spelling == other) return;
  start -= kept_bytes;
  while (is_continuation_byte(cell.spelling[start])) ++start;
  cell.spelling.replace(0, start, "…");
}

bool is_majority(const ShownGroup& group, const ShownGroup::Variant& variant) {
  return &variant == group.variants.data() && group.variants.size() > 1 &&
         variant.rows.count > group.variants[1].rows.count;
}

std::string claim_text(const ShownGroup& group, const ShownGroup::Variant& variant) {
  const bool unplaced = is_majority(group, variant) || !variant.solutions.empty();
  ShownCells cells;
  for (const std::size_t column : disputed_columns(group))
    drop_common_start(cells.emplace_back(variant.cells[column]), group, column);
  // The majority is likely right, so nobody needs to look it up.
  return fmt::format("{} {} {}", unplaced ? counted(variant.rows.count, "row") : places_text(variant.rows),
                     variant.rows.count == 1 ? "says" : "say",
                     variant.cells.size() == 1 ? value_text(cells.front()) : cells_text(cells));
}

void add_triples(Passage& lines, const ShownRow& row, std::size_t most) {
  const auto triples = std::span(row.triples).first(std::min(row.triples.size(), most));
  std::size_t width = 0;
  for (const ShownTriple& triple : triples) width = std::max(width, display_width(place_text(triple.place)));
  for (const ShownTriple& triple : triples) {
    const std::string place = place_text(triple.place);
    lines.push_back(fmt::format("    {}{}  {}", place, std::string(width - display_width(place), ' '), triple.text));
  }
  if (const auto more = more_triples_text(row, triples.size())) lines.push_back("    " + *more);
}

void add_solutions(Passage& lines, const ShownGroup::Variant& variant, bool brief) {
  if (variant.rows.count > variant.solutions.size()) lines.back() += ", such as";
  for (const ShownRow& solution : variant.solutions) {
    if (&solution != variant.solutions.data()) lines.emplace_back("  and");
    add_triples(lines, solution, brief ? most_places : most_triples);
  }
}

// Solutions have no places, so triples stand under each claim but the majority's.
Passage solutions_passage(const ShownGroup& group, const std::string& key, bool brief) {
  Passage lines{key};
  const std::size_t shown = std::min(group.variants.size(), brief ? 2 : most_variants);
  for (const ShownGroup::Variant& variant : std::span(group.variants).first(shown)) {
    if (variant.cells.empty()) {
      lines.back() += " " + counted(variant.rows.count, "row");
    } else {
      lines.push_back("  " + claim_text(group, variant));
    }
    if (!is_majority(group, variant)) add_solutions(lines, variant, brief);
  }
  if (group.variant_count > shown) lines.push_back("  and " + counted(group.variant_count - shown, "other value"));
  return lines;
}

// One line if that is short enough, and otherwise one for the key and one for each claim.
Passage group_passage(const ShownGroup& group, bool brief) {
  const std::string key = group.key.empty() ? "all rows:" : cells_text(group.key) + ":";
  const ShownGroup::Variant& commonest = group.variants.front();
  if (!commonest.solutions.empty()) return solutions_passage(group, key, brief);
  if (commonest.cells.empty()) {
    return {fmt::format("{} {}, at {}", key, counted(commonest.rows.count, "row"), places_text(commonest.rows))};
  }
  std::vector<std::string> claims;
  for (std::size_t i = 0; i < std::min(group.variants.size(), brief ? 2 : most_variants); ++i)
    claims.push_back(claim_text(group, group.variants[i]));
  if (!brief && group.variant_count > claims.size())
    claims.back() += "; " + counted(group.variant_count - claims.size(), "other value");
  Passage lines{fmt::format("{} {}", key, fmt::join(claims, "; "))};
  if (brief || display_width(lines.front()) <= widest_group_line) return lines;
  lines = {key};
  for (const std::string& claim : claims) lines.push_back("  " + claim);
  return lines;
}

// Whether Turtle reads the literal's text, with no quotes, as that very literal.
bool stands_bare(const Term& term) {
  if (!term.datatype.starts_with(xsd_namespace)) return false;
  const std::string_view type = term.datatype.substr(xsd_namespace.size());
  if (type == "boolean") return term.body == "true" || term.body == "false";
  const std::string_view number = term.body.substr(term.body.starts_with('-') ? 1 : 0);
  const auto are_digits = [](std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, ascii::is_digit);
  };
  if (type == "integer") return are_digits(number);
  const std::size_t point = number.find('.');
  return type == "decimal" && point != std::string_view::npos && are_digits(number.substr(0, point)) &&
         are_digits(number.substr(point + 1));
}

// IRIs mostly start alike, so a long one loses its middle.
std::string shortened_value(std::string_view text, std::size_t width) {
  const std::size_t scheme = text.find("://");
  const bool is_iri = scheme != std::string_view::npos && text.find(' ') == std::string_view::npos;
  const std::size_t head = width / 3;
  if (!is_iri || scheme > head || display_width(text) <= width) return shortened(text, width);
  std::size_t tail = text.size() - std::min(text.size(), width - head);
  while (tail < text.size() && is_continuation_byte(text[tail])) ++tail;
  return shortened(text, head) + shortened(text.substr(tail), width - head);
}

Passage example_passage(const ShownExample& example, bool brief) {
  Passage lines;
  for (const ShownRow& row : example.rows) {
    std::string line = lines.empty() ? "" : "  with ";
    if (lines.empty() && !example.problem.empty()) line += example.problem + ": ";
    const ShownRow& lead = example.rows.front();
    const bool itself = !lines.empty() && row.place.source == lead.place.source && row.place.row == lead.place.row;
    line += itself ? "itself" : origin_text(row);
    if (example.rows.size() > 1) line += " as " + row.variable;
    if (!row.cells.empty() && !(itself && cells_text(row.cells) == cells_text(lead.cells)))
      line += ": " + cells_text(row.cells);
    if (lines.empty() && example.lead_violations > 1) {
      line +=
          fmt::format(" (in {})", counted(example.lead_violations, example.rows.size() == 2 ? "pair" : "violation"));
    }
    lines.push_back(std::move(line));
    if (!itself) add_triples(lines, row, brief ? most_places : most_triples);
  }
  for (const ShownCell& cell : example.computed) {
    lines.push_back(fmt::format("{}{} is {}", example.rows.empty() ? "" : "  where ", cell.column, value_text(cell)));
  }
  return lines;
}

}  // namespace

std::string place_text(const RowPlace& place) {
  if (place.line) return fmt::format("{}:{}", place.file.empty() ? place.source : place.file, *place.line);
  if (place.file.empty()) return fmt::format("{} row {}", place.source, place.row);
  if (place.only_file) return fmt::format("{} row {}", place.file, place.row);
  return fmt::format("{} row {} (in {})", place.source, place.row, place.file);
}

std::string places_text(const RowPlaces& places) {
  std::string text;
  const std::size_t shown = std::min(places.first.size(), most_places);
  for (std::size_t i = 0; i < shown; ++i) {
    const RowPlace& place = places.first[i];
    if (i > 0) text += i + 1 == places.count ? " and " : ", ";
    const bool same_file =
        i > 0 && place.source == places.first[i - 1].source && place.file == places.first[i - 1].file;
    text += same_file ? fmt::to_string(place.line.value_or(place.row)) : place_text(place);
  }
  if (places.count > shown) text += fmt::format(" and {} more", with_commas(places.count - shown));
  return text;
}

std::string origin_text(const ShownRow& row) {
  if (!row.made_from) return place_text(row.place);
  if (row.made_from->count == 0) return row.place.source;
  return fmt::format("{} (from {})", row.place.source, places_text(*row.made_from));
}

std::vector<std::size_t> disputed_columns(const ShownGroup& group) {
  const ShownCells& commonest = group.variants.front().cells;
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < commonest.size(); ++i) {
    const auto differs = [&](const ShownGroup::Variant& other) {
      return other.cells[i].spelling != commonest[i].spelling;
    };
    if (std::ranges::any_of(group.variants, differs)) columns.push_back(i);
  }
  if (!columns.empty()) return columns;
  for (std::size_t i = 0; i < commonest.size(); ++i) columns.push_back(i);
  return columns;
}

std::string value_text(const ShownCell& cell, std::size_t width) {
  if (cell.state == State::null) return "null";
  if (cell.state == State::spoilt) return "unknown";
  const std::string text = shortened_value(cell.spelling, width);
  if (cell.kind == Kind::text && !cell.is_name) return fmt::format("\"{}\"", text);
  return cell.state == State::misfit ? fmt::format("\"{}\" (not {})", text, with_article(cell.kind)) : text;
}

std::string cells_text(const ShownCells& cells) {
  std::string text;
  for (const ShownCell& cell : cells) {
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", shortened(cell.column, widest_value), value_text(cell));
  }
  return text;
}

std::string term_text(std::string_view term, const Prefixes& prefixes) {
  if (term.empty()) return {};
  const Term parts = split_term(term);
  return stands_bare(parts) ? std::string(parts.body) : prefixes.shorten(term);
}

std::optional<std::string> more_triples_text(const ShownRow& row, std::size_t shown) {
  if (row.triple_count <= shown) return std::nullopt;
  return "and " + counted(row.triple_count - shown, "more triple");
}

std::vector<Passage> passages_of(const RuleReport& rule, bool brief) {
  std::vector<Passage> passages;

  for (const ShownGroup& group : rule.groups) passages.push_back(group_passage(group, brief));
  if (!rule.groups.empty()) return passages;
  for (const ShownExample& example : rule.examples) passages.push_back(example_passage(example, brief));
  return passages;
}

std::vector<std::string> notes_of(const RuleReport& rule) {
  std::vector<std::string> notes = rule.notes;
  if (rule.skipped > rule.misfit_rows) {
    notes.push_back(fmt::format("{} a null{} in a column that the rule compares",
                                counted(rule.skipped, "row has", "rows have"),
                                rule.compares_misfits ? " or a value of the wrong type" : ""));
  }
  return notes;
}

std::string note_text(const SourceReport& source, const SourceNote& note) {
  std::string text = note.text;
  if (source.folder.empty()) return text;
  for (auto at = text.find(source.folder); at != std::string::npos; at = text.find(source.folder, at))
    text.erase(at, source.folder.size());
  return text;
}

std::string source_title(const SourceReport& source) {
  if (source.status == Status::error) return "this source could not be read";
  if (source.bad_rows == 0) return "this source has flaws";
  return counted(source.bad_rows, source.is_graph ? "statement" : "row") + " of this source could not be read";
}

std::vector<std::pair<std::uint64_t, std::string_view>> source_totals(const CheckReport& report) {
  const auto graphs = static_cast<std::size_t>(std::ranges::count_if(report.sources, &SourceReport::is_graph));
  std::vector<std::pair<std::uint64_t, std::string_view>> totals;
  if (graphs == 0 || graphs < report.sources.size()) totals.emplace_back(report.total_rows(false), "row");
  if (graphs > 0) totals.emplace_back(report.total_rows(true), "triple");
  return totals;
}

std::string status_counts(const CheckReport& report) {
  std::vector<std::string> parts;
  const auto add = [&](std::size_t count, std::string_view singular, std::string_view plural) {
    if (count > 0) parts.push_back(counted(count, singular, plural));
  };
  const auto sources = [&](Status status) {
    return static_cast<std::size_t>(std::ranges::count(report.sources, status, &SourceReport::status));
  };
  add(report.count_rules(Status::error), "could not run", "could not run");
  add(report.count_rules(Status::fail), "failed", "failed");
  add(report.count_rules(Status::warn), "warned", "warned");
  add(report.count_rules(Status::pass), "passed", "passed");
  add(report.count_rules(Status::not_run), "not run", "not run");
  add(sources(Status::error) + sources(Status::fail), "source failed", "sources failed");
  add(sources(Status::warn), "source warned", "sources warned");
  return parts.empty() ? "no rules" : fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace limno
