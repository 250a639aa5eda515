#include "report/discover_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "discover/rules_file.h"
#include "io/location.h"
#include "report/wording.h"

namespace limno {
namespace {

using FoundRule = DiscoverReport::Rule;

constexpr std::size_t most_sources_shown = 12, most_rules_shown = 8, most_notes_shown = 6;
constexpr std::size_t longest_sentence = 150;

// One word, whatever a shell would make of its characters.
std::string shell_word(const std::string& text) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./=:,+-";
  std::string word = text.starts_with('-') ? "./" : "";
  if (text.find_first_not_of(plain) == std::string::npos) return word + text;
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return '\'' + word + '\'';
}

std::string short_sentence(std::string text) {
  if (text.size() <= longest_sentence) return text;
  std::size_t end = longest_sentence;
  while (is_continuation_byte(text[end])) --end;
  return text.substr(0, end) + "…";
}

// "12 rules: 1 key, 3 dependency, 8 format"
std::string tally_of(const SourceReport& source, std::span<const FoundRule> rules) {
  std::vector<std::pair<std::string_view, std::size_t>> kinds;
  std::size_t total = 0;
  for (const FoundRule& rule : rules) {
    if (rule.source != source.name) continue;
    auto kind = std::ranges::find_if(kinds, [&](const auto& one) { return one.first == rule.kind; });
    if (kind == kinds.end()) kind = kinds.insert(kind, {rule.kind, 0});
    ++kind->second;
    ++total;
  }
  std::string text = counted(source.rows, source.is_graph ? "triple" : "row") + ", " + counted(total, "rule");
  for (const auto& kind : kinds)
    text += fmt::format("{} {} {}", &kind == kinds.data() ? ":" : ",", kind.second, kind.first);
  return text;
}

void write_sources(TextWriter& out, const DiscoverReport& report) {
  const auto shown = std::span(report.sources).first(std::min(report.sources.size(), most_sources_shown));
  std::size_t width = 0;
  for (const SourceReport& source : shown) width = std::max(width, count_code_points(source.name));
  for (const SourceReport& source : shown) {
    out.put(source.name, Tone::strong).pad_to(width + text_indent).paragraph(tally_of(source, report.rules));
  }
  const std::size_t more = report.sources.size() - shown.size();
  if (more > 0) out.paragraph("and " + counted(more, "more source"), Tone::faint);
}

// Those that find something to mend, or else the best.
void write_rules(TextWriter& out, std::span<const FoundRule> rules) {
  std::vector<const FoundRule*> shown;
  for (const FoundRule& rule : rules) {
    if (rule.exceptions > 0) shown.push_back(&rule);
  }
  const bool broken = !shown.empty();
  for (const FoundRule& rule : broken ? std::span<const FoundRule>() : rules) shown.push_back(&rule);
  if (shown.empty()) return;
  out.end_line();
  out.paragraph(
      broken ? counted(shown.size(), "rule has exceptions:", "rules have exceptions:") : "No rule has an exception:",
      Tone::strong);
  for (const FoundRule* rule : std::span(shown).first(std::min(shown.size(), most_rules_shown))) {
    out.pad_to(text_indent);
    if (broken) out.put(fmt::format("{:>6}  ", discovery::confidence_text(rule->confidence)), Tone::doubtful);
    out.paragraph(short_sentence(rule->english) + (broken ? " (" + counted(rule->exceptions, "row") + ")" : ""));
  }
  if (shown.size() > most_rules_shown) {
    out.pad_to(text_indent).paragraph(fmt::format("and {} more", shown.size() - most_rules_shown), Tone::faint);
  }
}

void write_doubts(TextWriter& out, const DiscoverReport& report) {
  std::vector<std::string> notes = report.notes;
  for (const SourceReport& source : report.sources) {
    if (source.rows == 0) notes.push_back(source.name + " has no rows to learn from");
    for (const SourceNote& note : source.notes) {
      if (note.severity != Severity::note) notes.push_back(note_text(source, note));
    }
  }
  if (!out.quiet() && notes.size() + report.skipped.size() > 0) out.end_line();
  for (const DiscoverReport::Skipped& skipped : report.skipped) {
    out.put("skipped: ", Tone::doubtful);
    out.paragraph(skipped.reason.starts_with(skipped.file) ? skipped.reason : skipped.file + ": " + skipped.reason);
  }
  for (const std::string& note : std::span(notes).first(std::min(notes.size(), most_notes_shown))) {
    out.put("note: ", Tone::doubtful).paragraph(note);
  }
  if (notes.size() > most_notes_shown) {
    out.paragraph("and " + counted(notes.size() - most_notes_shown, "more note") + "; see --format json", Tone::faint);
  }
}

}  // namespace

void DiscoverReport::write_text(TextWriter& out) const {
  if (!output) return;
  if (!out.quiet()) {
    write_sources(out, *this);
    write_rules(out, rules);
  }
  write_doubts(out, *this);
  if (out.quiet()) return;
  std::string totals = fmt::format("Wrote {} to {}", counted(rules.size(), "rule"), *output);
  if (known > 0) totals += fmt::format(" · {} known already", known);
  if (cut > 0) totals += fmt::format(" · {} past --top", cut);
  out.end_line();
  out.paragraph(totals + " · " + seconds_text(seconds));
  // Rules are read from a path, and not from a URL.
  if ((rules.empty() && !has_known_rules) || (on_cluster && is_url(*output))) return;
  std::string command = (on_cluster ? "python -m limno.spark check " : "limno suspects ") + shell_word(*output);
  for (const std::string& argument : arguments) command += ' ' + shell_word(argument);
  out.put("Next: ", Tone::faint).put(command, Tone::strong).end_line();
}

void DiscoverReport::write_fields(JsonWriter& out) const {
  out.field("output", output).key("sources").begin_array();
  for (const SourceReport& source : sources) {
    out.begin_object().field("name", source.name).field("rows", source.rows);
    if (on_cluster) out.field("mined_rows", mined_rows[static_cast<std::size_t>(&source - sources.data())]);
    out.key("notes").begin_array();
    for (const SourceNote& note : source.notes) out.value(note.text);
    out.end().end();
  }
  out.end().key("rules").begin_array();
  for (const FoundRule& rule : rules) {
    out.begin_object().field("name", rule.name).field("kind", rule.kind).field("source", rule.source);
    out.field("text", rule.text).field("english", rule.english).field("support", rule.support);
    out.field("confidence", rule.confidence).field("score", rule.support);
    out.field("exceptions", rule.exceptions).field("violations", rule.violations).end();
  }
  out.end().key("dropped").begin_object().field("unreliable", unreliable).field("implied", implied);
  out.field("known", known).field("past_top", cut).end().key("skipped").begin_array();
  for (const Skipped& one : skipped) out.begin_object().field("file", one.file).field("reason", one.reason).end();
  out.end().field("notes", notes).field("timed_out", timed_out).field("seconds", seconds);
}

}  // namespace limno
