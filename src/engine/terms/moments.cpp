#include "engine/terms/moments.h"

#include <fmt/format.h>

#include <cstdlib>

#include "engine/expression/batch.h"
#include "table/calendar.h"

namespace limno::terms {
namespace {

using expression::scratch_copy;
using ir::TermFunction;

constexpr int farthest_zone = 14 * 60;
constexpr std::size_t most_year_digits = 11, most_fraction_digits = 18;
constexpr unsigned date_parts = XsdType::year | XsdType::month | XsdType::day;

bool has(const XsdType& type, unsigned part) { return (type.parts & part) != 0; }

// Once it meets what it does not expect it stays failed, so its caller asks only at the end.
class MomentReader {
 public:
  explicit MomentReader(std::string_view text) : rest_(text) {}

  bool succeeded() const { return valid_ && rest_.empty(); }
  void require(bool holds) { valid_ = valid_ && holds; }

  // Parts that are missing are those of 1972-01-01, since a leap year has every day.
  std::int64_t days(const XsdType& type) {
    CivilDate date{.year = 1972};
    if (has(type, XsdType::year)) {
      date.year = year();
    } else if (has(type, date_parts)) {
      require(take('-') && (has(type, XsdType::month) || take('-')));
    }
    if (has(type, XsdType::month)) date.month = after('-', 1, 12);
    if (has(type, XsdType::day)) date.day = after('-', 1, days_in_month(date.year, date.month));
    if (has(type, date_parts) && has(type, XsdType::time)) require(take('T'));
    return to_days(date);
  }

  // Since midnight.
  Decimal seconds() {
    const unsigned hour = two_digits(0, 24);
    const unsigned minute = after(':', 0, 59);
    Decimal time{hour * 3600 + minute * 60 + after(':', 0, 59)};
    if (take('.')) {
      const std::string_view fraction = digits();
      require(!fraction.empty());
      for (const char c : fraction.substr(0, most_fraction_digits))
        time = {time.units * 10 + (c - '0'), time.scale + 1};
    }
    require(time <= Decimal{seconds_per_day});
    return time;
  }

  std::optional<std::int16_t> zone() {
    if (rest_.empty()) return std::nullopt;
    if (take('Z')) return 0;
    const bool west = take('-');
    require(west || take('+'));
    const unsigned hours = two_digits(0, 14);
    const auto minutes = static_cast<int>(hours * 60 + after(':', 0, 59));
    require(minutes <= farthest_zone);
    return static_cast<std::int16_t>(west ? -minutes : minutes);
  }

