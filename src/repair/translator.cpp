#include "repair/translator.h"

namespace limno::blame {
namespace {

// Whether a time with no offset may be read as other than UTC, as under the option `timezone`.
bool may_be_local(const Column& column) {
  constexpr std::size_t probed_rows = 1000, date_size = 11, hour_and_minute_size = 5;
  if (column.type.kind != Kind::timestamp) return false;
  for (std::size_t row = 0; row < column.size; row += column.size / probed_rows + 1) {
    if (column.state(row) != State::value) continue;
    const std::string clock = to_text(column.value(row)).substr(date_size, hour_and_minute_size);
    if (column.spelling(row).find(clock) == std::string::npos) return true;
  }
  return false;
}

}  // namespace

Translator::Translator(const Column& column) : scale_(column.type.scale), is_local_(may_be_local(column)) {}

std::string Translator::spell(Value value) const {
  // A product has more places than the column that holds it.
  for (; value.type.kind == Kind::decimal && value.type.scale > scale_ && value.units % 10 == 0; value.units /= 10)
    --value.type.scale;
  return to_text(value) + (is_local_ && value.type.kind == Kind::timestamp ? "Z" : "");
}

}  // namespace limno::blame
