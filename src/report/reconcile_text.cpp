#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "report/check_text.h"
#include "report/reconcile_report.h"
#include "report/unicode.h"
#include "report/wording.h"

namespace limno {
namespace {

constexpr std::size_t hanging = 4;
constexpr std::size_t finding_indent = 6;  // as under a rule
constexpr std::size_t summary_lines = 5, fewest_rule_lines = 4;

// The findings of one kind in one target, or the conflicts among the sources.
struct Section {
  Status status = Status::fail;
  std::string name, title;
  std::vector<std::string> patterns;
  std::vector<Passage> passages;
  std::uint64_t count = 0, blocked = 0;
};

Passage brief_passage(const ShownFinding& finding) {
  const std::string from = finding.from.rows.empty() ? "" : ", from " + place_text(finding.from.rows.front());
  return {finding_text(finding) + from};
}

// The check of the target's key, if it has nothing to add to these findings.
const RuleReport* echo_of(const ReconcileReport& report, const TargetReport& target, const FindingGroup& group) {
  if (group.repeated_keys == 0) return nullptr;
  const auto rule = std::ranges::find(report.checks.rules, target.name + ".key", &RuleReport::name);
  return rule != report.checks.rules.end() && rule->group_count == group.repeated_keys ? &*rule : nullptr;
}

std::vector<const RuleReport*> echoes_of(const ReconcileReport& report) {
  std::vector<const RuleReport*> echoes;
  for (const TargetReport& target : report.targets) {
    for (const FindingGroup& group : target.groups) {
      if (const RuleReport* echo = echo_of(report, target, group)) echoes.push_back(echo);
    }
  }
  return echoes;
}

// What affects most rows comes first. Conflicts come before that, since the rest is built on a guess at which source
// row is right.
std::vector<Section> sections_of(const ReconcileReport& report, bool brief) {
  std::vector<Section> sections;
  for (const TargetReport& target : report.targets) {
    for (const FindingGroup& group : target.groups) {
      Section section{group.status(), target.name,           group_title(group), group.patterns, {},
                      group.count,    total_of(group.blocks)};
      if (const RuleReport* echo = echo_of(report, target, group)) section.title += ", which fails " + echo->name;
      // One example says so itself.
      const bool told = group.count == 1 && !brief && !group.examples.empty();
      if (!group.blocks.empty() && !told) section.title += "; that " + blocks_text(group.blocks);
      std::ranges::transform(group.examples, std::back_inserter(section.passages),
                             brief ? brief_passage : finding_lines);
      sections.push_back(std::move(section));
    }
  }
  std::ranges::stable_sort(sections, std::ranges::greater(),
                           [](const Section& one) { return one.count + one.blocked; });
  if (report.source_conflicts == 0) return sections;
  Section conflicts{
      .name = "sources", .title = conflicts_title(report.source_conflicts), .count = report.source_conflicts};
  std::ranges::transform(report.conflicts, std::back_inserter(conflicts.passages), conflict_passage);
  sections.insert(sections.begin(), std::move(conflicts));
  return sections;
}

std::size_t count_lines(const std::vector<Section>& sections) {
  std::size_t lines = 0;
  for (const Section& section : sections) {
    lines += 1 + section.patterns.size();
    for (const Passage& passage : section.passages) lines += passage.size();
  }
  return lines;
}

// Each section keeps one example. False if that is still too much.
bool fit_to_lines(std::vector<Section>& sections, std::size_t lines) {
  while (count_lines(sections) > lines) {
    const auto longest = std::ranges::max_element(sections.rbegin(), sections.rend(), {},
                                                  [](const Section& section) { return section.passages.size(); });
    if (longest->passages.size() <= 1) return false;
    longest->passages.pop_back();
  }
  return true;
}

// The least sections give way to one line, since the table of counts has them too.
void merge_last(std::vector<Section>& sections, std::size_t lines) {
  Section rest{.name = "…"};
  std::vector<std::string> names;
  while (sections.size() > 1 && count_lines(sections) + 1 > lines) {
    rest.count += sections.back().count;
    if (std::ranges::count(names, sections.back().name) == 0) names.insert(names.begin(), sections.back().name);
    sections.pop_back();
  }
  if (names.empty()) return;
  rest.title = fmt::format("{} in {}", counted(rest.count, "more finding"), fmt::join(names, ", "));
  sections.push_back(std::move(rest));
}

void write_sections(TextWriter& out, const std::vector<Section>& sections) {
  std::size_t badge = 0, name = 0;
  for (const Section& section : sections) {
    badge = std::max(badge, status_badge(section.status).size() + column_gap);
    name = std::max(name, display_width(section.name) + column_gap);
  }
  for (const Section& section : sections) {
    out.put(status_badge(section.status), status_tone(section.status)).pad_to(badge);
    out.put(section.name, Tone::strong).pad_to(badge + name).paragraph(section.title, Tone::strong);
    for (const std::string& pattern : section.patterns)
      out.pad_to(finding_indent).paragraph(pattern, Tone::doubtful, hanging);
    for (const Passage& passage : section.passages) {
      for (const std::string& line : passage) {
        out.pad_to(finding_indent).paragraph(line, &line == passage.data() ? Tone::plain : Tone::faint, hanging);
      }
    }
  }
}

void write_counts(TextWriter& out, const ReconcileReport& report) {
  const bool scoped = report.has_rows_out_of_scope();
  const std::vector<warehouse::Verdict> verdicts = report.verdicts_found();
  std::vector<std::vector<std::string>> rows{{"target", "expected", "actual"}};
  if (scoped) rows.front().emplace_back("out of scope");
  const std::size_t first_fault = rows.front().size() + 1;  // the column after `matched`
  for (const warehouse::Verdict verdict : verdicts) rows.front().push_back(verdict_words(verdict));
  for (const TargetReport& target : report.targets) {
    rows.push_back({target.name, with_commas(target.expected), with_commas(target.actual)});
    if (scoped) rows.back().push_back(with_commas(target.out_of_scope));
    for (const warehouse::Verdict verdict : verdicts) rows.back().push_back(with_commas(target.count(verdict)));
  }
  std::vector<std::size_t> widths(rows.front().size());
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(row[i]));
  }
  for (const std::vector<std::string>& row : rows) {
    const bool is_head = &row == rows.data();
    out.put(row.front(), is_head ? Tone::faint : Tone::strong);
    std::size_t end = widths.front();
    for (std::size_t i = 1; i < row.size(); ++i) {
      end += column_gap + widths[i];
      const Tone tone = i >= first_fault ? Tone::bad : Tone::plain;
      out.pad_to(end - row[i].size()).put(row[i], is_head || row[i] == "0" ? Tone::faint : tone);
    }
    out.end_line();
  }
}

