#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/context.h"
#include "table/table.h"

// Keys that are spelt a little differently. docs/lake.md states the rule.
namespace limno::lake {

std::string without_accents(std::string_view text);

// Not if it is a number or a short code.
bool may_match_fuzzily(std::string_view key);

// For each key, the code of its exact or fuzzy partner in `lake_keys`, which is from keys_of, or no_row.
Buffer<RowId> partners_among(std::span<const std::string_view> keys, const Column& lake_keys, const Context& context);

// Both are from keys_of. `keys`, with each one that `lake_keys` lacks replaced by its one most similar lake key, if it
// has one. That depends on the key itself and on the lake's, never on the other keys.
Column with_fuzzy_partners(const Column& keys, const Column& lake_keys, const Context& context);

}  // namespace limno::lake
