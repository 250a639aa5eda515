#include "io/output_column.h"

#include <algorithm>
#include <limits>

#include "table/calendar.h"

namespace limno {
namespace {

bool fits_its_type(const Column& column, Int128 magnitude) {
  constexpr Int128 most = std::numeric_limits<std::int64_t>::max();
  const int scale = column.type.scale;
  switch (column.type.kind) {
    case Kind::date:
      return magnitude <= std::numeric_limits<std::int32_t>::max();
    case Kind::time:
      return scale <= 9 && magnitude < seconds_per_day * power_of_ten(scale);
    case Kind::timestamp:
    case Kind::duration:
      return scale <= 9 && magnitude <= most / power_of_ten(stored_time_scale(scale) - scale);
    default:
      return true;
  }
}

// Floats have a way to hold those.
bool misfits_are_nans(const Column& column) {
  if (column.type.kind != Kind::floating || !column.spellings) return false;
  for (std::size_t code = 0; code < column.spellings->size(); ++code) {
    if ((*column.spellings)[code] != "NaN") return false;
  }
  return true;
}

}  // namespace

OutputColumn output_column(std::string name, const Column& column) {
  const Int128 magnitude = std::max(-column.ints.min(), column.ints.max());
  if ((column.misfits > 0 && !misfits_are_nans(column)) || !fits_its_type(column, magnitude))
    return {.name = std::move(name)};
  const bool wide =
      column.type.kind == Kind::integer ? column.ints.wide() : magnitude >= power_of_ten(18) || column.type.scale > 18;
  return {.name = std::move(name), .type = column.type, .wide = wide};
}

std::vector<OutputColumn> output_columns(const Table& table) {
  std::vector<OutputColumn> columns;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (table.columns[i]) columns.push_back(output_column(table.schema[i].name, *table.columns[i]));
  }
  return columns;
}

std::vector<ColumnPtr> loaded_columns(const Table& table) {
  std::vector<ColumnPtr> columns = table.columns;
  std::erase(columns, nullptr);
  return columns;
}

}  // namespace limno
