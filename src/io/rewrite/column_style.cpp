#include "io/rewrite/column_style.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "table/parse_value.h"
#include "table/read_number.h"

namespace limno::rewrite {
namespace {

constexpr std::size_t sample_size = 64, iso_date_size = 10;

bool has(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }

bool starts_with_iso_date(std::string_view text) {
  return text.size() >= iso_date_size && text[4] == '-' && text[7] == '-' &&
         parse_value(text.substr(0, iso_date_size), Kind::date);
}

// In a format, D and M are padded, d and m are not, y and Y are years, and b and B are the names of months.
std::string format_date(std::string_view format, std::string_view iso) {
  constexpr std::array<std::string_view, 12> months{"January",   "February", "March",    "April",
                                                    "May",       "June",     "July",     "August",
                                                    "September", "October",  "November", "December"};
  const std::string_view year = iso.substr(0, 4), month = iso.substr(5, 2), day = iso.substr(8, 2);
  const std::string_view name = months.at((month[0] - '0') * 10 + (month[1] - '1'));
  const auto unpadded = [](std::string_view digits) { return digits.substr(digits[0] == '0' ? 1 : 0); };
  // Two digits would read back as another century.
  const std::string_view short_year = year >= "1969" && year <= "2068" ? year.substr(2) : year;
  constexpr std::string_view letters = "DdMmYybB";
  const std::array parts{day, unpadded(day), month, unpadded(month), year, short_year, name.substr(0, 3), name};
  std::string text;
  for (const char& c : format) {
    const std::size_t part = letters.find(c);
    text += part < parts.size() ? parts.at(part) : std::string_view(&c, 1);
  }
  return text;
}

std::vector<std::string> date_formats() {
  std::vector<std::string> formats;
  for (const char year : {'Y', 'y'}) {
    for (const char day : {'D', 'd'}) {
      for (const char month : {'M', 'm', 'b', 'B'}) {
        for (const std::string_view gap : {"-", "/", ".", ". ", " ", ""}) {
          formats.push_back(fmt::format("{1}{0}{2}{0}{3}", gap, year, month, day));
          formats.push_back(fmt::format("{3}{0}{2}{0}{1}", gap, year, month, day));
          formats.push_back(fmt::format("{2}{0}{3}{0}{1}", gap, year, month, day));
        }
        formats.push_back(fmt::format("{} {}, {}", month, day, year));
      }
    }
  }
  return formats;
}

// The format that gives the start of most spellings in a sample.
std::string usual_date_format(const Column& column) {
  std::vector<std::pair<std::string, std::string>> sample;
  const std::size_t values = column.size - column.nulls - column.misfits;
  const std::size_t step = std::max<std::size_t>(values / sample_size, 1);
  for (std::size_t row = 0, seen = 0; row < column.size; ++row) {
    if (column.state(row) != State::value || seen++ % step != 0) continue;
    std::string iso = to_text(column.value(row));
    if (starts_with_iso_date(iso)) sample.emplace_back(std::move(iso), column.spelling(row));
  }
  const auto fit = [&](const std::string& format) {
    return std::ranges::count_if(
        sample, [&](const auto& cell) { return cell.second.starts_with(format_date(format, cell.first)); });
  };
  return std::ranges::max(date_formats(), {}, fit);
}

// The first number that only one of the marks explains settles it.
char usual_decimal_mark(const Column& column) {
  for (std::size_t row = 0; row < column.spelling_codes.size(); ++row) {
    if (column.state(row) != State::value || column.spelling_codes[row] < 0) continue;
    const std::string spelling = column.spelling(row);
    const Value value = column.value(row);
    const auto explains = [&](char mark) {
      const std::optional<Number> number = read_number(spelling, mark);
      if (!number) return false;
      return is_exact(value.type.kind) ? number->at_scale(value.type.scale) == value.units
                                       : number->as_double() == value.real;
    };
    if (explains(',') != explains('.')) return explains(',') ? ',' : '.';
  }
  return '.';
}

}  // namespace

ColumnStyle::ColumnStyle(const Column& column, std::optional<char> decimal_mark) : kind_(column.type.kind) {
  if (is_number(kind_)) decimal_mark_ = decimal_mark ? *decimal_mark : usual_decimal_mark(column);
  for (std::size_t row = 0; decimal_mark_ == ',' && row < column.spelling_codes.size(); ++row) {
    if (column.state(row) != State::value || column.spelling_codes[row] < 0) continue;
    const std::string_view spelling = (*column.spellings)[static_cast<std::size_t>(column.spelling_codes[row])];
    if (has(spelling, '.') && !has(spelling, ',')) grouped_.insert(spelling);
  }
  for (std::size_t row = 0; kind_ == Kind::boolean && row < column.size; ++row) {
    std::string& word = truths_.at(column.ints[row] != 0 ? 1 : 0);
    if (word.empty() && column.state(row) == State::value) word = column.spelling(row);
  }
  if (kind_ == Kind::date || kind_ == Kind::timestamp) date_format_ = usual_date_format(column);
}

std::string ColumnStyle::respell_number(const std::string& text) const {
  const char other = decimal_mark_ == ',' ? '.' : ',';
  // In a column of decimal commas, 1.234 is canonical unless a cell is spelt so.
  const bool is_canonical = other == '.' && has(text, '.') && !has(text, ',') && !grouped_.contains(text);
  if ((read_number(text, decimal_mark_) && !is_canonical) || !read_number(text, other)) return text;
  std::string swapped = text;
  std::erase(swapped, decimal_mark_);
  std::ranges::replace(swapped, other, decimal_mark_);
  return swapped;
}

std::string ColumnStyle::respell(const std::string& text) const {
  if (is_number(kind_)) return respell_number(text);
  if (const std::optional<bool> truth = kind_ == Kind::boolean ? read_boolean(text, true) : std::nullopt) {
    const std::string& word = truths_.at(*truth ? 1 : 0);
    return word.empty() ? text : word;
  }
  if (date_format_.empty() || !starts_with_iso_date(text)) return text;
  return format_date(date_format_, text) + text.substr(iso_date_size);
}

}  // namespace limno::rewrite
