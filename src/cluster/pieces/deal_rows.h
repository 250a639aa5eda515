#pragma once

#include <functional>
#include <span>

#include "cluster/pieces/encoding.h"
#include "limno/unstable/cluster.h"

namespace limno::cluster {

// Gives each row, with all that the piece has of it, under the key `first_key + partition_of(row)`.
void deal_rows(const Piece& piece, std::uint32_t partitions, const std::function<std::uint32_t(RowId)>& partition_of,
               TaskOutput& output, std::int64_t first_key = 0);

// The same, so that rows which agree in the first `columns` columns meet.
void deal_alike_rows(const Piece& piece, std::size_t columns, std::uint32_t partitions, TaskOutput& output,
                     std::int64_t first_key = 0);

std::vector<std::string_view> bytes_of(std::span<const RecordView> records);

}  // namespace limno::cluster
