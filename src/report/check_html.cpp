#include "report/check_html.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "report/charts.h"
#include "report/wording.h"

namespace limno {
namespace {

constexpr std::string_view check_style = R"css(
.overview td:first-child { width: 1%; }
.overview td { vertical-align: middle; }
.overview .share { width: 20%; min-width: 90px; }
.overview small { display: block; color: var(--soft); font-size: 13px; }
.finding { border-left: 4px solid var(--tone); }
.finding header { display: flex; flex-wrap: wrap; gap: 4px 10px; align-items: baseline; }
.finding header b { margin-left: auto; color: var(--tone); }
.finding table { margin-top: 10px; font-size: 14px; }
.examples th:first-child { width: 24%; }
.groups th:first-child { width: 58%; }
.variant { padding-left: 24px; }
.majority { opacity: .3; }
.finding td { padding-top: 3px; padding-bottom: 3px; }
.finding tbody tr:first-child td { padding-top: 7px; }
.finding tbody tr:last-child td { padding-bottom: 7px; }
.value { white-space: pre-wrap; }
.triple { font-size: 13px; overflow-wrap: anywhere; }
.suspect { color: var(--tone); font-weight: 600; }
.cell { display: inline-block; margin-right: 18px; }
.cell .soft { margin-right: 6px; font-size: 12px; }
figure { margin: 12px 0 0; }
figcaption { display: flex; margin-top: 3px; justify-content: space-between; gap: 12px; color: var(--soft); font-size: 12px; }
ul { margin: 10px 0 0; padding-left: 18px; font-size: 14px; }
)css";

constexpr int spread_height = 20;
constexpr std::size_t widest_value_on_page = 400;

std::string tone_of(Status status) { return std::string(status_name(status)); }

void add_diagnostic(Markup& page, const Diagnostic& error) {
  const std::string rendered = render(error);
  page.open("pre");
  for (std::string_view rest = rendered; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
    page.text(rest.substr(0, rest.find('\n'))).trusted("\n");
  }
  page.close();
}

std::string verdict(const CheckReport& report) {
  const auto share = [&](Status status) {
    return fmt::format("{} of {}", with_commas(report.count_rules(status)), counted(report.rules.size(), "rule"));
  };
  if (report.count_rules(Status::error) > 0) return share(Status::error) + " could not run";
  if (!report.errors.empty()) return "The check could not be completed";
  if (report.count_rules(Status::fail) > 0) return share(Status::fail) + " failed";
  if (report.failed()) return "Some of the data is flawed";
  const bool warned = report.count_rules(Status::warn) > 0 ||
                      std::ranges::count(report.sources, Status::warn, &SourceReport::status) > 0;
  return warned ? "Passed, with warnings" : "Every rule passed";
}

void add_summary(Markup& page, const CheckReport& report) {
  page.element("p", "Data check · " + report.rules_file, {{"class", "soft"}}).element("h1", verdict(report));
  page.element("p", fmt::format("{} UTC · took {}", report.time, seconds_text(report.seconds)), {{"class", "soft"}});

  constexpr std::array<std::string_view, 5> captions{"could not run", "failed", "warned", "passed", "not run"};
  std::vector<ChartMark> marks;
  page.open("div", {{"class", "tiles"}});
  for (const Status status : {Status::error, Status::fail, Status::warn, Status::pass, Status::not_run}) {
    const std::size_t count = report.count_rules(status);
    const std::string_view caption = captions.at(static_cast<std::size_t>(status));
    if (count == 0 && (status == Status::error || status == Status::not_run)) continue;
    add_tile(page, with_commas(count), caption, count > 0 ? status_name(status) : "");
    marks.push_back({count, fmt::format("{} {}", counted(count, "rule"), caption), tone_of(status)});
  }
  for (const auto& [count, unit] : source_totals(report)) {
    const auto sources = std::ranges::count(report.sources, unit == "triple", &SourceReport::is_graph);
    add_tile(page, with_commas(count), fmt::format("{}s in {}", unit, counted(sources, "source")));
  }
  page.close();
  add_bar(page, marks, report.rules.size(), status_counts(report));
}

bool has_card(const RuleReport& rule) { return rule.status < Status::pass; }

std::string anchor_of(const CheckReport& report, const RuleReport& rule) {
  return fmt::format("rule-{}", &rule - report.rules.data() + 1);
}

void add_overview_row(Markup& page, const CheckReport& report, const RuleReport& rule) {
  page.trusted("\n").open("tbody", {{"class", tone_of(rule.status)}}).open("tr").open("td");
  add_badge(page, rule.status);
  page.close().open("td").open("a", {{"href", has_card(rule) ? "#" + anchor_of(report, rule) : ""}});
  page.element("b", rule.name).close().element("small", rule.title());
  if (!has_card(rule)) {
    for (const std::string& note : notes_of(rule)) page.element("small", "Note: " + note);
  }
  page.close().element("td", rule.tally, {{"class", "number"}}).open("td", {{"class", "share"}});
  const bool has_rows = rule.evaluated() && rule.table_rows > 0;
  if (has_rows) {
    const std::uint64_t others = rule.rows - rule.excess;
    const std::array marks{
        ChartMark{rule.excess, fmt::format("{} of {}", with_commas(rule.excess), counted(rule.table_rows, "row"))},
        ChartMark{others, counted(others, "row that they clash with", "rows that they clash with"), "majority"}};
    add_bar(page, marks, rule.table_rows, marks.front().label);
  }
  page.close().element("td", has_rows ? percent_text(rule.excess, rule.table_rows) : "", {{"class", "number soft"}});
  page.close().close();
}

void add_overview(Markup& page, const CheckReport& report) {
  if (report.rules.empty()) return;
  page.element("h2", "Rules").open("div", {{"class", "card overview scroll"}}).open("table").open("thead").open("tr");
  page.element("th", "Rule", {{"colspan", "2"}}).element("th", "Found", {{"class", "number"}});
  page.element("th", "Rows to look at", {{"colspan", "2"}}).close().close();
  for (const RuleReport* rule : report.rules_by_status()) add_overview_row(page, report, *rule);
  page.close().close();
}

void add_cells(Markup& page, const ShownCells& cells) {
  for (const ShownCell& cell : cells) add_cell(page, cell, cell.state == State::misfit);
}

void add_triples(Markup& page, const ShownRow& row) {
  for (const ShownTriple& triple : row.triples) {
    page.open("tr").element("td", place_text(triple.place), {{"class", "variant soft"}});
    page.open("td", {{"colspan", "2"}}).element("code", triple.text, {{"class", "triple"}}).close().close();
  }
  if (const auto more = more_triples_text(row, row.triples.size())) {
    page.open("tr").element("td", *more, {{"class", "variant soft"}, {"colspan", "3"}}).close();
  }
}

void add_variant(Markup& page, const ShownGroup& group, const ShownGroup::Variant& variant) {
  const ShownGroup::Variant& commonest = group.variants.front();
  const bool outvoted = variant.rows.count < commonest.rows.count;
  page.open("tr").open("td", {{"class", variant.cells.empty() ? "" : "variant"}});
  if (variant.cells.empty()) add_cells(page, group.key);
  for (const std::size_t i : disputed_columns(group)) {
    add_cell(page, variant.cells[i], outvoted && variant.cells[i].spelling != commonest.cells[i].spelling);
  }
  page.close().element("td", with_commas(variant.rows.count));
  if (variant.solutions.empty()) {
    page.element("td", places_text(variant.rows), {{"class", "soft"}}).close();
    return;
  }
  page.element("td", variant.rows.count > variant.solutions.size() ? "such as" : "", {{"class", "soft"}}).close();
  for (const ShownRow& solution : variant.solutions) add_triples(page, solution);
}

void add_groups(Markup& page, const RuleReport& rule) {
  const bool disagree = !rule.groups.front().variants.front().cells.empty();
  add_heads(page, "groups", {disagree ? "What the rows share, and what they say" : "Repeated key", "Rows", "Where"});
  for (const ShownGroup& group : rule.groups) {
    page.trusted("\n").open("tbody");
    if (disagree) {
      add_cells(page.open("tr").open("td", {{"colspan", "3"}}), group.key);
      page.close().close();
    }
    for (const ShownGroup::Variant& variant : group.variants) add_variant(page, group, variant);
    if (group.variant_count > group.variants.size()) {
      const std::string more = "and " + counted(group.variant_count - group.variants.size(), "other value");
      page.open("tr").element("td", more, {{"class", "variant soft"}, {"colspan", "3"}}).close();
    }
    page.close();
  }
  page.close().close();
  if (rule.group_count > rule.groups.size()) {
    page.element("p", "and " + counted(rule.group_count - rule.groups.size(), "more group"), {{"class", "soft"}});
  }
}

void add_example(Markup& page, const ShownExample& example) {
  page.trusted("\n").open("tbody");
  for (const ShownRow& row : example.rows) {
    const bool lead = &row == example.rows.data();
    const bool often = lead && example.lead_violations > 1;
    page.open("tr").open("td").element("span", origin_text(row), {{"class", often ? "suspect" : ""}});
    if (example.rows.size() > 1) page.element("span", " as " + row.variable, {{"class", "soft"}});
    page.close();
    add_cells(page.open("td"), row.cells);
    page.close();
    std::string remark = lead ? example.problem : "";
    if (often)
      remark += fmt::format("{}in {}", remark.empty() ? "" : ", ", counted(example.lead_violations, "violation"));
    page.element("td", remark, {{"class", "number soft"}}).close();
    add_triples(page, row);
  }
  if (!example.computed.empty()) {
    page.open("tr").element("td", "computed", {{"class", "soft"}});
    add_cells(page.open("td"), example.computed);
    page.close().element("td", "").close();
  }
  page.close();
}

void add_examples(Markup& page, const RuleReport& rule) {
  const auto is_blank = [](const ShownExample& example) { return example.rows.empty() && example.computed.empty(); };
  if (std::ranges::all_of(rule.examples, is_blank)) return;
  add_heads(page, "examples", {"Example", "Values", ""});
  for (const ShownExample& example : rule.examples) add_example(page, example);
  page.close().close();
}

void add_spread(Markup& page, const RowSpread& spread) {
  const std::uint64_t slices = spread.slices.size();
  const auto first_row = [&](std::uint64_t slice) { return (slice * spread.table_rows + slices - 1) / slices + 1; };
  std::vector<ChartMark> marks;
  for (std::uint64_t i = 0; i < slices; ++i) {
    marks.push_back({spread.slices[i], fmt::format("{} of rows {} to {}", with_commas(spread.slices[i]),
                                                   with_commas(first_row(i)), with_commas(first_row(i + 1) - 1))});
  }
  const std::string caption = "where the rows involved lie in " + spread.source;
  page.open("figure");
  add_columns(page, marks, spread_height, caption);
  page.open("figcaption").element("span", "row 1").element("span", caption);
  page.element("span", "row " + with_commas(spread.table_rows)).close().close();
}

void add_rule_card(Markup& page, const CheckReport& report, const RuleReport& rule) {
  open_card(page, rule.status, anchor_of(report, rule), rule.name, rule.tally);
  if (!rule.description.empty()) page.element("p", rule.description);
  page.element("p", rule.sentence, {{"class", rule.description.empty() ? "" : "soft"}});
  for (const Diagnostic& error : rule.errors) add_diagnostic(page, error);
  add_list(page, rule.findings);
  if (rule.groups.empty()) {
    add_examples(page, rule);
  } else {
    add_groups(page, rule);
  }
  for (const RowSpread& spread : rule.spreads) add_spread(page, spread);
  add_list(page, notes_of(rule), "soft");
  page.close();
}

void add_source_card(Markup& page, const SourceReport& source) {
  std::string size = source.is_graph ? counted(source.rows, "triple")
                                     : counted(source.rows, "row") + ", " + counted(source.columns, "column");
  if (source.files > 1) size += ", " + counted(source.files, "file");
  open_card(page, source.status, "", source.name, source.status == Status::error ? source_title(source) : size);
  if (source.error) add_diagnostic(page, *source.error);
  std::vector<std::string> notes;
  for (const SourceNote& note : source.notes) notes.push_back(note_text(source, note));
  add_list(page, notes, source.status == Status::pass ? "soft" : "");
  page.close();
}

}  // namespace

