#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/context.h"
#include "table/column.h"

namespace limno::lake {

enum class KeyForm : std::uint8_t {
  normal,   // without letter case, extra spaces, leading zeros and a fraction of zeros
  literal,  // as written
};

// Appends the normal form of a cell's spelling.
void append_normal_key(std::string& out, std::string_view spelling);

// A text column of the cells' keys, null where a cell is null or blank. Its dictionary holds just the keys in use.
Column keys_of(const Column& column, KeyForm form, const Context& context);

}  // namespace limno::lake
