#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "repair/suspects.h"
#include "report/check_report.h"
#include "table/prefixes.h"

namespace limno {

// A suspect with all that its table says of it.
struct ShownSuspect {
  blame::Suspect found;
  RowPlace place;
  std::size_t unshown_folder = 0;   // bytes at the start of `place.file` that people need not see
  std::optional<ShownCell> cell;    // none for a triple or a whole row
  std::vector<std::string> triple;  // its terms: three, or four in a named graph

  // The cell's spelling or the triple's object.
  std::optional<std::string_view> value() const;
};

// `table` is that of the suspect's relation.
ShownSuspect show_suspect(blame::Suspect suspect, const Table& table);

std::string short_place(const ShownSuspect& suspect);
// "a, b, c and 2 more"
std::string first_rules_text(const blame::Suspect& found, std::span<const std::string> rule_names);

// For one that has a suggestion, or is to be removed.
std::string suggestion_text(const ShownSuspect& suspect, const Prefixes& prefixes);

// As a JSON object on one line, since there may be millions.
void append_suspect(std::string& out, const ShownSuspect& suspect, std::span<const std::string> rule_names);

// Two lines for each: where it is and what it should be, and why.
void write_suspects(TextWriter& out, std::span<const ShownSuspect> suspects, const Prefixes& prefixes,
                    std::span<const std::string> rule_names);

struct SuspectsReport final : Report {
  std::vector<SourceReport> sources;
  std::vector<std::string> rule_names;  // as the program's rules
  Prefixes prefixes;
  std::vector<ShownSuspect> suspects;
  std::uint64_t total = 0, likely = 0;
  bool only_likely = false;
  bool brief = false;   // the text and the page leave out those that are all but cleared
  bool ranked = false;  // else the job ended early
  std::string written;  // a file
  std::uint64_t written_count = 0;
  double seconds = 0;

  std::span<const ShownSuspect> worth_showing() const;
  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

std::string to_html(const SuspectsReport& report);

}  // namespace limno
