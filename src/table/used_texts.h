#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "base/context.h"
#include "table/column.h"

// Work on a text column that costs what its rows do, however many other texts its dictionary holds.
namespace limno {

// A new code for each row, and 0 for a null. `code_of` is asked once about each text that some row has.
Buffer<std::uint32_t> recode_texts(const Column& column, const std::function<std::uint32_t(std::string_view)>& code_of);

// The column with a dictionary of its own, which holds `part_of` each text in use. Those parts must all differ.
Column compact_texts(const Column& column, const std::function<std::string_view(std::string_view)>& part_of,
                     const Context& context);

// Makes `codes` in `texts` the values of `column`. There may be no texts if all its cells are null.
void set_texts(Column& column, std::span<const std::uint32_t> codes, DictionaryPtr texts);

// A column with the states of `like`, and these values.
Column with_texts(const Column& like, std::span<const std::uint32_t> codes, DictionaryPtr texts);

}  // namespace limno
