#pragma once

#include <filesystem>
#include <string>

#include "base/context.h"
#include "base/diagnostic.h"

namespace limno {

// All of a rules file or contract. Throws an Error at `where` if it cannot be read, is too large or is UTF-16.
// A location in memory is looked for in `loans`.
std::string read_text_file(const std::filesystem::path& path, const SourceRange& where = {},
                           const Loans* loans = nullptr);

}  // namespace limno
