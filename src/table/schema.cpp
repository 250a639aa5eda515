#include "table/schema.h"

#include <numeric>

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace limno {

std::string fold_name(std::string_view name) {
  name = trimmed(name);
  if (std::ranges::none_of(name, [](unsigned char c) { return c >= 0x80; })) return ascii_lower(name);
  utf8proc_uint8_t* folded = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), static_cast<utf8proc_ssize_t>(name.size()),
                   &folded, static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(folded, std::free);
  if (size < 0) return ascii_lower(name);
  return {reinterpret_cast<const char*>(folded), static_cast<std::size_t>(size)};
}

std::vector<ColumnId> find_columns(const Schema& schema, std::string_view name) {
  for (ColumnId column = 0; column < schema.size(); ++column) {
    if (schema[column].name == name) return {column};
  }
  std::vector<ColumnId> alike;
  const std::string folded = fold_name(name);
  for (ColumnId column = 0; column < schema.size(); ++column) {
    if (fold_name(schema[column].name) == folded) alike.push_back(column);
  }
  return alike;
}

std::vector<ColumnId> first_columns(std::size_t count) {
  std::vector<ColumnId> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

}  // namespace limno
