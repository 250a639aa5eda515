#include "table/verify.h"

#include <algorithm>
#include <span>

namespace limno {
namespace {

template <typename T>
bool all_between(std::span<const T> values, T least, T most) {
  // A loop of a known length is vectorised.
  constexpr std::size_t step = 64;
  T low = least, high = most;
  const auto widen = [&](auto some) {
    for (const T value : some) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
  };
  for (; values.size() >= step; values = values.subspan(step)) widen(values.template first<step>());
  widen(values);
  return low == least && high == most;
}

// And within its own bounds.
bool all_between(const IntVector& values, Int128 least, Int128 most) {
  least = std::max(least, values.min());
  most = std::min(most, values.max());
  return values.empty() || (least <= most && values.visit([&]<typename T>(const T* data) {
           return all_between<T>({data, values.size()}, static_cast<T>(least), static_cast<T>(most));
         }));
}

Int128 last_code_of(const DictionaryPtr& texts) { return texts ? static_cast<Int128>(texts->size()) - 1 : -1; }

bool has_sound_values(const Column& column) {
  if (column.type.kind == Kind::floating) return column.reals.size() == column.size;
  if (column.ints.size() != column.size) return false;
  if (column.type.kind != Kind::text) {
    const Int128 limit = power_of_ten(max_digits);
    return column.ints.min() >= -limit && column.ints.max() <= limit && all_between(column.ints, -limit, limit);
  }
  return column.dictionary && all_between(column.ints, 0, last_code_of(column.dictionary));
}

// Only a value that has no spelling of its own is written by them.
bool has_sound_places(const Column& column) {
  if (all_between(column.places, 0, column.type.scale)) return true;
  for (std::size_t row = 0; row < column.size; ++row) {
    const bool spelt = !column.spelling_codes.empty() && column.spelling_codes[row] >= 0;
    if (spelt || column.state(row) != State::value) continue;
    if (column.places[row] < 0 || column.places[row] > column.type.scale) return false;
  }
  return true;
}

bool spells_every_misfit(const Column& column) {
  if (column.misfits == 0) return true;
  for (std::size_t row = 0; row < column.states.size(); ++row) {
    if (column.states[row] == State::misfit && (column.spelling_codes.empty() || column.spelling_codes[row] < 0))
      return false;
  }
  return true;
}

}  // namespace

bool is_sound(Type type) {
  return type.kind <= Kind::duration && type.scale <= (is_temporal(type.kind) ? most_clock_digits : max_digits);
}

bool is_sound(const Field& field) {
  return is_sound(field.type) && field.typing <= Typing::stored &&
         (!field.mostly || (is_sound(*field.mostly) && field.mostly->kind != Kind::text));
}

bool is_sound(const Column& column) {
  const auto fits = [&](const auto& values) { return values.empty() || values.size() == column.size; };
  const std::span states(reinterpret_cast<const std::uint8_t*>(column.states.data()), column.states.size());
  return is_sound(column.type) && has_sound_values(column) && fits(states) && fits(column.places) &&
         fits(column.spelling_codes) && all_between<std::uint8_t>(states, 0, static_cast<int>(State::spoilt)) &&
         has_sound_places(column) && spells_every_misfit(column) &&
         all_between(column.spelling_codes, -1, last_code_of(column.spellings)) &&
         (!column.style || column.style->zone <= TimestampStyle::Zone::hours_and_minutes) &&
         (!column.reread || column.reread->size == static_cast<std::size_t>(last_code_of(column.dictionary) + 1));
}

}  // namespace limno
