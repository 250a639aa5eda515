#include "cluster/pieces/deal_rows.h"

#include "engine/delta/index/key_hash.h"

namespace limno::cluster {

void deal_rows(const Piece& piece, std::uint32_t partitions, const std::function<std::uint32_t(RowId)>& partition_of,
               TaskOutput& output, std::int64_t first_key) {
  std::vector<Buffer<RowId>> rows(partitions);
  for (RowId row = 0; row < piece.rows(); ++row) rows[partition_of(row)].push_back(row);
  PieceEncoder encoder(piece, {first_columns(piece.table->columns.size())});
  for (std::uint32_t partition = 0; partition < partitions; ++partition) {
    if (rows[partition].empty()) continue;
    encoder.encode(rows[partition], [&](std::string bytes) { output.record(first_key + partition, std::move(bytes)); });
  }
}

void deal_alike_rows(const Piece& piece, std::size_t columns, std::uint32_t partitions, TaskOutput& output,
                     std::int64_t first_key) {
  ir::Exprs keys;
  for (ColumnId id = 0; id < columns; ++id) keys.push_back(ir::column(0, id, {}));
  const auto hashes =
      probing::hash_keys(keys, std::span(piece.table->columns).first(columns), piece.rows(), {.threads = 1});
  deal_rows(piece, partitions, [&](RowId row) { return hashes[row] % partitions; }, output, first_key);
}

std::vector<std::string_view> bytes_of(std::span<const RecordView> records) {
  std::vector<std::string_view> bytes;
  for (const RecordView& record : records) bytes.push_back(record.bytes);
  return bytes;
}

}  // namespace limno::cluster
