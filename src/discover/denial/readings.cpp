#include "discover/denial/readings.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace limno::discovery::denial {
namespace {

// A wide table gives fewer of its rows.
constexpr std::size_t most_cells = 1'000'000, fewest_rows = 2'000;

double reading_of(const Value& value) {
  if (value.type.kind == Kind::floating) return value.real;
  if (value.type.kind != Kind::text) return to_double(value.units, value.type.scale);
  return static_cast<double>(std::hash<std::string>()(value.text) >> 11U);
}

}  // namespace

Places Readings::complete(std::span<const ColumnId> columns) const {
  Places places(size);
  std::iota(places.begin(), places.end(), Place{0});
  for (const ColumnId column : columns) std::erase_if(places, [&](Place place) { return codes[column][place] < 0; });
  return places;
}

std::size_t Readings::distinct(std::span<const Place> places, std::span<const ColumnId> columns) const {
  const Groups repeats = group_by(*this, {places.begin(), places.end()}, columns);
  return places.size() - repeats.members.size() + repeats.size();
}

Readings read_sample(const MinedTable& table, const Sample& sample, Random& random) {
  if (sample.size() == 0) return {};
  const std::size_t columns = sample.columns.size();
  const std::size_t wanted = std::max(fewest_rows, most_cells / std::max<std::size_t>(columns, 1));
  const std::vector<RowId> drawn = draw_rows(sample.size(), wanted, random);
  Readings readings{.size = drawn.size()};
  readings.codes.resize(columns);
  readings.values.resize(columns);
  for (ColumnId column = 0; column < columns; ++column) {
    const CodedColumn& coded = sample.columns[column];
    constexpr double none = std::numeric_limits<double>::quiet_NaN();
    std::vector<double> by_code(coded.distinct());
    for (std::size_t code = 0; code < by_code.size(); ++code) {
      by_code[code] = reading_of(table.value(sample, column, static_cast<Code>(code)));
    }
    for (const RowId place : drawn) {
      const Code code = coded.codes[place];
      readings.codes[column].push_back(code);
      readings.values[column].push_back(code < 0 ? none : by_code[code]);
    }
  }
  return readings;
}

Places sorted_by(const Readings& readings, std::span<const Place> places, ColumnId column) {
  const std::vector<Code>& codes = readings.codes[column];
  Code greatest = 0;
  for (const Place place : places) greatest = std::max(greatest, codes[place]);
  std::vector<std::uint32_t> next(greatest + 2);
  for (const Place place : places) ++next[codes[place] + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  Places sorted(places.size());
  for (const Place place : places) sorted[next[codes[place]]++] = place;
  return sorted;
}

Groups group_by(const Readings& readings, Places places, std::span<const ColumnId> columns) {
  for (const ColumnId column : columns) places = sorted_by(readings, places, column);
  const auto agree = [&](Place a, Place b) {
    return std::ranges::all_of(columns,
                               [&](ColumnId column) { return readings.codes[column][a] == readings.codes[column][b]; });
  };
  Groups groups;
  for (std::size_t begin = 0, end = 0; begin < places.size(); begin = end) {
    while (end < places.size() && agree(places[begin], places[end])) ++end;
    if (end - begin > 1) groups.add(std::span(places).subspan(begin, end - begin));
  }
  return groups;
}

}  // namespace limno::discovery::denial
