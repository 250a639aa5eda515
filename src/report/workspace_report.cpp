#include "report/workspace_report.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "report/unicode.h"
#include "report/wording.h"

namespace limno {
namespace {

using Line = std::vector<std::string>;

std::string_view changed_unit(const CheckReport& report) {
  return std::ranges::all_of(report.sources, &SourceReport::is_graph) ? "triple" : "row";
}

// "2 rows inserted, 1 deleted"
std::string rows_text(const CheckReport& report) {
  const UpdateSummary& update = *report.update;
  const std::string_view unit = changed_unit(report);
  std::vector<std::string> parts;
  for (const auto& [count, verb] : {std::pair{update.inserted, "inserted"}, std::pair{update.updated, "updated"},
                                    std::pair{update.deleted, "deleted"}}) {
    if (count > 0)
      parts.push_back(fmt::format("{} {}", parts.empty() ? counted(count, unit) : with_commas(count), verb));
  }
  if (update.new_rules) parts.emplace_back("all rules checked afresh");
  return parts.empty() ? fmt::format("no {} changed", unit) : fmt::format("{}", fmt::join(parts, ", "));
}

bool has_changed(const RuleReport& rule) { return rule.change && (rule.change->added > 0 || rule.change->removed > 0); }

// Of a rule that has changed. To people, a pair and its mirror image are one.
std::string shown_count(const RuleReport& rule, Count violations) {
  return with_commas(rule.change->mirrored ? violations / 2 : violations);
}

// The first column is set left, and the others right.
void write_table(TextWriter& out, const std::vector<Line>& lines) {
  constexpr std::size_t gap = 2;
  std::vector<std::size_t> widths(lines.front().size());
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], display_width(line[i]));
  }
  for (const Line& line : lines) {
    const bool is_head = &line == &lines.front();
    out.pad_to(gap).put(line[0], is_head ? Tone::faint : Tone::strong);
    std::size_t end = gap + widths[0];
    for (std::size_t i = 1; i < line.size(); ++i) {
      end += gap + widths[i];
      out.pad_to(end - display_width(line[i])).put(line[i], is_head ? Tone::faint : Tone::plain);
    }
    out.end_line();
  }
}

}  // namespace

void write_changes(TextWriter& out, const CheckReport& report) {
  std::vector<Line> lines{{"violations", "added", "removed", "now"}};
  for (const RuleReport& rule : report.rules) {
    if (!has_changed(rule)) continue;
    lines.push_back({rule.name, shown_count(rule, rule.change->added), shown_count(rule, rule.change->removed),
                     shown_count(rule, rule.violations)});
  }
  const bool any = lines.size() > 1;
  if (out.quiet() && !any) return;
  // The violations of a rule that is gone went with it.
  const char* const none =
      report.update->new_rules ? "; none gained or lost a violation" : "; no violation came or went";
  const UpdateSummary& update = *report.update;
  if (!any && !update.new_rules && update.inserted + update.updated + update.deleted == 0) {
    out.paragraph(fmt::format("No {} changed, and no violation came or went", changed_unit(report)), Tone::strong);
    out.end_line();
    return;
  }
  // A cluster stores nothing.
  const char* const outcome = report.of_workspace ? "Committed" : "With the change";
  out.paragraph(fmt::format("{}: {}{}", outcome, rows_text(report), any ? "" : none), Tone::strong);
  if (any) write_table(out, lines);
  out.end_line();
}

std::vector<const RuleReport*> rules_as_before(const CheckReport& report) {
  std::vector<const RuleReport*> rules;
  if (!report.update || !report.of_workspace || report.update->new_rules || !report.fit_screen) return rules;
  for (const RuleReport& rule : report.rules) {
    if (rule.evaluated() && !has_changed(rule)) rules.push_back(&rule);
  }
  return rules;
}

void write_old_failures(TextWriter& out, std::span<const RuleReport* const> as_before) {
  std::vector<std::string> names;
  for (const RuleReport* rule : as_before) {
    if (rule->status != Status::pass) names.push_back(rule->name);
  }
  if (names.empty()) return;
  constexpr std::size_t most_named = 3;
  const std::size_t named = std::min(names.size(), most_named);
  const std::string more = named < names.size() ? fmt::format(" and {} more", names.size() - named) : "";
  out.paragraph(fmt::format("Broken as before: {}{}; `limno status` shows how.",
                            fmt::join(std::span(names).first(named), ", "), more));
}

void write_batch_line(TextWriter& out, const CheckReport& report) {
  if (out.quiet() && std::ranges::none_of(report.rules, has_changed)) return;
  out.put(fmt::format("commit {}: {}", report.update->commit, rows_text(report)));
  for (const RuleReport& rule : report.rules) {
    if (!has_changed(rule)) continue;
    out.put(" · ").put(rule.name, Tone::strong);
    if (rule.change->added > 0) out.put(" +" + shown_count(rule, rule.change->added), Tone::bad);
    if (rule.change->removed > 0) out.put(" -" + shown_count(rule, rule.change->removed), Tone::good);
  }
  out.put(" · " + status_counts(report)).end_line();
}

void write_update_fields(JsonWriter& out, const UpdateSummary& update) {
  out.field("committed", update.committed).field("commit", update.commit);
  out.field("inserted", update.inserted).field("updated", update.updated).field("deleted", update.deleted);
}

void write_history(TextWriter& out, std::span<const PastResult> history) {
  constexpr std::size_t most_commits = 8;
  history = history.last(std::min(history.size(), most_commits));
  std::vector<Line> lines{{"violations at commit"}};
  for (const auto& rule : history.back().violations) lines.push_back({rule.first});
  for (const PastResult& past : history) {
    lines.front().push_back(with_commas(past.commit));
    for (Line& line : std::span(lines).subspan(1)) {
      const auto rule = std::ranges::find_if(past.violations, [&](const auto& one) { return one.first == line[0]; });
      line.push_back(rule != past.violations.end() ? with_commas(rule->second) : "-");
    }
  }
  write_table(out, lines);
  out.end_line();
}

void write_history_field(JsonWriter& out, std::span<const PastResult> history) {
  out.key("history").begin_array();
  for (const PastResult& past : history) {
    out.begin_object().field("commit", past.commit).field("time", past.time).key("violations").begin_object();
    for (const auto& [rule, violations] : past.violations) out.field(rule, violations);
    out.end().end();
  }
  out.end();
}

void write_pending_field(JsonWriter& out, const PendingWork& pending) {
  const auto write_items = [&](std::string_view key, const std::vector<PendingWork::Item>& items) {
    out.key(key).begin_array();
    for (const auto& item : items) out.begin_object().field("name", item.name).field("change", item.change).end();
    out.end();
  };
  out.key("pending").begin_object();
  write_items("rules", pending.rules);
  write_items("sources", pending.sources);
  out.field("rules_file", pending.rules_file).end();
}

}  // namespace limno
