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

// Stored indexes depend on it, so it never changes.
std::uint64_t key_hash(std::string_view key);

// Distinct keys in order of first sight, and which of them each of some rows or texts has.
struct CodedKeys {
  static constexpr std::uint32_t none = UINT32_MAX;

  DictionaryPtr keys;
  Buffer<std::uint32_t> codes;
};

// A code for each row; `none` where a cell is null or blank.
CodedKeys literal_keys(const Column& column, const Context& context);

// A text column of the cells' keys, null where a cell is null or blank. Its dictionary holds just the keys in use,
// or one empty text if every cell is null.
Column keys_of(const Column& column, KeyForm form, const Context& context);

}  // namespace limno::lake
