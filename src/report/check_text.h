#pragma once

#include <cstddef>
#include <span>

#include "report/check_report.h"

namespace limno {

constexpr std::size_t screen_lines = 40;

struct WrittenEntries {
  bool any = false;
  bool partial = false;  // some violations were left untold
};

// The rules and the flawed sources, gravest first. If the report is to fit a screen, they aim at that many lines.
// The rules in `told` are left out.
WrittenEntries write_entries(TextWriter& out, const CheckReport& report, std::size_t lines,
                             std::span<const RuleReport* const> told = {});

}  // namespace limno
