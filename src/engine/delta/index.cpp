#include "engine/delta/index.h"

#include <fmt/format.h>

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
  const probing::Lookup lookup{.spec = spec,
                               .null_is_key = std::vector<bool>(keys.size(), true),
                               .batches = {{keys.empty() ? 1 : keys.front()->size, {keys.begin(), keys.end()}}}};
  const std::vector<TablePtr> found = *probing::look_up(relation, lookup, {}, {}, {}, context);
  Buffer<RowId> numbers;
  for (const TablePtr& table : found) {
    for (RowId row = 0; row < table->rows; ++row) numbers.push_back(table->origins.number(row));
  }
  std::ranges::sort(numbers);
  return relation.take(numbers, columns);
}

}  // namespace limno
