#pragma once

#include <span>
#include <string>
#include <vector>

#include "api/compared_warehouse.h"

namespace limno {

// What some findings of one target and verdict have in common, since one bug in a load job makes many of them:
// "price differs in 1,200 rows, always by a factor of 100". `findings` are places in Comparison::findings.
std::vector<std::string> find_patterns(const ComparedWarehouse& compared, std::span<const std::size_t> findings,
                                       const Context& context);

}  // namespace limno
