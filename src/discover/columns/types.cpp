#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "discover/columns/subject.h"
#include "rules/vocabulary.h"
#include "table/ascii.h"
#include "table/parse_value.h"

namespace limno::discovery::columns {
namespace {

constexpr std::size_t most_placeholders = 3;
// A third, with room for chance. Nearer to a half, neither way of writing is the stray one.
constexpr double most_decorated = 0.4;

// What stands around a value of the kind, as % does in 0.05% and $ in $12. Empty if there is no such value.
std::string decoration_of(std::string_view text, Kind kind) {
  constexpr std::string_view digits = "0123456789";
  const std::size_t first = text.find_first_of(digits), last = text.find_last_of(digits);
  if (first == std::string_view::npos) return {};
  // A letter in front makes a code, such as D4.
  if (first > 0 && ascii::is_letter(text[first - 1])) return {};
  if (!parse_value(text.substr(first, last + 1 - first), is_number(kind) ? Kind::decimal : kind)) return {};
  return fmt::format("{}0{}", text.substr(0, first), text.substr(last + 1));
}

// A word that many cells have in place of a value, such as "pending", is a convention.
bool is_placeholder(const Spelling& spelling, const Subject& subject) {
  return spelling.count >= 3 && static_cast<double>(spelling.count) >= 0.01 * subject.filled &&
         std::ranges::none_of(spelling.text, ascii::is_digit);
}

// The cells that have one of the three commonest decorations: units are few, while the letters of codes are many.
double count_decorated(const std::map<std::string, double>& decorations) {
  std::vector<double> counts;
  for (const auto& [decoration, count] : decorations) counts.push_back(decoration.empty() ? 0 : count);
  std::ranges::sort(counts, std::greater());
  counts.resize(3);
  return counts[0] + counts[1] + counts[2];
}

bool is_padded(const Spelling& spelling) {
  return spelling.text.size() > 1 && spelling.text[0] == '0' && std::ranges::all_of(spelling.text, ascii::is_digit);
}

}  // namespace

std::optional<Finding> find_type(const Subject& subject) {
  const Kind kind = subject.kind();
  // A declared or stored type is enforced as the data is read.
  if (kind == Kind::text || subject.field.typing != Typing::inferred) return std::nullopt;
  if (is_number(kind) && std::ranges::any_of(subject.spellings, is_padded)) return std::nullopt;

  std::string test = fmt::format("{} is {}", subject.cell(), kind_name(kind));
  std::size_t placeholders = 0;
  double strays = 0;
  std::map<std::string, double> decorations;
  for (const Spelling& spelling : subject.spellings) {
    if (spelling.fits) continue;
    if (is_placeholder(spelling, subject)) {
      if (++placeholders > most_placeholders) return std::nullopt;
      test += fmt::format(" or {} = {}", subject.cell(), quote_text(spelling.text));
    } else {
      strays += static_cast<double>(spelling.count);
      decorations[decoration_of(spelling.text, kind)] += static_cast<double>(spelling.count);
    }
  }
  if (strays > most_decorated * subject.filled) return std::nullopt;
  if (strays - count_decorated(decorations) > subject.most_dirt * subject.filled) return std::nullopt;

  Finding finding{.candidate = subject.rule(Family::type, "type", test)};
  // The decorated cells bear the type out, though they break the rule.
  if (strays > subject.most_dirt * subject.filled) finding.candidate.least_confidence = 0.5;
  if (subject.cells.misfits == 0 && !subject.field.mostly) finding.plain = test;
  return finding;
}

}  // namespace limno::discovery::columns
