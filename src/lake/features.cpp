#include "lake/features.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/text.h"
#include "table/parse_value.h"
#include "table/used_texts.h"

namespace limno::lake {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr double seconds_in_day = 86'400;

// Rarer texts teach a model little, and each costs a linear one a column.
constexpr std::size_t most_categories = 100;

double number_of_units(Type type, Int128 units) {
  const double number = type.scale == 0 ? static_cast<double>(units) : to_double(units, type.scale);
  return type.kind == Kind::timestamp ? number / seconds_in_day : number;
}

double finite_or_missing(double number) { return std::isfinite(number) ? number : missing; }

// Of a cell that has a value, and is not text.
double number_at(const Column& column, std::size_t row) {
  if (column.type.kind == Kind::floating) return finite_or_missing(column.reals[row]);
  return number_of_units(column.type, column.ints[row]);
}

// "-$1,200.5" or "12 %" as a bare number. Nothing if the text has no such mark.
std::optional<std::string> without_marks(std::string_view text) {
  constexpr std::array<std::string_view, 5> units = {"%", "$", "€", "£", "¥"};
  std::string bare;
  if (text.starts_with('-')) bare = '-';
  text.remove_prefix(bare.size());
  const std::size_t size = text.size();
  for (const std::string_view unit : units) {
    if (text.starts_with(unit)) text = trimmed(text.substr(unit.size()));
    if (text.ends_with(unit)) text = trimmed(text.substr(0, text.size() - unit.size()));
  }
  const bool has_unit = text.size() < size;
  const std::size_t point = std::min(text.find('.'), text.size());
  bool grouped = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool parts_thousands = text[at] == ',' && at > 0 && at < point && (point - at) % 4 == 0;
    grouped |= parts_thousands;
    if (!parts_thousands) bare += text[at];
  }
  return has_unit || grouped ? std::optional(bare) : std::nullopt;
}

double amount_in(std::string_view text) {
  const auto bare = without_marks(text);
  const auto value = bare ? parse_value(*bare, Kind::floating) : std::nullopt;
  return value ? finite_or_missing(value->real) : missing;
}

// What a reader would have made of the text among others of its kind.
double number_in(std::string_view text) {
  if (const auto value = parse_value(text, Kind::floating)) return finite_or_missing(value->real);
  for (const Kind kind : {Kind::boolean, Kind::date, Kind::timestamp, Kind::time}) {
    if (const auto value = parse_value(text, kind)) return number_of_units(value->type, value->units);
  }
  return amount_in(text);
}

std::size_t code_at(const Column& column, std::size_t row) { return static_cast<std::size_t>(column.ints[row]); }

Buffer<double> numbers_of_texts(const Column& column) {
  auto numbers = Buffer<double>::filled(column.size, missing);
  if (column.size == 0) return numbers;
  // For each text, the first row that has it.
  auto known = Buffer<RowId>::filled(column.dictionary->size(), no_row);
  for (RowId row = 0; row < column.size; ++row) {
    if (column.state(row) != State::value) continue;
    const std::size_t code = code_at(column, row);
    if (known[code] != no_row) {
      numbers[row] = numbers[known[code]];
      continue;
    }
    known[code] = row;
    const bool reread = column.reread && column.reread->state(code) == State::value;
    numbers[row] = reread ? number_at(*column.reread, code) : number_in((*column.dictionary)[code]);
  }
  return numbers;
}

bool varies(const Buffer<double>& numbers, std::span<const RowId> rows) {
  const auto differ = [](double a, double b) { return a != b && !(std::isnan(a) && std::isnan(b)); };
  return std::ranges::adjacent_find(rows, differ, [&](RowId row) { return numbers[row]; }) != rows.end();
}

// Categories go by spelling, a null's marker included, since "NA" and "01" are read by the company that they keep.
struct Spelt {
  DictionaryBuilder texts;
  Buffer<std::uint32_t> codes;  // by row; 0 is the empty text
};