void add_heads(Markup& page, const std::string& look, std::initializer_list<std::string_view> heads) {
  page.open("div", {{"class", "scroll"}}).open("table", {{"class", look}}).open("thead").open("tr");
  for (const std::string_view head : heads) page.element("th", head);
  page.close().close();
}

void add_list(Markup& page, const std::vector<std::string>& items, std::string_view look) {
  if (items.empty()) return;
  page.open("ul", {{"class", std::string(look)}});
  for (const std::string& item : items) page.element("li", item);
  page.close();
}

void add_badge(Markup& page, Status status) { page.element("span", status_badge(status), {{"class", "badge"}}); }

void add_value(Markup& page, const ShownCell& cell, const std::string& look) {
  page.element("span", value_text(cell, widest_value_on_page), {{"class", look}});
}

void add_cell(Markup& page, const ShownCell& cell, bool suspect) {
  page.open("span", {{"class", "cell"}}).element("span", cell.column, {{"class", "soft"}});
  add_value(page, cell, suspect ? "value suspect" : "value");
  page.close().text(" ");
}

void open_card(Markup& page, Status status, const std::string& anchor, std::string_view name, std::string_view tally) {
  page.trusted("\n").open("section", {{"class", "card finding " + tone_of(status)}, {"id", anchor}}).open("header");
  add_badge(page, status);
  page.element("h3", name).element("b", tally).close();
}

