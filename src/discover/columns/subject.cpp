#include "discover/columns/subject.h"

#include <fmt/format.h>

#include <algorithm>

#include "discover/rule_text.h"
#include "discover/statistics.h"

namespace limno::discovery::columns {
namespace {

// Enough to find what explains a cell, without the work on a wide table growing with the square of its width.
constexpr ColumnId farthest_witness = 32;

bool come_in_runs(std::span<const RowId> places, double rate) {
  double followers = 0;
  for (std::size_t at = 1; at < places.size(); ++at) followers += places[at] == places[at - 1] + 1 ? 1 : 0;
  const double tries = static_cast<double>(places.size()) - 1;
  return 3 * followers >= tries && is_significant(log_chance_of_at_least(followers, tries, rate), 1);
}

// The chance that the places fill groups of the witness as they do; 0 unless such groups hold half of them.
double log_chance_of_groups(std::span<const RowId> places, const CodedColumn& witness, double rate) {
  std::vector<Code> codes;
  for (const RowId place : places) codes.push_back(witness.codes[place]);
  std::ranges::sort(codes);
  double log_chance = 0, held = 0;
  for (auto run = std::ranges::lower_bound(codes, null_code); run != codes.end();) {
    const auto end = std::upper_bound(run, codes.end(), *run);
    const auto hits = static_cast<double>(end - run);
    const auto group = static_cast<double>(*run == null_code ? witness.nulls : witness.counts[*run]);
    if (hits >= 2 && 2 * hits > group) {
      log_chance += log_chance_of_at_least(hits - 1, group - 1, rate);
      held += hits;
    }
    run = end;
  }
  return 2 * held >= static_cast<double>(places.size()) ? log_chance : 0;
}

}  // namespace

Subject::Subject(const MinedTable& mined, ColumnId column, double min_confidence)
    : table(mined),
      id(column),
      field(table.field(column)),
      cells(*table.table->columns[column]),
      coded(table.sample.columns[column]),
      most_dirt(1 - min_confidence) {
  DictionaryBuilder seen;
  std::string text;
  for (RowId place = 0; place < table.sample.size(); ++place) {
    const RowId row = table.sample.rows[place];
    if (cells.state(row) == State::null) continue;
    text.clear();
    cells.append_spelling(text, row);
    const std::uint32_t code = seen.intern(text);
    if (code == spellings.size()) {
      const State state = cells.reread && cells.state(row) == State::value
                              ? cells.reread->state(static_cast<std::size_t>(cells.ints[row]))
                              : cells.state(row);
      spellings.push_back({.text = text, .fits = state != State::misfit});
    }
    Spelling& spelling = spellings[code];
    ++spelling.count;
    spelling.aside += coded.codes[place] == aside_code ? 1 : 0;
    spelling.places.push_back(place);
    ++filled;
  }
  std::ranges::stable_sort(spellings, std::greater(), &Spelling::count);
}

std::string Subject::cell() const { return cell_text("t", *table.table, id); }

bool Subject::is_explained(std::span<const RowId> places) const {
  if (places.size() < 2) return false;
  const double rate = static_cast<double>(places.size()) / static_cast<double>(table.sample.size());
  if (come_in_runs(places, rate)) return true;
  const ColumnId first = id - std::min(id, farthest_witness);
  const auto end = std::min<std::size_t>(table.sample.columns.size(), id + farthest_witness + 1);
  for (ColumnId witness = first; witness < end; ++witness) {
    if (witness == id) continue;
    const double log_chance = log_chance_of_groups(places, table.sample.columns[witness], rate);
    if (is_significant(log_chance, static_cast<double>(end - first))) return true;
  }
  return false;
}

Candidate Subject::rule(Family family, std::string_view topic, std::string_view conclusion,
                        std::string_view premise) const {
  return {.kind = family,
          .name = fmt::format("{} {}", field.name, topic),
          .body = fmt::format("{}(t){}{} -> {}", table.name, premise.empty() ? "" : ", ", premise, conclusion),
          .table = table.name,
          .columns = {id}};
}

}  // namespace limno::discovery::columns
