#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/context.h"
#include "report/json_writer.h"
#include "table/table.h"

namespace limno {

// A column as one who builds a rule needs it.
struct OfferedColumn {
  struct Common {
    std::string value, literal;
    std::uint64_t count = 0;
  };
  Field field;
  std::uint64_t nulls = 0, distinct = 0;
  std::optional<std::string> min, max;
  std::vector<Common> common;
};

std::vector<OfferedColumn> offer_columns(const Table& table, const Context& context);

// The field "columns".
void write_offered_columns(JsonWriter& out, const std::vector<OfferedColumn>& columns);

}  // namespace limno