Spelt spellings_of(const Column& column) {
  Spelt spelt;
  spelt.texts.intern("");
  const bool is_text = column.type.kind == Kind::text;
  spelt.codes = is_text ? recode_texts(column, [&](std::string_view text) { return spelt.texts.intern(text); })
                        : Buffer<std::uint32_t>(column.size);
  std::string spelling;
  for (std::size_t row = 0; row < column.size; ++row) {
    if (is_text && column.state(row) == State::value) continue;
    spelling.clear();
    column.append_spelling(spelling, row);
    spelt.codes[row] = spelt.texts.intern(spelling);
  }
  return spelt;
}

std::optional<Encoding> fit_categories(const Column& column, std::span<const RowId> rows,
                                       std::span<const RowId> groups) {
  const Spelt spelt = spellings_of(column);
  auto counts = Buffer<std::uint32_t>::zeroed(spelt.texts.size());
  auto last_group = Buffer<RowId>::filled(spelt.texts.size(), no_row);
  bool alike = true;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const std::uint32_t code = spelt.codes[rows[at]];
    const RowId group = groups.empty() ? rows[at] : groups[rows[at]];
    counts[code] += std::exchange(last_group[code], group) == group ? 0 : 1;
    alike = alike && code == spelt.codes[rows.front()];
  }
  std::vector<std::uint32_t> repeated;
  for (std::uint32_t code = 1; code < counts.size(); ++code) {
    if (counts[code] > 1) repeated.push_back(code);
  }
  if (repeated.empty() || alike) return std::nullopt;
  std::ranges::sort(repeated, [&](std::uint32_t a, std::uint32_t b) {
    return std::pair(counts[b], spelt.texts[a]) < std::pair(counts[a], spelt.texts[b]);
  });
  repeated.resize(std::min(repeated.size(), most_categories));
  Encoding encoding{.categorical = true};
  for (const std::uint32_t code : repeated) encoding.categories.emplace_back(spelt.texts[code]);
  return encoding;
}

Buffer<double> category_numbers(const Column& column, const std::vector<std::string>& categories) {
  const Spelt spelt = spellings_of(column);
  auto number_of_code = Buffer<double>::filled(spelt.texts.size(), missing);
  for (std::size_t number = 0; number < categories.size(); ++number) {
    if (const auto code = spelt.texts.find(categories[number])) number_of_code[*code] = static_cast<double>(number);
  }
  Buffer<double> numbers(column.size);
  for (std::size_t row = 0; row < column.size; ++row) numbers[row] = number_of_code[spelt.codes[row]];
  return numbers;
}

}  // namespace

bool is_numeric(const Column& column, std::span<const RowId> rows) {
  if (column.type.kind != Kind::text || column.reread) return true;
  // A column of amounts may have bare numbers too, but one of bare numbers alone was kept as text for a reason.
  constexpr std::size_t sampled = 1000;
  std::size_t values = 0, numbers = 0, amounts = 0;
  for (const RowId row : rows) {
    if (column.state(row) != State::value) continue;
    const std::string_view text = (*column.dictionary)[code_at(column, row)];
    const bool is_amount = !std::isnan(amount_in(text));
    amounts += is_amount ? 1 : 0;
    numbers += is_amount || parse_value(text, Kind::floating) ? 1 : 0;
    if (++values == sampled) break;
  }
  return amounts > 0 && 10 * numbers >= 9 * values;
}

Buffer<double> numbers_of(const Column& column) {
  if (column.type.kind == Kind::text) return numbers_of_texts(column);
  Buffer<double> numbers(column.size);
  for (std::size_t row = 0; row < column.size; ++row) {
    const State state = column.state(row);
    if (state == State::value) {
      numbers[row] = number_at(column, row);
    } else {
      numbers[row] = state == State::misfit ? number_in(column.spelling(row)) : missing;
    }
  }
  return numbers;
}

std::optional<Encoding> fit_encoding(const Column& column, std::span<const RowId> rows, std::span<const RowId> groups) {
  if (!is_numeric(column, rows)) return fit_categories(column, rows, groups);
  return varies(numbers_of(column), rows) ? std::optional(Encoding{}) : std::nullopt;
}

learn::Feature encode(const Column& column, const Encoding& encoding) {
  Buffer<double> values = encoding.categorical ? category_numbers(column, encoding.categories) : numbers_of(column);
  return {.values = std::make_shared<const Buffer<double>>(std::move(values)), .categorical = encoding.categorical};
}

}  // namespace limno::lake