void add_other_errors(Markup& page, const CheckReport& report) {
  for (const Diagnostic& error : report.errors) {
    const auto same = [&](const Diagnostic& other) { return other.message == error.message; };
    const auto of_rule = [&](const RuleReport& rule) { return std::ranges::any_of(rule.errors, same); };
    const auto of_source = [&](const SourceReport& source) { return source.error && same(*source.error); };
    if (std::ranges::none_of(report.rules, of_rule) && std::ranges::none_of(report.sources, of_source)) {
      add_diagnostic(page, error);
    }
  }
}

Markup start_check_page(std::string_view title, std::string_view more_style) {
  return start_page(title, std::string(check_style).append(more_style));
}

void add_rules_and_sources(Markup& page, const CheckReport& report, std::string_view failures_heading) {
  add_overview(page, report);
  if (std::ranges::any_of(report.rules, has_card)) page.element("h2", failures_heading);
  for (const RuleReport* rule : report.rules_by_status()) {
    if (has_card(*rule)) add_rule_card(page, report, *rule);
  }
  if (!report.sources.empty()) page.element("h2", "Sources");
  for (const SourceReport& source : report.sources) add_source_card(page, source);
}

std::string to_html(const CheckReport& report) {
  Markup page = start_check_page(fmt::format("{} · {}", verdict(report), report.rules_file));
  add_summary(page, report);
  add_other_errors(page, report);
  add_rules_and_sources(page, report, "What to fix");
  return finish_page(std::move(page));
}

}  // namespace limno
