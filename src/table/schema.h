#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/type.h"

namespace limno {

using ColumnId = std::uint32_t;

enum class Typing : std::uint8_t {
  inferred,  // from the values of a text format
  declared,  // by the source statement
  stored,    // by the format or database, or computed by a view
};

// All that the binder may know of a column.
struct Field {
  std::string name;
  Type type;
  Typing typing = Typing::stored;
  std::optional<Type> mostly;    // the type of Column::reread
  bool untyped = false;          // inferred from no value at all: held as text, and comparable with anything
  bool ambiguous_dates = false;  // nothing settled day-first against month-first, in `type` or in `mostly`
};

using Schema = std::vector<Field>;

// 0 to count - 1.
std::vector<ColumnId> first_columns(std::size_t count);
inline std::vector<ColumnId> every_column(const Schema& schema) { return first_columns(schema.size()); }

// Without letter case and outer spaces. Names that fold alike match when no name matches exactly.
std::string fold_name(std::string_view name);

// The exact match, or else all that fold alike. More than one is an ambiguity.
std::vector<ColumnId> find_columns(const Schema& schema, std::string_view name);

}  // namespace limno
