#include "report/entities_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/wording.h"
#include "rules/match_call.h"
#include "rules/vocabulary.h"

namespace limno {
namespace {

using resolution::Merge;

constexpr std::size_t shown_merges = 3, merge_indent = 6;

RowPlace place_of(const resolution::Resolution& resolved, resolution::Node node) {
  const auto& [table, first_node] = resolved.part_of(node);
  return row_place(*table, node - first_node);
}

// The merges with the lowest scores are those most worth a look.
void keep_weakest(std::vector<Merge>& weakest, const Merge& merge) {
  weakest.insert(std::ranges::upper_bound(weakest, merge.score, {}, &Merge::score), merge);
  if (weakest.size() > shown_merges) weakest.pop_back();
}

void write_rule(TextWriter& out, const EntitiesReport::Rule& rule, std::size_t name_width) {
  const bool broken = rule.violations > 0;
  if (out.quiet() && !broken) return;
  if (broken) {
    out.put("WARN", Tone::doubtful);
  } else {
    out.put(rule.merges_rows ? "SAME" : "APART", Tone::good);
  }
  out.pad_to(merge_indent).put(rule.name, Tone::strong).pad_to(merge_indent + name_width + 2);
  out.paragraph(rule.merges_rows ? fmt::format("{}: {}", rule.title, counted(rule.merges, "merge")) : rule.title);
  for (const EntitiesReport::ShownMerge& merge : rule.weakest) {
    const std::string score = merge.score ? fmt::format(", score {:.3f}", *merge.score) : "";
    out.pad_to(merge_indent)
        .paragraph(fmt::format("{} with {}{}", place_text(merge.first), place_text(merge.second), score));
  }
  if (rule.violation) {
    out.pad_to(merge_indent)
        .paragraph(fmt::format("{} within entities, such as {} with {}; such rows share an entity value or were merged "
                               "before the rule held",
                               counted(rule.violations, "violation"), place_text(rule.violation->first),
                               place_text(rule.violation->second)));
  }
  for (const std::string& note : rule.notes) out.pad_to(merge_indent).paragraph("note: " + note, Tone::faint);
}

void write_rule(JsonWriter& out, const EntitiesReport::Rule& rule) {
  out.begin_object().field("name", rule.name).field("kind", rule.merges_rows ? "duplicate" : "mismatch");
  out.field("merges", rule.merges).field("violations", rule.violations).field("notes", rule.notes).end();
}

}  // namespace

void EntitiesReport::describe(const BoundProgram& bound, const resolution::PairRules& pair_rules,
                              const resolution::Resolution& resolved) {
  rows = resolved.entity_of.size();
  entities = resolved.entities;
  auto sizes = Buffer<std::uint32_t>::zeroed(entities);
  for (const std::uint32_t entity : resolved.entity_of) largest = std::max<std::uint64_t>(largest, ++sizes[entity]);
  merged_rows = rows - static_cast<std::uint64_t>(std::ranges::count(sizes, 1U));

  std::vector<Rule> all(bound.program.rules.size());
  const auto index_of = [&](const resolution::PairRule& rule) {
    return static_cast<std::size_t>(rule.rule - bound.program.rules.data());
  };
  for (const resolution::PairRule& rule : pair_rules.merges) all[index_of(rule)].merges_rows = true;
  for (std::size_t i = 0; i < pair_rules.forbids.size(); ++i) {
    Rule& rule = all[index_of(pair_rules.forbids[i])];
    rule.forbids = true;
    const auto& [violations, first, second] = resolved.broken[i];
    rule.violations += violations;
    if (violations > 0) rule.violation = ShownMerge{place_of(resolved, first), place_of(resolved, second)};
  }
  std::vector<std::vector<Merge>> weakest(all.size());
  for (const Merge& merge : resolved.merges) {
    rounds = merge.round;
    if (merge.round == 0) {
      ++given_merges;
      continue;
    }
    const std::size_t index = index_of(pair_rules.merges[merge.rule]);
    ++all[index].merges;
    keep_weakest(weakest[index], merge);
  }

  for (const BoundRule& written_rule : bound.rules) {
    const std::size_t index = written_rule.index.value_or(all.size());
    if (index == all.size() || !(all[index].merges_rows || all[index].forbids)) continue;
    Rule& rule = rules.emplace_back(std::move(all[index]));
    rule.name = written_rule.name;
    rule.title = written_rule.description.empty() ? written_rule.phrase : written_rule.description;
    rule.notes = ir::model_notes(bound.program, bound.program.rules[index]);
    for (const Merge& merge : weakest[index]) {
      rule.weakest.push_back({place_of(resolved, merge.first), place_of(resolved, merge.second),
                              merge.score == resolution::certain ? std::nullopt : std::optional(merge.score)});
    }
  }
}

void EntitiesReport::write_text(TextWriter& out) const {
  if (written.empty()) return;
  std::size_t name_width = 0;
  for (const Rule& rule : rules) name_width = std::max(name_width, count_code_points(rule.name));
  for (const Rule& rule : rules) write_rule(out, rule, name_width);
  if (out.quiet()) return;
  for (const SourceReport& source : sources) {
    for (const SourceNote& note : source.notes) {
      // The graver ones are among the remarks.
      if (note.severity != Severity::note) continue;
      out.put("NOTE", Tone::faint)
          .pad_to(merge_indent)
          .put(source.name)
          .put("  ")
          .pad_to(merge_indent + name_width + 2);
      out.paragraph(note_text(source, note), Tone::faint);
    }
  }
  out.end_line();
  if (given_merges > 0) out.paragraph(counted(given_merges, "merge came", "merges came") + " from equal entity values");
  std::string summary = fmt::format("{} in {}", counted(entities, "entity", "entities"), counted(rows, "row"));
  if (merged_rows > 0) {
    summary += fmt::format(" · {} merged, at most {} into one", counted(merged_rows, "row"), with_commas(largest));
  }
  if (rounds > 1) summary += " · " + counted(rounds, "round");
  out.paragraph(summary + " · " + seconds_text(seconds), Tone::strong);
  out.paragraph("Wrote " + listed(written));
}

void EntitiesReport::write_fields(JsonWriter& out) const {
  out.field("rows", rows).field("entities", entities).field("merged_rows", merged_rows);
  out.field("largest", largest).field("rounds", rounds).key("sources").begin_array();
  for (const SourceReport& source : sources) write_source(out, source);
  out.end().key("rules").begin_array();
  for (const Rule& rule : rules) write_rule(out, rule);
  out.end().field("seconds", std::round(seconds * 1e6) / 1e6);
}

}  // namespace limno
