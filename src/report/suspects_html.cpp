#include <fmt/ranges.h>

#include "base/text.h"
#include "report/check_html.h"
#include "report/suspects_report.h"
#include "report/wording.h"

namespace limno {
namespace {

constexpr std::string_view suspects_style = R"css(
main { max-width: 1240px; }
.suspects tr + tr { border-top: 1px solid var(--line); }
.suspects td { padding-top: 9px; padding-bottom: 9px; }
.suspects td:first-child { width: 1%; }
.suspects td > div { width: max-content; max-width: 200px; }
.suspects small { display: block; color: var(--soft); font-size: 12px; }
.suspects .wrong { color: var(--tone); }
.suspects .right { color: var(--pass); }
.suspects .why { overflow-wrap: anywhere; }
.suspects .why b { color: var(--ink); font-weight: 600; }
@media (max-width: 860px) {
  .suspects, .suspects tbody { display: block; }
  .suspects thead, .suspects td:empty { display: none; }
  .suspects tr { display: flex; flex-wrap: wrap; gap: 4px 8px; align-items: baseline; padding: 12px 0; }
  .suspects td { max-width: 100%; padding: 0; }
  .suspects td:first-child { width: 72px; }
  .suspects td > div { width: auto; max-width: none; }
  .suspects .where { width: calc(100% - 80px); }
  .suspects .where small { display: inline-block; max-width: 100%; }
  .suspects .why small { font-size: 11px; }
  .suspects .right::before { content: "→ "; color: var(--soft); }
  .suspects .why { width: 100%; }
}
)css";

void add_grounds(Markup& page, const blame::Suspect& found, std::span<const std::string> rule_names) {
  page.open("td", {{"class", "why"}}).text(found.reason);
  if (!found.rules.empty()) {
    std::vector<std::string> rules;
    for (const std::uint32_t rule : found.rules) rules.push_back(rule_names[rule]);
    page.open("small", {{"title", fmt::format("{}", fmt::join(rules, ", "))}});
    if (found.violations > 0) page.element("b", counted(found.violations, "violation")).text(" of ");
    page.text(first_rules_text(found, rule_names)).close();
  }
  page.close();
}

void add_suspect_row(Markup& page, const ShownSuspect& suspect, const SuspectsReport& report) {
  const blame::Suspect& found = suspect.found;
  std::vector<std::string> terms;
  for (const std::string& term : suspect.triple) terms.push_back(term_text(term, report.prefixes));
  const std::string whole = terms.empty() ? "the whole row" : fmt::format("{}", fmt::join(terms, " "));
  page.open("tr", {{"class", found.likely ? "fail" : "warn"}});
  page.open("td").element("span", found.likely ? "LIKELY" : "MAYBE", {{"class", "badge"}}).close();
  page.open("td", {{"class", "where"}}).open("div");
  if (suspect.cell) page.element("b", suspect.cell->column).text(" ");
  page.element("small", short_place(suspect), {{"title", place_text(suspect.place)}}).close().close();
  page.open("td").element("div", suspect.cell ? value_text(*suspect.cell) : whole, {{"class", "value wrong"}}).close();
  page.open("td");
  if (found.suggestion || found.remove)
    page.element("div", suggestion_text(suspect, report.prefixes), {{"class", "value right"}});
  page.close();
  add_grounds(page, found, report.rule_names);
  page.close();
}

}  // namespace

std::string to_html(const SuspectsReport& report) {
  Markup page = start_check_page("Suspects", suspects_style);
  page.element("h1", "Suspects");
  std::vector<std::string> errors;
  for (const Diagnostic& error : report.errors) errors.push_back(in_one_line(error));
  add_list(page, errors, "error");
  if (!report.ranked) return finish_page(std::move(page));

  page.open("div", {{"class", "tiles"}});
  add_tile(page, with_commas(report.total), report.total == 1 ? "suspect" : "suspects");
  add_tile(page, with_commas(report.likely), "likely", report.likely > 0 ? "fail" : "");
  page.close();
  const std::span<const ShownSuspect> shown = report.worth_showing();
  if (shown.empty()) return finish_page(std::move(page));
  add_heads(page, "suspects", {"", "Place", "Value", "Suggestion", "Reason"});
  page.open("tbody");
  for (const ShownSuspect& suspect : shown) add_suspect_row(page, suspect, report);
  page.close().close().close();
  if (shown.size() < (report.only_likely ? report.likely : report.total)) {
    page.element("p", fmt::format("The first {} are shown; --all shows the rest.", with_commas(shown.size())),
                 {{"class", "soft"}});
  }
  return finish_page(std::move(page));
}

}  // namespace limno