void write_summary(TextWriter& out, const ReconcileReport& report) {
  out.put(headline(report), report.failed() || !report.errors.empty() ? Tone::bad : Tone::good);
  if (!report.checks.rules.empty()) out.put(" · checks: " + status_counts(report.checks));
  for (const auto& [count, unit] : source_totals(report.checks)) out.put(" · " + counted(count, unit));
  out.put(" · " + seconds_text(report.checks.seconds)).end_line();
}

}  // namespace

void ReconcileReport::write_text(TextWriter& out) const {
  if (targets.empty() && checks.rules.empty() && checks.sources.empty()) return;
  const std::size_t room = screen_lines - std::min(screen_lines / 2, targets.size() + summary_lines);
  const std::vector<const RuleReport*> echoes = echoes_of(*this);
  const std::size_t for_findings = room - std::min(checks.rules.size() - echoes.size(), fewest_rule_lines);
  std::vector<Section> sections = sections_of(*this, false);
  if (checks.fit_screen && !fit_to_lines(sections, for_findings)) {
    sections = sections_of(*this, true);
    if (!fit_to_lines(sections, for_findings)) merge_last(sections, for_findings);
  }
  write_sections(out, sections);
  const WrittenEntries rules = write_entries(out, checks, room - std::min(room, count_lines(sections)), echoes);
  if (out.quiet()) return;

  if (!sections.empty() || rules.any) out.end_line();
  if (!targets.empty()) {
    write_counts(out, *this);
    out.end_line();
  }
  write_summary(out, *this);
  if (!checks.fit_screen) return;
  if (std::ranges::any_of(sections, [](const Section& section) { return section.count > section.passages.size(); })) {
    out.paragraph("Not every finding is shown: --examples N shows more, and --findings FILE lists all.", Tone::faint);
  } else if (rules.partial) {
    out.paragraph("Not every violation is shown: --examples N shows more.", Tone::faint);
  }
}

}  // namespace limno
