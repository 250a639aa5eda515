#pragma once

#include <string>
#include <vector>

#include "report/check_report.h"
#include "table/prefixes.h"

// The words that the text, JUnit and HTML reports of a check share.
namespace limno {

constexpr std::size_t widest_value = 72;

// tax.csv:89
std::string place_text(const RowPlace& place);
// tax.csv:89, 102, 110 and 4 more
std::string places_text(const RowPlaces& places);
// With where a view's row came from.
std::string origin_text(const ShownRow& row);

// 12.50, "Chicago", null, "n/a" (not an integer)
std::string value_text(const ShownCell& cell, std::size_t width = widest_value);
// zip = 60601, city = "Chicago"
std::string cells_text(const ShownCells& cells);

// A term as Turtle would have it: geo:lat, 48.85, "Paris"@fr
std::string term_text(std::string_view term, const Prefixes& prefixes);
// "and 4 more triples", if the row has more than `shown`.
std::optional<std::string> more_triples_text(const ShownRow& row, std::size_t shown);

// The cells, by their place in each variant, on which the group does not agree.
std::vector<std::size_t> disputed_columns(const ShownGroup& group);

// The lines that tell of one example or group.
using Passage = std::vector<std::string>;
// A brief one tells of a group in one line, by its two commonest values.
std::vector<Passage> passages_of(const RuleReport& rule, bool brief = false);

// The rule's notes, and what its count of skipped rows means.
std::vector<std::string> notes_of(const RuleReport& rule);

// With files named as in places.
std::string note_text(const SourceReport& source, const SourceNote& note);

// "2 rows could not be read"
std::string source_title(const SourceReport& source);

// What the sources hold: rows, triples or both, each with its number.
std::vector<std::pair<std::uint64_t, std::string_view>> source_totals(const CheckReport& report);

// "1 failed, 1 passed"
std::string status_counts(const CheckReport& report);

}  // namespace limno
