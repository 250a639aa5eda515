#pragma once

#include <span>
#include <vector>

#include "exchange/search/blocks.h"

// Blocks that read the same but for the names of their free unknowns, with their facts in the same order.
namespace limno::warehouse {

// For each block, the first that has its constants too.
Buffer<RowId> first_twins(const Instance& instance, const Blocks& blocks, std::span<const Term> values,
                          const Context& context);

// Many small blocks of one shape, which differ only in their constants. It lists their numbers, ascending.
using Crowd = Buffer<RowId>;
constexpr std::size_t least_crowd = 32;

std::vector<Crowd> find_crowds(const Instance& instance, const Blocks& blocks, std::span<const RowId> chosen,
                               std::span<const Term> values, const Context& context);

// About `least_crowd` of its blocks, evenly spread.
std::vector<RowId> sample_of(const Crowd& crowd);

}  // namespace limno::warehouse
