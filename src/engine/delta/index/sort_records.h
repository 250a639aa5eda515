#pragma once

#include <span>

#include "base/buffer.h"
#include "base/context.h"
#include "engine/delta/index/layout.h"

namespace limno::probing {

// Copies the records to `sorted`, in order of hash, the code in `first`, and place. Returns their hashes in that order.
Buffer<KeyHash> sort_records(const std::byte* records, std::size_t record_size, std::span<const KeyHash> hashes,
                             Slot first, std::byte* sorted, const Context& context);

}  // namespace limno::probing
