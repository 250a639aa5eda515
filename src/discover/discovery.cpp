#include "discover/discovery.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "discover/implication.h"
#include "discover/rule_text.h"
#include "discover/search.h"
#include "discover/statements.h"
#include "discover/time_limit.h"

namespace limno::discovery {
namespace {

// Of the time limit; the rest is for verifying what was found.
constexpr double share_for_search = 0.6;
constexpr std::size_t longest_name = 56;

struct Verified {
  FoundRule found;
  std::size_t rule = 0;  // in the program
};

// Of a plain `determines` or `required` on a source, the columns whose demands are not known. Of any other rule, none.
std::vector<ColumnId> open_columns(const ir::Rule& rule, const std::vector<bool>& known) {
  const bool is_dependency = rule.form == ir::Form::determines && rule.dependency->filter.empty();
  const bool is_required = rule.form == ir::Form::required && rule.premise.conditions.empty();
  std::vector<ColumnId> open;
  for (std::size_t part = 0; (is_dependency || is_required) && part < known.size(); ++part) {
    const ir::Expr* cell = rule.consequence[part].get();
    while (!cell->args.empty()) cell = cell->args.front().get();
    if (!known[part]) open.push_back(cell->column);
  }
  return open;
}

// Such a rule, for only these columns.
Candidate narrowed(Candidate candidate, const ir::Rule& rule, const Table& table, std::span<const ColumnId> columns) {
  candidate.english.clear();
  if (rule.form == ir::Form::required) {
    candidate.name = column_words(table, columns) + " required";
    candidate.body = fmt::format("required {}{}", candidate.table, columns_text(table, columns));
    return candidate;
  }
  const std::vector<ColumnId>& key = rule.dependency->key;
  candidate.name = fmt::format("{} determines {}", column_words(table, key), column_words(table, columns));
  candidate.body =
      fmt::format("{}{} determines {}", candidate.table, columns_text(table, key), columns_text(table, columns));
  return candidate;
}

// The candidates, less all that the known rules say. The user's own bar of confidence holds for each rule as it is
// written, so under one a dependency is taken apart, lest its columns' errors add up.
BoundCandidates bind_what_is_new(const Subject& subject, const Settings& settings, Candidates candidates,
                                 const Context& context, Findings& findings) {
  BoundCandidates bound = bind_candidates(subject, subject.sources, std::move(candidates), context);
  findings.notes.insert(findings.notes.end(), bound.refusals.begin(), bound.refusals.end());
  if (bound.known_rules == 0 && !settings.min_confidence) return bound;

  const ir::Program& program = bound.text.bound.program;
  Implications implications(program);
  for (std::size_t rule = 0; rule < bound.known_rules; ++rule) implications.set_in_force(rule, true);
  Candidates rest;
  for (BoundCandidate& one : bound.candidates) {
    const ir::Rule& rule = program.rules[one.rule];
    const std::vector<bool> known = implications.parts_that_follow(one.rule, true);
    const bool on_source = !rule.premise.atoms.empty() && program.relations[rule.premise.atoms[0].relation].is_source();
    const std::vector<ColumnId> open = on_source ? open_columns(rule, known) : std::vector<ColumnId>();
    if (std::count(known.begin(), known.end(), false) == 0) {
      ++(bound.known_rules > 0 ? findings.known : findings.implied);
    } else if (open.empty() || (open.size() == known.size() && !settings.min_confidence)) {
      rest.push_back(std::move(one.candidate));
    } else {
      const Table& table = *bound.text.tables[rule.premise.atoms.front().relation];
      const std::size_t step = settings.min_confidence ? 1 : open.size();
      for (std::size_t at = 0; at < open.size(); at += step) {
        rest.push_back(narrowed(one.candidate, rule, table, std::span(open).subspan(at, step)));
      }
    }
  }
  return bind_candidates(subject, subject.sources, std::move(rest), context);
}

bool is_judged_by_column(const Candidate& candidate) {
  return candidate.kind == Family::dependency || candidate.kind == Family::conditional;
}

bool is_reliable(const FoundRule& found, const ir::Rule& rule, const Settings& settings) {
  const Candidate& candidate = found.candidate;
  if (found.measures.support == 0) return false;
  if (candidate.declared) return true;
  // The violations of a matching rule are the duplicates that it is there to find, and a dependency was judged a column
  // at a time.
  const bool judged =
      (rule.kind == ir::RuleKind::duplicate && candidate.kind == Family::matching) || is_judged_by_column(candidate);
  const double bar =
      settings.min_confidence.value_or(candidate.least_confidence.value_or(judged ? 0 : default_confidence));
  return found.measures.confidence + 1e-12 >= bar;
}

void file_verdict(BoundCandidate& one, const ir::Rule& rule, const Measured& measured, const Settings& settings,
                  std::vector<Verified>& verified, Findings& findings) {
  if (measured.failure) {
    findings.notes.push_back(fmt::format("left out the rule `{}`: {}", one.candidate.body, *measured.failure));
    return;
  }
  FoundRule found{std::move(one.candidate), measured.measures};
  if (is_reliable(found, rule, settings)) {
    verified.push_back({std::move(found), one.rule});
  } else {
    ++findings.unreliable;
  }
}

Measured try_measuring(Measurer& measurer, const ir::Rule& rule) {
  try {
    return {measurer.measure(rule)};
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
}

void verify(BoundCandidates& bound, const Settings& settings, const Context& context, std::vector<Verified>& verified,
            Findings& findings) {
  const ir::Program& program = bound.text.bound.program;
  Engine engine(program, bound.text.tables, context);
  Measurer measurer(program, engine);
  // Rules on one row are the cheapest, so a time limit should strike them last.
  std::ranges::stable_sort(bound.candidates, {}, [&](const BoundCandidate& one) {
    const ir::Rule& rule = program.rules[one.rule];
    return rule.dependency ? 1 : rule.premise.atoms.size();
  });
  std::uint64_t done = 0;
  for (BoundCandidate& one : bound.candidates) {
    context.check_cancelled();
    context.progress("verifying rules", done++, bound.candidates.size());
    const ir::Rule& rule = program.rules[one.rule];
    file_verdict(one, rule, try_measuring(measurer, rule), settings, verified, findings);
  }
}

void verify_remotely(const Subject& subject, BoundCandidates& bound, const Settings& settings, const Context& context,
                     std::vector<Verified>& verified, Findings& findings) {
  if (bound.candidates.empty()) return;
  const ir::Program& program = bound.text.bound.program;
  std::vector<std::string> names;
  for (const BoundCandidate& one : bound.candidates) names.push_back(program.rules[one.rule].name);
  const std::vector<Measured> measured = subject.measure_remotely(bound.statements, names);

  Engine engine(program, bound.text.tables, context);
  Measurer measurer(program, engine);
  for (std::size_t at = 0; at < names.size(); ++at) {
    BoundCandidate& one = bound.candidates[at];
    const ir::Rule& rule = program.rules[one.rule];
    // A dependency has no bar of its own, so one that the miner saw only in an excerpt must do about as well in all.
    const auto source = std::ranges::find(subject.sources, one.candidate.table, &NamedTable::name);
    if (is_judged_by_column(one.candidate) && source != subject.sources.end() && source->excerpt) {
      one.candidate.least_confidence = default_confidence * try_measuring(measurer, rule).measures.confidence;
    }
    file_verdict(one, rule, measured[at], settings, verified, findings);
  }
}

// Of two rules that follow from each other, the one that is looked at first goes.
void drop_implied(std::vector<Verified>& rules, const BoundCandidates& bound, Findings& findings) {
  Implications implications(bound.text.bound.program);
  for (std::size_t rule = 0; rule < bound.known_rules; ++rule) implications.set_in_force(rule, true);
  for (const Verified& one : rules) implications.set_in_force(one.rule, true);
  std::ranges::sort(rules, std::greater(),
                    [](const Verified& one) { return std::pair(one.found.candidate.kind, one.rule); });
  std::vector<Verified> kept;
  for (Verified& one : rules) {
    // A dependency that only a chain of others implies stays: it still sees an error where a link is null or wrong.
    if (implications.follows(one.rule, one.found.candidate.kind > Family::conditional)) {
      implications.set_in_force(one.rule, false);
      ++findings.implied;
    } else {
      kept.push_back(std::move(one));
    }
  }
  rules = std::move(kept);
}

void rank(std::vector<Verified>& rules) {
  std::ranges::sort(rules, {}, [](const Verified& one) {
    return std::tuple(~one.found.measures.support, one.found.candidate.kind, -one.found.candidate.surprise, one.rule);
  });
}

// So that a file on a table with no pattern still runs, and says what it can.
void add_headers(const Subject& subject, Findings& findings) {
  for (const auto& [name, table, excerpt] : subject.sources) {
    if (table->graph || table->schema.empty()) continue;
    std::vector<ColumnId> columns(table->schema.size());
    for (ColumnId column = 0; column < columns.size(); ++column) columns[column] = column;
    findings.rules.push_back({{.kind = Family::type,
                               .name = "has columns",
                               .body = fmt::format("columns {}{}", name, columns_text(*table, columns)),
                               .english = fmt::format("The table {} must keep its columns.", name),
                               .table = name},
                              {.support = excerpt ? excerpt->source_rows : table->rows}});
  }
  if (!findings.rules.empty())
    findings.notes.emplace_back("no rule was found with enough evidence, so the file only lists the columns");
}

// In lower case with single underscores, and cut at one of those if it is long.
std::string plain_name(std::string_view wanted) {
  std::string name;
  for (const char c : ascii_lower(wanted)) {
    const bool kept = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || static_cast<unsigned char>(c) >= 0x80;
    if (kept || (!name.empty() && name.back() != '_')) name += kept ? c : '_';
  }
  if (name.size() > longest_name) {
    std::size_t cut = name.rfind('_', longest_name);
    if (cut == std::string::npos) cut = longest_name;
    while (cut > 0 && is_continuation_byte(name[cut])) --cut;
    name.resize(cut);
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

std::string sampling_sentence(const Subject& subject) {
  std::string samples;
  for (const auto& [name, table, excerpt] : subject.sources) {
    if (!excerpt) continue;
    samples += fmt::format("{}{} of the {} of {}", samples.empty() ? "" : "; ", with_commas(table->rows),
                           counted(excerpt->source_rows, table->graph ? "triple" : "row"), name);
  }
  return samples.empty() ? "" : "mined on a sample (" + samples + "), and verified on all the data";
}

void name_rules(const Subject& subject, Findings& findings) {
  std::set<std::string> taken;
  for (const syntax::Rule& rule : subject.known.rules) taken.insert(rule.name.text);
  for (FoundRule& rule : findings.rules) {
    std::string name = plain_name(rule.candidate.name);
    const std::string table = plain_name(rule.candidate.table) + '_';
    if (subject.sources.size() > 1 && !name.starts_with(table)) name = plain_name(table + name);
    rule.candidate.name = claim_name(name, taken);
  }
}

}  // namespace

bool Settings::wants(Family kind) const { return kinds.empty() || std::ranges::count(kinds, kind) > 0; }

Findings discover_rules(const Subject& subject, const Settings& settings, const Context& context) {
  const auto after = [start = Budget::Clock::now()](double seconds) {
    return start + std::chrono::duration_cast<Budget::Clock::duration>(std::chrono::duration<double>(seconds));
  };
  Findings findings;
  Candidates candidates = search(subject, settings, after(settings.seconds * share_for_search), context, findings);
  settle_names(candidates, subject);
  BoundCandidates bound = bind_what_is_new(subject, settings, std::move(candidates), context, findings);

  std::vector<Verified> rules;
  const auto step = [&](const Context& limited) { verify(bound, settings, limited, rules, findings); };
  if (subject.measure_remotely) {
    verify_remotely(subject, bound, settings, context, rules, findings);
  } else if (!run_until(after(settings.seconds), context, step)) {
    findings.timed_out = true;
  }
  drop_implied(rules, bound, findings);
  rank(rules);
  for (Verified& one : rules) findings.rules.push_back(std::move(one.found));
  if (rules.empty() && subject.known.rules.empty() && settings.wants(Family::type)) {
    add_headers(subject, findings);
  }
  findings.cut = findings.rules.size() - std::min(findings.rules.size(), settings.max_rules);
  findings.rules.resize(findings.rules.size() - findings.cut);
  name_rules(subject, findings);
  findings.sampling = sampling_sentence(subject);
  if (!findings.sampling.empty()) findings.notes.insert(findings.notes.begin(), findings.sampling);
  if (findings.timed_out) {
    findings.notes.push_back(
        fmt::format("the time limit of {:g} s cut the work short, so another run may find other rules; raise --time",
                    settings.seconds));
  }
  return findings;
}

}  // namespace limno::discovery
