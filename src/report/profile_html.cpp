#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "report/charts.h"
#include "report/check_html.h"
#include "report/profile_report.h"

namespace limno {
namespace {

constexpr std::string_view profile_style = R"css(
.column { display: grid; grid-template-columns: minmax(0, 4fr) minmax(0, 5fr) minmax(0, 5fr); gap: 12px 32px;
  content-visibility: auto; contain-intrinsic-size: auto 170px; }
@media (max-width: 760px) { .column { grid-template-columns: minmax(0, 1fr); } }
@media print { .column { content-visibility: visible; } }
.column h3 { margin-bottom: 8px; overflow-wrap: anywhere; }
.column h3 small { margin-left: 8px; color: var(--soft); font-size: 13px; font-weight: 400; }
h4 { margin: 2px 0 6px; color: var(--soft); font-size: 12px; font-weight: 600; }
dl { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 0 12px; margin: 8px 0 0; font-size: 13px; }
dt { color: var(--soft); }
dd { margin: 0; text-align: right; font-variant-numeric: tabular-nums; }
.ranking { font-size: 13px; }
.ranking td { padding: 2px 10px 2px 0; vertical-align: middle; }
.ranking .value { font-size: 12px; white-space: pre-wrap; overflow-wrap: anywhere; }
.ranking .share { width: 48px; }
.ranking .number { width: 1%; padding-right: 0; }
.listing { margin-top: 8px; font-size: 13px; }
.listing .value { font-size: 12px; }
.listing .share { width: 64px; min-width: 64px; vertical-align: middle; }
.listing .number { width: 1%; }
.listing tr + tr { border-top: 1px solid var(--line); }
figure { margin: 0; }
figcaption { display: flex; justify-content: space-between; gap: 12px; color: var(--soft); font-size: 12px; }
ul { margin: 10px 0; padding-left: 18px; font-size: 14px; }
li { color: var(--tone, inherit); }
.column ul { grid-column: 1 / -1; margin: 0; }
)css";

constexpr int histogram_height = 84;

std::string rounded_text(double real) {
  return std::abs(real) >= 1e5 && std::abs(real) < 1e15 ? fmt::format("{:.0f}", real) : fmt::format("{:.6g}", real);
}

std::string with_share(std::uint64_t count, std::uint64_t rows) {
  return count == 0 ? "0" : fmt::format("{} ({})", with_commas(count), percent_text(count, rows));
}

void add_facts(Markup& page, const ColumnProfile& column, std::uint64_t rows) {
  const Field& field = column.field;
  std::string type(kind_name(field.type.kind));
  if (field.mostly) type += fmt::format(", mostly {}", kind_name(field.mostly->kind));
  page.open("div").open("h3").text(field.name).element("small", type).close();
  const std::vector<ChartMark> marks = {{column.values, counted(column.values, "value"), "pass"},
                                        {column.misfits, counted(column.misfits, "misfit"), "fail"}};
  add_bar(page, marks, rows, fmt::format("{} of {} have a value", with_commas(column.values), counted(rows, "row")));

  const auto fact = [&](std::string_view name, const std::string& text) {
    page.element("dt", name).element("dd", text);
  };
  page.open("dl");
  fact("Nulls", with_share(column.nulls, rows));
  if (column.misfits > 0) fact("Misfits", with_share(column.misfits, rows));
  fact("Distinct", with_commas(column.distinct));
  if (column.min && column.max) {
    fact("Least", shown_value(field.type.kind, *column.min));
    fact("Greatest", shown_value(field.type.kind, *column.max));
  }
  if (column.mean && std::isfinite(*column.mean)) fact("Mean", rounded_text(*column.mean));
  if (column.median && std::isfinite(*column.median)) fact("Median", rounded_text(*column.median));
  if (column.min_length && column.max_length) {
    const std::string shortest = with_commas(*column.min_length);
    fact("Length",
         column.min_length == column.max_length ? shortest : shortest + " to " + with_commas(*column.max_length));
  }
  page.close().close();
}

void add_ranked(Markup& page, const std::string& text, const std::string& hover, std::uint64_t count,
                std::uint64_t rows) {
  page.open("tr").element("td", text, {{"class", "value"}, {"title", hover}}).open("td", {{"class", "share"}});
  const std::string share = percent_text(count, rows) + " of rows";
  add_bar(page, std::vector<ChartMark>{{count, share}}, rows, share);
  page.close().element("td", with_commas(count), {{"class", "number"}}).close();
}

void add_common(Markup& page, const ColumnProfile& column, std::uint64_t rows) {
  page.open("div").element("h4", "Commonest values");
  if (column.common.empty())
    page.element("p", column.values == 0 ? "There are no values." : "No value repeats.", {{"class", "soft"}});
  page.open("table", {{"class", "ranking"}});
  for (const CommonValue& value : column.common) {
    add_ranked(page, shown_value(column.field.type.kind, value.text), "", value.count, rows);
  }
  page.close().close();
}

void add_patterns(Markup& page, const ColumnProfile& column, std::uint64_t rows) {
  page.open("div").element("h4", "Commonest patterns").open("table", {{"class", "ranking"}});
  for (const CommonPattern& pattern : column.patterns) {
    add_ranked(page, pattern.regex, "such as " + shown_value(Kind::text, pattern.example), pattern.count, rows);
  }
  page.close().close();
}

void add_histogram(Markup& page, const ColumnProfile& column) {
  std::vector<ChartMark> marks;
  for (const HistogramBin& bin : column.histogram) {
    marks.push_back({bin.count, fmt::format("{} from {}, below {}", counted(bin.count, "value"), bin.from, bin.below)});
  }
  page.open("figure").element("h4", "Histogram");
  add_columns(page, marks, histogram_height, "Histogram of " + column.field.name);
  page.open("figcaption").element("span", column.histogram.front().from).element("span", column.histogram.back().below);
  page.close().close();
}

void add_column(Markup& page, const ColumnProfile& column, std::uint64_t rows) {
  page.trusted("\n").open("section", {{"class", "card column"}});
  add_facts(page, column, rows);
  add_common(page, column, rows);
  if (!column.patterns.empty()) add_patterns(page, column, rows);
  if (!column.histogram.empty()) add_histogram(page, column);
  if (column.misfits > 0) {
    page.open("ul", {{"class", "fail"}});
    for (const CommonMisfit& misfit : column.common_misfits) page.element("li", "Misfit " + misfit_text(misfit));
    page.close();
  }
  page.close();
}

std::string anchor_of(const ProfileReport& report, const SourceProfile& profile) {
  return fmt::format("source-{}", &profile - report.sources.data() + 1);
}

void add_source(Markup& page, const ProfileReport& report, const SourceProfile& profile) {
  const SourceReport& source = profile.source;
  if (report.sources.size() > 1) {
    page.trusted("\n").element("h2", source.name, {{"id", anchor_of(report, profile)}});
    page.element("p", profile.location + " · " + size_text(profile), {{"class", "soft"}});
  }
  page.open("ul");
  if (source.error) page.element("li", in_one_line(*source.error), {{"class", "error"}});
  for (const SourceNote& note : source.notes)
    page.element("li", note.text, {{"class", note.severity == Severity::note ? "" : "warn"}});
  page.close();
  for (const ColumnProfile& column : profile.columns) add_column(page, column, source.rows);
  if (profile.graph) add_graph(page, *profile.graph);
}

void add_contents(Markup& page, const ProfileReport& report) {
  page.open("div", {{"class", "card scroll"}}).open("table").open("thead").open("tr").element("th", "Source");
  for (const std::string_view head : {"Rows", "Columns", "Misfits", "Notes"})
    page.element("th", head, {{"class", "number"}});
  page.close().close();
  for (const SourceProfile& profile : report.sources) {
    const SourceReport& source = profile.source;
    page.trusted("\n").open("tbody", {{"class", std::string(status_name(source.status))}}).open("tr").open("td");
    page.open("a", {{"href", "#" + anchor_of(report, profile)}}).element("b", label_of(report, profile)).close();
    if (source.status != Status::pass) add_badge(page.text(" "), source.status);
    page.close();
    for (const std::uint64_t count :
         {source.rows, std::uint64_t{source.columns}, source.misfits, std::uint64_t{source.notes.size()}}) {
      page.element("td", source.error ? "" : with_commas(count), {{"class", "number"}});
    }
    page.close().close();
  }
  page.close().close();
}

void add_totals(Markup& page, const ProfileReport& report) {
  std::uint64_t rows = 0, columns = 0, nulls = 0, misfits = 0;
  std::uint64_t graphs = 0, triples = 0, subjects = 0, classes = 0, properties = 0;
  for (const SourceProfile& profile : report.sources) {
    if (profile.graph) {
      const GraphSummary& summary = profile.graph->summary;
      ++graphs;
      triples += summary.triples;
      subjects += summary.subjects;
      classes += summary.classes.size();
      properties += summary.properties.size();
      continue;
    }
    rows += profile.source.rows;
    columns += profile.columns.size();
    misfits += profile.source.misfits;
    for (const ColumnProfile& column : profile.columns) nulls += column.nulls;
  }
  page.open("div", {{"class", "tiles"}});
  if (graphs > 0) {
    add_tile(page, with_commas(triples), triples == 1 ? "triple" : "triples");
    add_tile(page, with_commas(subjects), subjects == 1 ? "subject" : "subjects");
    add_tile(page, with_commas(classes), classes == 1 ? "class" : "classes");
    add_tile(page, with_commas(properties), properties == 1 ? "property" : "properties");
  }
  if (graphs < report.sources.size()) {
    add_tile(page, with_commas(rows), rows == 1 ? "row" : "rows");
    add_tile(page, with_commas(columns), columns == 1 ? "column" : "columns");
    add_tile(page, with_commas(nulls), nulls == 1 ? "null" : "nulls");
    add_tile(page, with_commas(misfits), misfits == 1 ? "misfit" : "misfits", misfits > 0 ? "fail" : "");
  }
  page.close();
}

}  // namespace

std::string to_html(const ProfileReport& report) {
  const bool single = report.sources.size() == 1;
  const std::string title = single ? report.sources[0].source.name : counted(report.sources.size(), "source");
  Markup page = start_page("Profile of " + title, profile_style);
  page.element("p", single ? "Data profile · " + report.sources[0].location : "Data profile", {{"class", "soft"}})
      .element("h1", title);
  page.element("p", fmt::format("{} UTC · took {}", report.time, seconds_text(report.seconds)), {{"class", "soft"}});
  add_totals(page, report);
  if (!single) add_contents(page, report);
  for (const SourceProfile& profile : report.sources) add_source(page, report, profile);
  return finish_page(std::move(page));
}

}  // namespace limno
