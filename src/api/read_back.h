#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "exchange/instance.h"
#include "io/source.h"

namespace limno {

// Reads a file of `facts`, which hold no unknown, with the options of their target. Returns a remark for each column
// that does not come back as it was written, such as text with outer spaces, which a reader of CSV trims.
std::vector<std::string> read_back(const std::filesystem::path& file, const SourceSpec& target, const Schema& schema,
                                   std::span<const ColumnId> key, const warehouse::Facts& facts,
                                   warehouse::Constants& constants, const Context& context);

}  // namespace limno
