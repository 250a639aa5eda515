#pragma once

#include <string_view>

#include "io/source.h"

namespace limno {

// Where the user gave a source's options.
enum class OptionsIn : std::uint8_t { rules_file, flag };

// What is made from part of a source must not pass for the whole. Throws if rows are broken, unless the options allow
// leaving them out. `outcome` follows "so", as in "nothing was written".
void refuse_broken_rows(const Source& source, const ReadOptions& options, OptionsIn place, std::string_view outcome);

}  // namespace limno
