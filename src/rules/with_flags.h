#pragma once

#include <fmt/ranges.h>

#include <span>
#include <string>

#include "rules/parse.h"

namespace limno {

// What the values of a command's `--with` flags come to together. Throws Error.
inline ReadOptions parse_with_flags(std::span<const std::string> with) {
  return parse_read_options({"--with", fmt::format("{}", fmt::join(with, ", "))});
}

}  // namespace limno
