#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <ranges>
#include <span>
#include <stdexcept>

#include "io/columnar/arrow_shape.h"
#include "io/encoding.h"
#include "io/json/json_text.h"
#include "table/calendar.h"

namespace limno {
namespace {

// Arrow promises no more than 8-byte alignment.
template <typename T>
T load(const void* values, std::int64_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(values) + index * std::int64_t{sizeof(T)}, sizeof(T));
  return value;
}

Int128 integer_at(const ArrowShape& shape, const ArrowArray& array, std::int64_t index, int buffer = 1) {
  const void* const values = array.buffers[buffer];
  const bool no_sign = shape.layout == Layout::unsigned_integer;
  index += array.offset;
  switch (shape.width) {
    case 1:
      return no_sign ? Int128{load<std::uint8_t>(values, index)} : load<std::int8_t>(values, index);
    case 2:
      return no_sign ? Int128{load<std::uint16_t>(values, index)} : load<std::int16_t>(values, index);
    case 4:
      return no_sign ? Int128{load<std::uint32_t>(values, index)} : load<std::int32_t>(values, index);
    case 8:
      return no_sign ? Int128{load<std::uint64_t>(values, index)} : load<std::int64_t>(values, index);
    default:
      return load<Int128>(values, index);
  }
}

std::int64_t offset_at(const ArrowShape& shape, const ArrowArray& array, std::int64_t index, int buffer = 1) {
  return static_cast<std::int64_t>(integer_at(shape, array, index, buffer));
}

double from_half(unsigned bits) {
  const int exponent = static_cast<int>(bits >> 10U & 31U);
  const double fraction = bits & 1023U;
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >= 0x8000U ? -magnitude : magnitude;
}

Value real_at(const ArrowShape& shape, const ArrowArray& array, std::int64_t index) {
  index += array.offset;
  const double real = shape.width == 8   ? load<double>(array.buffers[1], index)
                      : shape.width == 4 ? widened(load<float>(array.buffers[1], index))
                                         : from_half(load<std::uint16_t>(array.buffers[1], index));
  return std::isnan(real) ? Value::misfit(shape.type, "NaN") : Value::floating(real);
}

// Little-endian two's complement of any length, with no zeros at the end of its fraction.
std::string decimal_text(std::string_view bytes, int scale) {
  std::vector<std::uint8_t> number(bytes.rbegin(), bytes.rend());
  const bool negative = number.front() >= 0x80;
  unsigned carry = 1;
  for (std::size_t i = number.size(); negative && i-- > 0; carry >>= 8U) {
    carry += 0xFFU - number[i];
    number[i] = static_cast<std::uint8_t>(carry);
  }
  std::string digits;
  while (std::ranges::any_of(number, [](std::uint8_t byte) { return byte != 0; })) {
    unsigned rest = 0;
    for (std::uint8_t& byte : number) {
      rest = rest << 8U | byte;
      byte = static_cast<std::uint8_t>(rest / 10);
      rest %= 10;
    }
    digits.insert(0, 1, static_cast<char>('0' + rest));
  }
  if (digits.empty()) return "0";
  for (; scale > 0 && digits.back() == '0'; --scale) digits.pop_back();
  if (scale < 0) digits.append(-scale, '0');
  if (scale >= std::ssize(digits)) digits.insert(0, scale + 1 - digits.size(), '0');
  if (scale > 0) digits.insert(digits.size() - scale, 1, '.');
  return negative ? '-' + digits : digits;
}

std::string hex(std::string_view bytes) {
  return fmt::format("{:02x}",
                     fmt::join(std::span(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()), ""));
}

std::string text_of(std::string_view bytes, ArrowShape::Reading reading) {
  if (reading == ArrowShape::Reading::uuid) {
    std::string text = hex(bytes);
    for (const std::size_t dash : {8, 13, 18, 23}) text.insert(dash, 1, '-');
    return text;
  }
  // Older writers store strings as binary. Text that starts like the hexadecimal form must not equal it.
  const bool readable = reading == ArrowShape::Reading::plain ||
                        (is_utf8(bytes) && bytes.find('\0') == std::string_view::npos && !bytes.starts_with("\\x"));
  return readable ? std::string(bytes) : "\\x" + hex(bytes);
}

// In ISO 8601.
std::string interval_text(std::string_view bytes) {
  const auto part = [&](int index) { return load<std::int32_t>(bytes.data(), index); };
  if (bytes.size() == 4) return fmt::format("P{}M", part(0));
  const Value seconds = bytes.size() == 8 ? Value::exact({Kind::decimal, 3}, part(1))
                                          : Value::exact({Kind::decimal, 9}, load<std::int64_t>(bytes.data(), 1));
  return bytes.size() == 8 ? fmt::format("P{}DT{}S", part(0), to_text(seconds))
                           : fmt::format("P{}M{}DT{}S", part(0), part(1), to_text(seconds));
}

struct Cell {
  const ArrowShape& shape;
  const ArrowArray& array;
  std::int64_t index;

