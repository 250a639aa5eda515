#include "table/infer_type.h"

#include <algorithm>

#include "table/ascii.h"
#include "table/plain_cell.h"
#include "table/read_number.h"

namespace limno {
namespace {

// Lets most words, names and sentences past the readers.
bool may_be_typed(std::string_view text) {
  if (!ascii::is_letter(text.front())) return true;
  const char last = ascii::lower(text.back());
  if (ascii::is_digit(last)) return text.size() >= 8;
  if (text.size() <= 8) return last == 'e' || last == 'f' || last == 'y';
  return text.size() >= 12 && std::ranges::any_of(text.substr(text.size() - 7), ascii::is_digit);
}

std::optional<Moment> read_moment_as_asked(std::string_view text, DayOrder order, const TypeOptions& options) {
  if (!options.format.empty()) return read_moment(text, options.format);
  if (options.declared && text.size() == 8 && std::ranges::all_of(text, ascii::is_digit)) {
    return read_moment(text, "%Y%m%d");
  }
  return read_moment(text, order);
}

Tally::Numbers tally_of(const Number& number, std::uint64_t rows) {
  if (!number.exact) return {.count = rows, .inexact = true};
  return {rows, number.scale, number.whole_digits};
}

Tally::Moments tally_of(const Moment& moment, std::uint64_t rows) {
  Tally::Moments tally{.short_years = moment.short_year, .needs_order = moment.needs_order};
  if (moment.kind == Kind::date) {
    tally.dates = rows;
  } else if (moment.kind == Kind::time) {
    tally.times = rows;
    tally.time_scale = moment.scale;
  } else {
    tally.timestamps = rows;
    tally.timestamp_scale = moment.scale;
  }
  return tally;
}

// Of a string of digits. Such as +4930123456: the international form, which a number would strip of its sign.
bool is_phone_number(std::string_view text) { return text.starts_with('+') && text.size() > 10 && text.size() <= 16; }

// Of a number with points between its thousands. Such as 192.168.100.200, and unlike 1.000.000.000.
bool is_ip_address(std::string_view text) {
  if (text.size() < 13 || text.size() > 15 || std::ranges::count(text, '.') != 3) return false;
  for (std::size_t end = text.size(); end > 4; end -= 4) {
    const std::string_view group = text.substr(end - 3, 3);
    if (text[end - 4] != '.' || group < "100" || group > "255") return false;
  }
  return true;
}

// Whether it was a number.
bool add_number(Tally& tally, std::string_view text, std::uint64_t rows) {
  const auto point = read_number(text, '.');
  const bool has_comma = text.find(',') != std::string_view::npos;
  const bool has_mark = has_comma || text.find('.') != std::string_view::npos;
  const auto comma = has_mark ? read_number(text, ',') : point;
  if (point) tally.with_point.add(tally_of(*point, rows));
  if (comma) tally.with_comma.add(tally_of(*comma, rows));
  if (point && comma && has_mark) (has_comma ? tally.two_way_commas : tally.two_way_points) = true;
  if (comma && !point && is_ip_address(text)) tally.zero_padded = true;
  if (point && point->digits_only) {
    tally.zero_padded = tally.zero_padded || is_zero_padded(text) || is_phone_number(text);
    tally.overlong_digits = tally.overlong_digits || !point->exact;
  }
  return point || comma;
}

void add_moment(Tally& tally, std::string_view text, std::uint64_t rows, const TypeOptions& options) {
  const auto day_first = read_moment_as_asked(text, DayOrder::day_first, options);
  // The order can only matter where a number of one or two digits comes first, or after a weekday.
  const bool one_way =
      day_first ? !day_first->needs_order : text.size() < 6 || (ascii::is_digit(text[2]) && ascii::is_digit(text[1]));
  const auto month_first = one_way ? day_first : read_moment_as_asked(text, DayOrder::month_first, options);
  if (day_first) tally.moments[0].add(tally_of(*day_first, rows));
  if (month_first) tally.moments[1].add(tally_of(*month_first, rows));
  if (day_first && month_first && day_first->days != month_first->days) tally.two_way_dates = true;
}

char choose_decimal_mark(const Tally& tally, bool expect_comma) {
  if (tally.with_point.count != tally.with_comma.count) {
    return tally.with_comma.count > tally.with_point.count ? ',' : '.';
  }
  return expect_comma && tally.two_way_commas && !tally.two_way_points ? ',' : '.';
}

Type number_type(const Tally::Numbers& numbers, std::optional<Kind> declared) {
  if (declared && declared != Kind::decimal) return {*declared};
  if (!declared && (numbers.inexact || numbers.whole_digits + numbers.scale > max_digits)) return {Kind::floating};
  if (!declared && numbers.scale == 0) return {Kind::integer};
  return {Kind::decimal, static_cast<std::uint8_t>(std::min(numbers.scale, max_digits - numbers.whole_digits))};
}

std::uint64_t count_days(const Tally::Moments& moments) { return moments.dates + moments.timestamps; }

// A scale grows no further than leaves room for the whole digits of the values that were read before.
constexpr int most_grown_scale = 20;

Inference keep_type(const Tally& tally, const TypeOptions& options, bool expect_decimal_comma) {
  const FrozenType& frozen = *options.frozen;
  TextReader reader{frozen.type, options.decimal_mark.value_or('.'), options.day_order.value_or(DayOrder::day_first)};
  if (frozen.takes_points && reader.decimal_mark == ',') {
    const bool tied = tally.with_point.count == tally.with_comma.count;
    const bool has_points = tied ? tally.two_way_points && !tally.two_way_commas && !expect_decimal_comma
                                 : tally.with_point.count > tally.with_comma.count;
    if (has_points) reader.decimal_mark = '.';
  }
  const Tally::Numbers& numbers = reader.decimal_mark == '.' ? tally.with_point : tally.with_comma;
  const Tally::Moments& moments = tally.moments[static_cast<std::size_t>(reader.day_order)];
  Type& type = reader.type;
  if (type.kind == Kind::integer && frozen.integer_may_widen && numbers.scale > 0) type.kind = Kind::decimal;
  int scale = 0;
  if (type.kind == Kind::decimal)
    scale = std::min({numbers.scale, most_grown_scale, max_digits - numbers.whole_digits});
  if (type.kind == Kind::time) scale = moments.time_scale;
  if (type.kind == Kind::timestamp) scale = moments.timestamp_scale;
  if (!frozen.keeps_scale) type.scale = static_cast<std::uint8_t>(std::max<int>(type.scale, scale));
  return {.reading = reader, .mostly = frozen.mostly};
}

}  // namespace

bool TypeOptions::is_null(std::string_view text) const {
  return text.empty() || std::ranges::find(null_markers, text) != null_markers.end();
}

bool TypeOptions::is_usual_marker(std::string_view text) const {
  constexpr std::array<std::string_view, 13> markers = {"na",   "n/a",  "null", "nan",  "\\n", "none",  "nil",
                                                        "#n/a", "<na>", "n.a.", "-nan", "nat", "(null)"};
  return usual_null_markers && text.size() <= 6 &&
         std::ranges::any_of(markers, [&](std::string_view marker) { return ascii::equals_lower(text, marker); });
}

void Tally::Numbers::add(const Numbers& other) {
  *this = {count + other.count, std::max(scale, other.scale), std::max(whole_digits, other.whole_digits),
           inexact || other.inexact};
}

void Tally::Moments::add(const Moments& other) {
  *this = {dates + other.dates,
           times + other.times,
           timestamps + other.timestamps,
           std::max(time_scale, other.time_scale),
           std::max(timestamp_scale, other.timestamp_scale),
           short_years || other.short_years,
           needs_order || other.needs_order};
}

void Tally::add(std::string_view text, std::uint64_t rows, const TypeOptions& options) {
  if (options.is_null(text)) return;
  if (options.is_usual_marker(text)) {
    usual_markers += rows;
    return;
  }
  values += rows;
  if (options.declared && is_temporal(*options.declared)) {
    add_moment(*this, text, rows, options);
  } else if (may_be_typed(text) && !add_number(*this, text, rows)) {
    if (read_boolean(text, false)) booleans += rows;
    add_moment(*this, text, rows, options);
  }
}

void Tally::add(const Tally& other) {
  values += other.values;
  usual_markers += other.usual_markers;
  booleans += other.booleans;
  with_point.add(other.with_point);
  with_comma.add(other.with_comma);
  for (std::size_t order = 0; order < moments.size(); ++order) moments[order].add(other.moments[order]);
  for (const auto flag : {&Tally::zero_padded, &Tally::overlong_digits, &Tally::two_way_points, &Tally::two_way_commas,
                          &Tally::two_way_dates}) {
    this->*flag = this->*flag || other.*flag;
  }
}

bool Tally::any_typed() const {
  return booleans + with_point.count + with_comma.count + moments[0].times + count_days(moments[0]) +
             count_days(moments[1]) >
         0;
}

bool ShapeFilter::is_surely_text(std::string_view text) {
  if (text.empty() || text.size() >= sizeof(UInt128) || ascii::is_letter(text[0])) return false;
  const auto shape_of = [](std::uint64_t word) {
    const std::uint64_t digits = (~swar::non_digits(word ^ swar::each_byte('0')) >> 7U) & swar::each_byte(1);
    return (word & ~(digits * 0x0F)) | digits;
  };
  const UInt128 bytes = shape_of(swar::load(text.data())) | (UInt128{shape_of(swar::load(text.data() + 8))} << 64U);
  const UInt128 shape = (bytes & ((UInt128{1} << (8 * text.size())) - 1)) | (UInt128{text.size()} << 120U);
  const auto hash = static_cast<std::uint64_t>(shape ^ (shape >> 64U)) * 0x9E3779B97F4A7C15ULL;
  Verdict& verdict = verdicts_[hash >> 58U];
  if (verdict.shape != shape) {
    verdict.shape = shape;
    Tally tally;
    tally.add({reinterpret_cast<const char*>(&verdict.shape), text.size()}, 1, {});
    verdict.is_text = !tally.any_typed();
  }
  return verdict.is_text;
}

std::optional<TextReader::Cell> TextReader::read(std::string_view text, const TypeOptions& options) const {
  if (type.kind == Kind::boolean) {
    const auto truth = read_boolean(text, options.declared.has_value());
    if (!truth) return std::nullopt;
    return Cell{.units = *truth ? 1 : 0};
  }
  if (is_number(type.kind)) {
    const auto number = read_number(text, decimal_mark);
    if (!number) return std::nullopt;
    if (type.kind == Kind::floating) return Cell{.real = number->as_double()};
    const auto units = number->at_scale(type.scale);
    if (!units) return std::nullopt;
    return Cell{.units = *units, .places = std::min<int>(number->scale, type.scale)};
  }
  const auto moment = read_moment_as_asked(text, day_order, options);
  const auto units = moment ? units_of(*moment, type, options.zone) : std::nullopt;
  if (!units) return std::nullopt;
  return Cell{.units = *units, .places = std::min<int>(moment->scale, type.scale)};
}

Inference infer_type(const Tally& tally, const TypeOptions& options, bool expect_decimal_comma) {
  if (options.is_plain_text()) return {};
  if (options.frozen) return keep_type(tally, options, expect_decimal_comma);
  if (!options.declared && tally.values == 0) return {.untyped = tally.usual_markers == 0};

  const char mark = options.decimal_mark.value_or(choose_decimal_mark(tally, expect_decimal_comma));
  const Tally::Numbers& numbers = mark == '.' ? tally.with_point : tally.with_comma;
  const bool more_month_first = count_days(tally.moments[1]) > count_days(tally.moments[0]);
  const DayOrder order = options.day_order.value_or(more_month_first ? DayOrder::month_first : DayOrder::day_first);
  const Tally::Moments& moments = tally.moments[static_cast<std::size_t>(order)];

  Inference inference{.reading = {.decimal_mark = mark, .day_order = order}};
  Kind kind = options.declared.value_or(Kind::text);
  if (!options.declared) {
    const std::array<std::pair<std::uint64_t, Kind>, 4> candidates = {
        {{numbers.count, Kind::decimal},
         {tally.booleans, Kind::boolean},
         {moments.times, Kind::time},
         {count_days(moments), moments.timestamps > 0 ? Kind::timestamp : Kind::date}}};
    const auto [count, best] = std::ranges::max(candidates);
    const bool enough = count * 10 >= tally.values * 9;
    inference.kept_as_codes = enough && (tally.zero_padded || tally.overlong_digits);
    inference.mostly = !enough || inference.kept_as_codes;
    if (inference.mostly && (count * 2 <= tally.values || best == Kind::boolean)) return {};
    kind = best;
  }

  inference.reading.type = {kind};
  if (is_number(kind)) {
    inference.reading.type = number_type(numbers, options.declared);
    const bool tied = tally.with_point.count == tally.with_comma.count;
    inference.decimal_comma = !options.decimal_mark && mark == ',';
    inference.unsure_decimal_mark =
        !options.decimal_mark && tied && (tally.two_way_commas || (tally.two_way_points && expect_decimal_comma));
  } else if (kind == Kind::time) {
    inference.reading.type.scale = static_cast<std::uint8_t>(moments.time_scale);
  } else if (is_temporal(kind)) {
    if (kind == Kind::timestamp) inference.reading.type.scale = static_cast<std::uint8_t>(moments.timestamp_scale);
    const bool tied = count_days(tally.moments[0]) == count_days(tally.moments[1]);
    // With as many values for one order as for the other, some misfit either way.
    const bool conflicting = moments.needs_order && count_days(moments) < tally.values;
    inference.ambiguous_dates = !options.day_order && tied && (tally.two_way_dates || conflicting);
    inference.settled_day_order = !options.day_order && !tied;
    inference.short_years = moments.short_years;
  }
  return inference;
}

}  // namespace limno
