#pragma once

#include <string>
#include <vector>

#include "workspace/workspace_state.h"

// What became of a rule when the workspace was defined anew.
namespace limno {

// Whether the views that the rule of this name reads, through other views too, say the same in both files.
bool read_same_views(const syntax::File& before, const syntax::File& after, const std::string& rule);

// Takes the violations that are in both lists out of each, and returns their number.
std::size_t cancel_common(std::vector<NumberedViolations>& before, std::vector<NumberedViolations>& after);

}  // namespace limno
