#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/charts.h"
#include "report/check_html.h"
#include "report/reconcile_report.h"
#include "report/wording.h"

namespace limno {
namespace {

constexpr std::string_view reconcile_style = R"css(
.tiles .card { flex-basis: 100px; }
.counts td { vertical-align: middle; }
.counts .share { width: 22%; min-width: 90px; }
.counts td:first-child { width: 1%; }
.zero { color: var(--soft); opacity: .5; }
.rows th:first-child { width: 28%; }
.rows th:last-child { width: 26%; }
.rows small { display: block; color: var(--soft); font-size: 13px; }
.change { display: block; }
.right { color: var(--pass); font-weight: 600; }
.patterns { padding: 8px 12px 8px 28px; background: var(--track); border-radius: 6px; }
)css";

std::string_view tone_of(warehouse::Verdict verdict) {
  using enum warehouse::Verdict;
  if (verdict == matched) return "pass";
  if (verdict == blocked) return "warn";
  return verdict == undecided ? "error" : "fail";
}

std::string anchor_of(std::size_t target, warehouse::Verdict verdict) {
  return fmt::format("{}-{}", verdict_name(verdict), target + 1);
}

// Of the rows that are expected and those that are not.
template <typename CountOf>
void add_share_bar(Markup& page, CountOf count_of) {
  std::vector<ChartMark> marks;
  std::uint64_t whole = 0;
  for (const warehouse::Verdict verdict : all_verdicts) {
    const std::uint64_t count = count_of(verdict);
    if (count == 0) continue;
    marks.push_back({count, with_commas(count) + " " + verdict_words(verdict), std::string(tone_of(verdict))});
    whole += count;
  }
  if (whole > 0) add_bar(page, marks, whole, marks.front().label + " of " + with_commas(whole));
}

void add_summary(Markup& page, const ReconcileReport& report) {
  const CheckReport& checks = report.checks;
  page.element("p", "Reconciliation · " + checks.rules_file, {{"class", "soft"}}).element("h1", headline(report));
  page.element("p", fmt::format("{} UTC · took {}", checks.time, seconds_text(checks.seconds)), {{"class", "soft"}});
  if (report.targets.empty()) return;
  page.open("div", {{"class", "tiles"}});
  for (const warehouse::Verdict verdict : report.verdicts_found()) {
    add_tile(page, with_commas(report.total(verdict)), verdict_words(verdict), tone_of(verdict));
  }
  if (report.source_conflicts > 0)
    add_tile(page, with_commas(report.source_conflicts),
             report.source_conflicts == 1 ? "source conflict" : "source conflicts", "fail");
  if (const std::size_t failed = checks.count_rules(Status::fail); failed > 0) {
    add_tile(page, with_commas(failed), failed == 1 ? "rule failed" : "rules failed", "fail");
  }
  page.close();
  add_share_bar(page, [&](warehouse::Verdict verdict) { return report.total(verdict); });
}

void add_count(Markup& page, const ReconcileReport& report, std::size_t index, warehouse::Verdict verdict) {
  const TargetReport& target = report.targets[index];
  const std::uint64_t count = target.count(verdict);
  if (count == 0 || verdict == warehouse::Verdict::matched) {
    page.element("td", with_commas(count), {{"class", count == 0 ? "number zero" : "number"}});
    return;
  }
  const bool has_card = std::ranges::count(target.groups, verdict, &FindingGroup::verdict) > 0;
  page.open("td", {{"class", fmt::format("number suspect {}", tone_of(verdict))}});
  page.element("a", with_commas(count), {{"href", has_card ? "#" + anchor_of(index, verdict) : ""}}).close();
}

void add_targets(Markup& page, const ReconcileReport& report) {
  if (report.targets.empty()) return;
  const std::vector<warehouse::Verdict> verdicts = report.verdicts_found();
  page.element("h2", "Targets").open("div", {{"class", "card counts scroll"}}).open("table").open("thead").open("tr");
  page.element("th", "Target", {{"colspan", "2"}});
  page.element("th", "expected", {{"class", "number"}}).element("th", "actual", {{"class", "number"}});
  const bool scoped = report.has_rows_out_of_scope();
  if (scoped) page.element("th", "out of scope", {{"class", "number"}});
  for (const warehouse::Verdict verdict : verdicts) page.element("th", verdict_words(verdict), {{"class", "number"}});
  page.element("th", "").close().close();
  for (std::size_t i = 0; i < report.targets.size(); ++i) {
    const TargetReport& target = report.targets[i];
    page.trusted("\n").open("tbody").open("tr").open("td", {{"class", std::string(status_name(target.status()))}});
    add_badge(page, target.status());
    page.close().open("td").element("b", target.name).close();
    page.element("td", with_commas(target.expected), {{"class", "number"}});
    page.element("td", with_commas(target.actual), {{"class", "number"}});
    if (scoped) page.element("td", with_commas(target.out_of_scope), {{"class", "number soft"}});
    for (const warehouse::Verdict verdict : verdicts) add_count(page, report, i, verdict);
    add_share_bar(page.open("td", {{"class", "share"}}), [&](warehouse::Verdict one) { return target.count(one); });
    page.close().close().close();
  }
  page.close().close();
}

void add_difference(Markup& page, const ShownFinding& finding, const ShownDifference& difference) {
  page.open("span", {{"class", "change"}}).element("span", difference.actual.column + " is ", {{"class", "soft"}});
  add_value(page, difference.actual, "value suspect");
  page.element("span", fmt::format(", {} ", objection(finding, difference)), {{"class", "soft"}});
  if (difference.expected.state != State::spoilt) add_value(page, difference.expected, "value right");
  page.close();
}

void add_derivation(Markup& page, const ShownDerivation& from) {
  if (!from.rows.empty()) page.element("small", "from " + source_rows_text(first_rows(from)));
  if (!from.maps.empty()) page.element("small", "by map " + from.maps.front());
}

void add_finding(Markup& page, const ShownFinding& finding) {
  const ShownCells& identity = identity_of(finding);
  page.trusted("\n").open("tbody").open("tr").open("td");
  for (const ShownCell& cell : identity) add_cell(page, cell, false);
  page.close().open("td");
  for (const ShownDifference& difference : finding.differences) add_difference(page, finding, difference);
  for (const ShownCell& cell : finding.verdict == warehouse::Verdict::unexpected ? finding.actual : finding.expected) {
    if (finding.differences.empty() && std::ranges::count(identity, cell.column, &ShownCell::column) == 0) {
      add_cell(page, cell, false);
    }
  }
  if (!finding.blocks.empty()) page.element("small", blocks_text(finding.blocks));
  if (!finding.hint.empty()) page.element("small", finding.hint);
  page.close().open("td").text(places_text(finding.rows));
  add_derivation(page, finding.from);
  page.close().close().close();
}

void add_rest(Markup& page, std::uint64_t count, std::size_t shown) {
  if (count > shown) page.element("p", fmt::format("and {} more", with_commas(count - shown)), {{"class", "soft"}});
}

void add_group(Markup& page, const std::string& target, const std::string& anchor, const FindingGroup& group) {
  open_card(page, group.status(), anchor, target, group_title(group));
  if (!group.blocks.empty() && group.count > 1) page.element("p", "That " + blocks_text(group.blocks) + ".");
  add_list(page, group.patterns, "patterns");
  if (!group.examples.empty()) {
    add_heads(page, "rows", {"Row", "Values", "Where"});
    for (const ShownFinding& example : group.examples) add_finding(page, example);
    page.close().close();
    add_rest(page, group.count, group.examples.size());
  }
  page.close();
}

void add_conflicts(Markup& page, const ReconcileReport& report) {
  if (report.source_conflicts == 0) return;
  open_card(page, Status::fail, "", "sources", conflicts_title(report.source_conflicts));
  page.element("p", "The comparison uses the first of the two values.", {{"class", "soft"}});
  add_heads(page, "rows", {"Row", "One value", "The other"});
  for (const ShownConflict& conflict : report.conflicts) {
    page.trusted("\n").open("tbody").open("tr").open("td");
    for (const ShownCell& cell : conflict.key) add_cell(page, cell, false);
    page.element("small", conflict.target + (conflict.map.empty() ? "" : ", by map " + conflict.map)).close();
    add_cell(page.open("td"), conflict.kept, false);
    add_derivation(page, conflict.kept_from);
    add_cell(page.close().open("td"), conflict.dropped, true);
    add_derivation(page, conflict.dropped_from);
    page.close().close().close();
  }
  page.close().close();
  add_rest(page, report.source_conflicts, report.conflicts.size());
  page.close();
}

void add_findings(Markup& page, const ReconcileReport& report) {
  const auto has_groups = [](const TargetReport& target) { return !target.groups.empty(); };
  if (report.source_conflicts == 0 && std::ranges::none_of(report.targets, has_groups)) return;
  page.element("h2", "What to fix");
  add_conflicts(page, report);
  for (std::size_t i = 0; i < report.targets.size(); ++i) {
    const TargetReport& target = report.targets[i];
    for (const FindingGroup& group : target.groups) add_group(page, target.name, anchor_of(i, group.verdict), group);
  }
}

}  // namespace

std::string to_html(const ReconcileReport& report) {
  Markup page = start_check_page(fmt::format("{} · {}", headline(report), report.checks.rules_file), reconcile_style);
  add_summary(page, report);
  add_other_errors(page, report.checks);
  add_targets(page, report);
  add_findings(page, report);
  add_rules_and_sources(page, report.checks, "Broken rules");
  return finish_page(std::move(page));
}

}  // namespace limno