 private:
  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view digits() {
    std::size_t count = 0;
    while (count < rest_.size() && rest_[count] >= '0' && rest_[count] <= '9') ++count;
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  unsigned two_digits(unsigned min, unsigned max) {
    const std::string_view text = digits();
    const unsigned number = text.size() == 2 ? static_cast<unsigned>((text[0] - '0') * 10 + text[1] - '0') : max + 1;
    require(number >= min && number <= max);
    return valid_ ? number : min;
  }

  unsigned after(char separator, unsigned min, unsigned max) {
    require(take(separator));
    return two_digits(min, max);
  }

  std::int64_t year() {
    const bool negative = take('-');
    const std::string_view text = digits();
    require(text.size() == 4 || (text.size() > 4 && text.size() <= most_year_digits && text[0] != '0'));
    std::int64_t number = 0;
    for (const char c : text.substr(0, most_year_digits)) number = number * 10 + (c - '0');
    return negative ? -number : number;
  }

  std::string_view rest_;
  bool valid_ = true;
};

struct Fields {
  CivilDate date;
  int hour = 0, minute = 0;
  Decimal second;
};

Fields fields_of(const TermValue& moment) {
  const Int128 minute = 60 * power_of_ten(moment.exact.scale);
  const auto minutes = static_cast<std::int64_t>(floor_divide(moment.exact.units, minute));
  const auto days = floor_divide<std::int64_t>(minutes, 24 * 60);
  const auto of_day = static_cast<int>(minutes - days * 24 * 60);
  return {to_civil(days), of_day / 60, of_day % 60, {moment.exact.units - minutes * minute, moment.exact.scale}};
}

Decimal later_by(Decimal seconds, int minutes) {
  return {seconds.units + Int128{minutes} * 60 * power_of_ten(seconds.scale), seconds.scale};
}

std::string spell_zone(std::optional<std::int16_t> zone) {
  if (!zone) return "";
  if (*zone == 0) return "Z";
  return fmt::format("{}{:02}:{:02}", *zone < 0 ? '-' : '+', std::abs(*zone) / 60, std::abs(*zone) % 60);
}

TermValue zone_as_duration(int zone) {
  std::string text = zone < 0 ? "-PT" : "PT";
  if (zone / 60 != 0) text += fmt::format("{}H", std::abs(zone) / 60);
  if (zone % 60 != 0) text += fmt::format("{}M", std::abs(zone) % 60);
  if (zone == 0) text += "0S";
  return typed_value(scratch_copy(text), "http://www.w3.org/2001/XMLSchema#dayTimeDuration");
}

}  // namespace

bool read_moment(TermValue& value) {
  const XsdType& type = *value.type;
  MomentReader reader(value.text);
  const std::int64_t days = reader.days(type);
  Decimal time = has(type, XsdType::time) ? reader.seconds() : Decimal();
  if (!has(type, date_parts) && time == Decimal{seconds_per_day}) time = {};
  value.exact = {time.units + Int128{days} * seconds_per_day * power_of_ten(time.scale), time.scale};
  value.zone = reader.zone();
  reader.require(value.zone || !has(type, XsdType::required_zone));
  return reader.succeeded();
}

bool are_alike(const XsdType& a, const XsdType& b) { return ((a.parts ^ b.parts) & ~XsdType::required_zone) == 0; }

Decimal instant_of(const TermValue& moment) { return later_by(moment.exact, -moment.zone.value_or(0)); }

std::optional<std::weak_ordering> compare_moments(const TermValue& a, const TermValue& b) {
  const Decimal left = instant_of(a);
  const Decimal right = instant_of(b);
  if (a.zone.has_value() == b.zone.has_value()) return left <=> right;
  if (later_by(left, farthest_zone) < right) return std::weak_ordering::less;
  if (later_by(right, farthest_zone) < left) return std::weak_ordering::greater;
  return std::nullopt;
}

TermValue moment_part(TermFunction function, const TermValue& moment) {
  if (moment.sort != Sort::moment) return {};
  const Fields fields = fields_of(moment);
  const auto part = [&](unsigned needed, const TermValue& value) {
    return has(*moment.type, needed) ? value : TermValue();
  };
  switch (function) {
    case TermFunction::year:
      return part(XsdType::year, integer_value(fields.date.year));
    case TermFunction::month:
      return part(XsdType::month, integer_value(fields.date.month));
    case TermFunction::day:
      return part(XsdType::day, integer_value(fields.date.day));
    case TermFunction::hours:
      return part(XsdType::time, integer_value(fields.hour));
    case TermFunction::minutes:
      return part(XsdType::time, integer_value(fields.minute));
    case TermFunction::seconds:
      return part(XsdType::time, exact_value(Sort::decimal, fields.second));
    case TermFunction::timezone:
      return moment.zone ? zone_as_duration(*moment.zone) : TermValue();
    default:
      return string_value(scratch_copy(spell_zone(moment.zone)));
  }
}

TermValue cast_moment(const TermValue& moment, const XsdType& to) {
  // A date becomes its midnight. No other part is made up.
  const unsigned known = moment.type->parts | (has(to, date_parts) ? XsdType::time : 0U) | XsdType::required_zone;
  if ((to.parts & ~known) != 0) return {};
  const auto [date, hour, minute, second] = fields_of(moment);
  std::string text;
  if (has(to, XsdType::year)) {
    text = fmt::format("{}{:04}", date.year < 0 ? "-" : "", std::abs(date.year));
  } else if (has(to, date_parts)) {
    text = has(to, XsdType::month) ? "-" : "--";
  }
  if (has(to, XsdType::month)) text += fmt::format("-{:02}", date.month);
  if (has(to, XsdType::day)) text += fmt::format("-{:02}", date.day);
  if (has(to, XsdType::time)) {
    text += fmt::format("{}{:02}:{:02}:{}", text.empty() ? "" : "T", hour, minute, second < Decimal{10} ? "0" : "");
    append_decimal(text, second);
  }
  const TermValue result = typed_value(scratch_copy(text + spell_zone(moment.zone)), to.iri);
  return result.sort == Sort::moment ? result : TermValue();
}

}  // namespace limno::terms
