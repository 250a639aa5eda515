#include "io/columnar/arrow_shape.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cstring>
#include <stdexcept>

#include "table/ascii.h"

namespace limno {
namespace {

struct KnownFormat {
  std::string_view format;
  Layout layout;
  int width = 0;
  Type type;
  ArrowShape::Reading reading = ArrowShape::Reading::plain;
};

// Those that end in a colon have parameters. A timestamp's is its zone, which only says how to show the instant.
constexpr auto known_formats = std::to_array<KnownFormat>({
    {"l", Layout::integer, 8, {Kind::integer}},
    {"i", Layout::integer, 4, {Kind::integer}},
    {"s", Layout::integer, 2, {Kind::integer}},
    {"c", Layout::integer, 1, {Kind::integer}},
    {"L", Layout::unsigned_integer, 8, {Kind::integer}},
    {"I", Layout::unsigned_integer, 4, {Kind::integer}},
    {"S", Layout::unsigned_integer, 2, {Kind::integer}},
    {"C", Layout::unsigned_integer, 1, {Kind::integer}},
    {"g", Layout::real, 8, {Kind::floating}},
    {"f", Layout::real, 4, {Kind::floating}},
    {"e", Layout::real, 2, {Kind::floating}},
    {"U", Layout::bytes, 8},
    {"u", Layout::bytes, 4},
    {"vu", Layout::byte_views},
    {"Z", Layout::bytes, 8, {}, ArrowShape::Reading::binary},
    {"z", Layout::bytes, 4, {}, ArrowShape::Reading::binary},
    {"vz", Layout::byte_views, 0, {}, ArrowShape::Reading::binary},
    {"w:", Layout::fixed_bytes, 0, {}, ArrowShape::Reading::binary},
    {"n", Layout::null},
    {"b", Layout::bits, 0, {Kind::boolean}},
    {"d:", Layout::integer, 16, {Kind::decimal}},
    {"tdD", Layout::integer, 4, {Kind::date}},
    {"tdm", Layout::integer, 8, {Kind::date}, ArrowShape::Reading::date_in_milliseconds},
    {"tts", Layout::integer, 4, {Kind::time, 0}},
    {"ttm", Layout::integer, 4, {Kind::time, 3}},
    {"ttu", Layout::integer, 8, {Kind::time, 6}},
    {"ttn", Layout::integer, 8, {Kind::time, 9}},
    {"tss:", Layout::integer, 8, {Kind::timestamp, 0}},
    {"tsm:", Layout::integer, 8, {Kind::timestamp, 3}},
    {"tsu:", Layout::integer, 8, {Kind::timestamp, 6}},
    {"tsn:", Layout::integer, 8, {Kind::timestamp, 9}},
    {"tDs", Layout::integer, 8, {Kind::duration, 0}},
    {"tDm", Layout::integer, 8, {Kind::duration, 3}},
    {"tDu", Layout::integer, 8, {Kind::duration, 6}},
    {"tDn", Layout::integer, 8, {Kind::duration, 9}},
    {"tiM", Layout::interval, 4},
    {"tiD", Layout::interval, 8},
    {"tin", Layout::interval, 16},
    {"+l", Layout::list, 4},
    {"+L", Layout::list, 8},
    {"+vl", Layout::list_view, 4},
    {"+vL", Layout::list_view, 8},
    {"+w:", Layout::fixed_list},
    {"+m", Layout::map, 4},
    {"+s", Layout::structure},
    {"+us:", Layout::sparse_union},
    {"+ud:", Layout::dense_union},
    {"+r", Layout::run_ends},
});

std::vector<int> numbers_in(std::string_view list) {
  std::vector<int> numbers;
  do {
    const auto [end, error] = std::from_chars(list.data(), list.data() + list.size(), numbers.emplace_back());
    list.remove_prefix(end - list.data());
  } while (ascii::consume(list, ","));
  return numbers;
}

std::string_view extension_name(const char* metadata) {
  const auto next_size = [&metadata] {
    std::int32_t size = 0;
    std::memcpy(&size, metadata, sizeof size);
    metadata += sizeof size;
    return size;
  };
  const auto next_text = [&] {
    const std::int32_t size = next_size();
    metadata += size;
    return std::string_view(metadata - size, size);
  };
  for (std::int32_t pairs = metadata != nullptr ? next_size() : 0; pairs > 0; --pairs) {
    const std::string_view key = next_text();
    const std::string_view value = next_text();
    if (key == "ARROW:extension:name") return value;
  }
  return {};
}

void apply_parameters(ArrowShape& shape, const std::vector<int>& numbers) {
  if (shape.layout == Layout::fixed_bytes || shape.layout == Layout::fixed_list) shape.width = numbers.front();
  if (shape.layout == Layout::sparse_union || shape.layout == Layout::dense_union) shape.union_tags = numbers;
  if (shape.type.kind != Kind::decimal) return;
  const int scale = numbers.at(1);
  if (numbers.size() > 2) shape.width = numbers[2] / 8;
  if (scale < -1000 || scale > 1000) throw std::runtime_error(fmt::format("a decimal has the scale {}", scale));
  if (shape.width > 16 || scale < 0 || scale > max_digits) {
    shape.type = {};
    shape.reading = ArrowShape::Reading::digits;
    shape.digits_scale = scale;
  } else {
    shape.type = {scale == 0 ? Kind::integer : Kind::decimal, static_cast<std::uint8_t>(scale)};
  }
}

ArrowShape parse_format(std::string_view format) {
  for (const KnownFormat& known : known_formats) {
    const bool has_parameters = known.format.ends_with(':');
    if (has_parameters ? !format.starts_with(known.format) : format != known.format) continue;
    ArrowShape shape{.layout = known.layout, .width = known.width, .type = known.type, .reading = known.reading};
    if (has_parameters) apply_parameters(shape, numbers_in(format.substr(known.format.size())));
    return shape;
  }
  throw std::runtime_error(fmt::format("the Arrow type '{}' is not known", format));
}

}  // namespace

const ArrowShape& ArrowShape::decoded() const {
  return layout == Layout::dictionary || layout == Layout::run_ends ? children.at(1).decoded() : *this;
}

ArrowShape parse_shape(const ArrowSchema& schema, std::size_t depth) {
  if (depth > max_arrow_depth) {
    throw std::runtime_error(fmt::format("a type nests more than {} deep, which is the limit", max_arrow_depth));
  }
  ArrowShape shape = parse_format(schema.format);
  if (shape.width == 16 && extension_name(schema.metadata) == "arrow.uuid") shape.reading = ArrowShape::Reading::uuid;
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    shape.children.push_back(parse_shape(*schema.children[i], depth + 1));
  }
  if (schema.dictionary != nullptr) {
    shape = {.layout = Layout::dictionary, .children = {shape, parse_shape(*schema.dictionary, depth + 1)}};
  }
  shape.type = shape.decoded().type;
  if (schema.name != nullptr) shape.name = schema.name;
  return shape;
}

}  // namespace limno
