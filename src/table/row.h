#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <numeric>

#include "base/buffer.h"

namespace limno {

// Counts from 0; users see one more.
using RowId = std::uint32_t;
constexpr RowId no_row = std::numeric_limits<RowId>::max();

// So that a row id, and the number of rows, fit 31 bits.
constexpr std::size_t max_rows = std::numeric_limits<std::int32_t>::max();

// 0 to count - 1.
inline Buffer<RowId> rows_below(std::size_t count) {
  Buffer<RowId> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

using RowList = std::shared_ptr<const Buffer<RowId>>;

inline RowList share(Buffer<RowId> rows) { return std::make_shared<const Buffer<RowId>>(std::move(rows)); }

}  // namespace limno