  Cell child(std::size_t which, std::int64_t at) const {
    return {shape.children.at(which), *array.children[which], at};
  }
  Cell member(std::size_t which) const { return child(which, array.offset + index); }
  bool is_null() const { return shape.layout == Layout::null || is_marked_null(array, index); }
};

// Follows encodings and unions to the array that holds the value.
Cell resolved(const Cell& cell) {
  const auto& [shape, array, index] = cell;
  if (shape.layout == Layout::dictionary && !cell.is_null()) {
    const Int128 code = integer_at(shape.children[0], array, index);
    if (code < 0 || code >= array.dictionary->length) throw std::runtime_error("a code is not in its dictionary");
    return resolved({shape.children[1], *array.dictionary, static_cast<std::int64_t>(code)});
  }
  if (shape.layout == Layout::run_ends) {
    const ArrowArray& ends = *array.children[0];
    const auto is_past = [&](std::int64_t run) {
      return offset_at(shape.children[0], ends, run) <= array.offset + index;
    };
    return resolved(
        cell.child(1, *std::ranges::partition_point(std::views::iota(std::int64_t{0}, ends.length), is_past)));
  }
  if (shape.layout == Layout::sparse_union || shape.layout == Layout::dense_union) {
    const std::int64_t at = array.offset + index;
    const auto which =
        std::ranges::find(shape.union_tags, load<std::int8_t>(array.buffers[0], at)) - shape.union_tags.begin();
    return resolved(
        cell.child(which, shape.layout == Layout::dense_union ? load<std::int32_t>(array.buffers[1], at) : at));
  }
  return cell;
}

bool is_nested(Layout layout) { return layout >= Layout::list && layout <= Layout::structure; }

std::pair<std::int64_t, std::int64_t> items_of(const Cell& list) {
  const auto& [shape, array, index] = list;
  if (shape.layout == Layout::fixed_list) {
    return {(array.offset + index) * shape.width, (array.offset + index + 1) * shape.width};
  }
  const std::int64_t begin = offset_at(shape, array, index);
  if (shape.layout == Layout::list_view) return {begin, begin + offset_at(shape, array, index, 2)};
  return {begin, offset_at(shape, array, index + 1)};
}

void append_json_scalar(std::string& out, const Value& value) {
  const std::string text = to_text(value);
  if (value.state == State::null) {
    out += "null";
  } else if (value.type.kind == Kind::boolean || (is_number(value.type.kind) && is_json_number(text))) {
    out += text;
  } else {
    append_json_string(out, text);
  }
}

void append_json(std::string& out, const Cell& encoded) {
  const Cell cell = resolved(encoded);
  const Layout layout = cell.shape.layout;
  if (!is_nested(layout) || cell.is_null()) {
    append_json_scalar(out, value_at(cell.shape, cell.array, cell.index));
    return;
  }
  const bool object = layout == Layout::structure || layout == Layout::map;
  const auto [begin, end] = layout == Layout::structure
                                ? std::pair<std::int64_t, std::int64_t>(0, std::ssize(cell.shape.children))
                                : items_of(cell);
  out += object ? '{' : '[';
  for (std::int64_t i = begin; i < end; ++i) {
    if (i > begin) out += ',';
    if (layout == Layout::structure) {
      append_json_string(out, cell.shape.children[i].name);
      append_json(out += ':', cell.member(i));
    } else if (layout == Layout::map) {
      const Cell key = cell.child(0, i).member(0);
      append_json_string(out, to_text(value_at(key.shape, key.array, key.index)));
      append_json(out += ':', cell.child(0, i).member(1));
    } else {
      append_json(out, cell.child(0, i));
    }
  }
  out += object ? '}' : ']';
}

Value plain_value(const Cell& cell) {
  const auto& [shape, array, index] = cell;
  if (shape.reading == ArrowShape::Reading::digits) {
    return Value::of_text(decimal_text(bytes_at(shape, array, index), shape.digits_scale));
  }
  if (shape.reading == ArrowShape::Reading::date_in_milliseconds) {
    return Value::exact(shape.type, floor_divide(offset_at(shape, array, index), seconds_per_day * 1000));
  }
  if (shape.layout == Layout::bits) return Value::boolean(bit_at(array.buffers[1], array.offset + index));
  if (shape.layout == Layout::real) return real_at(shape, array, index);
  if (shape.layout == Layout::interval) return Value::of_text(interval_text(bytes_at(shape, array, index)));
  if (is_exact(shape.type.kind)) return Value::exact(shape.type, integer_at(shape, array, index));
  if (!is_nested(shape.layout)) return Value::of_text(text_of(bytes_at(shape, array, index), shape.reading));
  std::string json;
  append_json(json, cell);
  return Value::of_text(std::move(json));
}

}  // namespace

std::string_view bytes_at(const ArrowShape& shape, const ArrowArray& array, std::int64_t index) {
  if (shape.layout == Layout::bytes) {
    const std::int64_t begin = offset_at(shape, array, index);
    return {buffer_of<char>(array, 2) + begin, static_cast<std::size_t>(offset_at(shape, array, index + 1) - begin)};
  }
  if (shape.layout != Layout::byte_views) {
    return {buffer_of<char>(array, 1) + (array.offset + index) * shape.width, static_cast<std::size_t>(shape.width)};
  }
  // A length, and then up to 12 bytes in place, or else a prefix, a buffer and an offset.
  const char* const view = buffer_of<char>(array, 1) + (array.offset + index) * 16;
  const auto size = load<std::uint32_t>(view, 0);
  if (size <= 12) return {view + 4, size};
  return {buffer_of<char>(array, 2 + load<std::int32_t>(view, 2)) + load<std::int32_t>(view, 3), size};
}

Value value_at(const ArrowShape& shape, const ArrowArray& array, std::int64_t index) {
  const Cell cell = resolved({shape, array, index});
  if (cell.is_null()) return Value::null(shape.type);
  Value value = plain_value(cell);
  // The members of a union have types of their own.
  return value.type == shape.type ? value : Value::of_text(to_text(value));
}

double widened(float real) {
  if (!std::isfinite(real) || (std::abs(real) < 0x1p24F && real == static_cast<float>(static_cast<int>(real)))) {
    return real;
  }
  std::array<char, 32> text{};
  double wide = 0;
  std::from_chars(text.data(), std::to_chars(text.begin(), text.end(), real, std::chars_format::scientific).ptr, wide);
  return wide;
}

}  // namespace limno
