#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "cluster/plan/partials.h"
#include "cluster/plan/router.h"
#include "cluster/plan/statistics.h"

namespace limno::cluster::planning {

// The kinds of task that an exchange runs.
inline constexpr std::array<std::pair<std::string_view, void (*)(Task&)>, 5> tasks = {{
    {"sketch", sketch_task},
    {"route", route_task},
    {"partials", partials_task},
    {"home", home_task},
    {"attach", attach_task},
}};

}  // namespace limno::cluster::planning
