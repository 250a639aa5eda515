#pragma once

#include <string>
#include <string_view>

#include "discover/miner.h"

namespace limno::discovery {

std::string_view family_name(Family family);
// Throws Error for a name that is no kind's.
Family family_named(std::string_view name);

}  // namespace limno::discovery
