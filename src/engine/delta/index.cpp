#include "engine/delta/index.h"

#include <fmt/format.h>
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

#include "engine/delta/index/key_hash.h"
#include "engine/delta/index/lookup.h"

namespace limno {
namespace {

std::string keys_text(const IndexSpec& spec) {
  std::string text;
  for (const std::size_t key : probing::key_order(spec.keys)) text += "=" + ir::fingerprint(*spec.keys[key]);
  return text;
}

}  // namespace

std::string IndexSpec::name() const {
  std::string text = fmt::to_string(probing::index_version) + keys_text(*this);
  for (const ir::ExprPtr& operand : ordered) text += "<" + ir::fingerprint(*operand);
  return fmt::format("{:016x}", probing::stable_hash(text));
}

IndexSpec index_on_columns(ir::RelationId relation, const Schema& schema, std::span<const ColumnId> columns) {
  IndexSpec spec{.relation = relation};
  for (const ColumnId column : columns) spec.keys.push_back(ir::column(0, column, schema[column].type));
  return spec;
}

void add_index(std::vector<IndexSpec>& specs, IndexSpec spec) {
  const std::string name = spec.name();
  const auto known = std::ranges::find_if(
      specs, [&](const IndexSpec& other) { return other.relation == spec.relation && other.name() == name; });
  if (known == specs.end()) return specs.push_back(std::move(spec));
  std::vector<ColumnId>& covered = known->covered;
  covered.insert(covered.end(), spec.covered.begin(), spec.covered.end());
  std::ranges::sort(covered);
  covered.erase(std::ranges::unique(covered).begin(), covered.end());
}

IndexSpec serving_index(std::span<const IndexSpec> specs, IndexSpec wanted) {
  const std::string keys = keys_text(wanted);
  const auto known = std::ranges::find_if(
      specs, [&](const IndexSpec& other) { return other.relation == wanted.relation && keys_text(other) == keys; });
  if (known != specs.end()) wanted.ordered = known->ordered;
  return wanted;
}

Table find_by_keys(const StoredRelation& relation, const IndexSpec& spec, std::span<const ColumnPtr> keys,
                   std::span<const ColumnId> columns, const Context& context) {
  const Table found = find_cells_by_keys(relation, spec, keys, {}, {}, context);
  Buffer<RowId> numbers(found.rows);
  for (RowId row = 0; row < found.rows; ++row) numbers[row] = found.origins.number(row);
  return relation.take(numbers, columns);
}

Table find_cells_by_keys(const StoredRelation& relation, const IndexSpec& spec, std::span<const ColumnPtr> keys,
                         const Schema& schema, std::span<const ColumnId> columns, const Context& context) {
  const probing::Lookup lookup{.spec = spec,
                               .null_is_key = std::vector<bool>(keys.size(), true),
                               .batches = {{keys.empty() ? 1 : keys.front()->size, {keys.begin(), keys.end()}}}};
  const auto tables = probing::look_up(relation, lookup, {}, schema, columns, context);
  std::vector<TablePart> parts;
  for (const TablePtr& table : *tables) parts.push_back({table});
  const auto found = std::make_shared<const Table>(stack_rows(parts, schema, columns, context));
  Buffer<std::uint64_t> order(found->rows);
  for (RowId row = 0; row < found->rows; ++row) order[row] = std::uint64_t{found->origins.number(row)} << 32U | row;
  if (order.size() > 1) hwy::VQSort(order.data(), order.size(), hwy::SortAscending());
  Buffer<RowId> rows(order.size());
  std::ranges::transform(order, rows.begin(), [](std::uint64_t entry) { return static_cast<RowId>(entry); });
  const TablePart sorted{found, share(std::move(rows))};
  return stack_rows({&sorted, 1}, schema, columns, context);
}

}  // namespace limno
