#include "cluster/plan/catalogue.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/delta/index/key_hash.h"
#include "engine/expression/evaluate.h"

namespace limno::cluster::planning {
namespace {

constexpr std::size_t most_kept_bytes = std::size_t{256} << 20U;

ColumnPtr column_of_ids(const Piece& piece, const Binding& binding, std::size_t size) {
  Buffer<std::int64_t> ids(size);
  for (std::size_t item = 0; item < size; ++item) ids[item] = static_cast<std::int64_t>(piece.id(binding.row(item)));
  return share(Column{.type = {Kind::integer}, .size = size, .ints = IntVector::copy_of(ids)});
}

std::uint64_t ordinal_of_real(double real) {
  return static_cast<std::uint64_t>(probing::ordinal_of(real)) ^ (std::uint64_t{1} << 63U);
}

// Bytes of UTF-8 are in the order of code points.
std::uint64_t ordinal_of_text(std::string_view text) {
  std::uint64_t ordinal = 0;
  for (std::size_t i = 0; i < sizeof ordinal; ++i)
    ordinal = (ordinal << 8U) | (i < text.size() ? static_cast<unsigned char>(text[i]) : 0U);
  return ordinal;
}

// Exact values go by the nearest float, which is the same at every scale.
Numbers ordinals_of(const Column& column, const Feature& feature) {
  Numbers ordinals(column.size);
  const auto each = [&, flip = feature.descending ? ~std::uint64_t{0} : 0](auto ordinal_at) {
    for (std::size_t row = 0; row < ordinals.size(); ++row) ordinals[row] = ordinal_at(row) ^ flip;
  };
  if (column.type.kind == Kind::floating) {
    each([&](std::size_t row) { return ordinal_of_real(column.reals[row]); });
  } else if (column.nulls + column.misfits < column.size) {
    column.ints.visit([&]<typename T>(const T* ints) {
      if (column.type.kind == Kind::text) {
        each([&](std::size_t row) {
          return ordinal_of_text((*column.dictionary)[static_cast<std::size_t>(ints[row])]);
        });
      } else if (sizeof(T) <= sizeof(std::int32_t) && column.type.scale <= 22) {
        // Both are exact floats, so this is to_double.
        const auto unit = static_cast<double>(power_of_ten(column.type.scale));
        each([=](std::size_t row) { return ordinal_of_real(static_cast<double>(ints[row]) / unit); });
      } else {
        each([&](std::size_t row) { return ordinal_of_real(to_double(ints[row], column.type.scale)); });
      }
    });
  }
  const std::uint64_t unknown = feature.kind == Feature::Kind::floor ? 0 : ~std::uint64_t{0};
  for (std::size_t row = 0; row < column.states.size(); ++row) {
    if (column.states[row] != State::value) ordinals[row] = unknown;
  }
  return ordinals;
}

}  // namespace

ScanId Catalogue::add(Scan scan) {
  std::map<std::string, ir::ExprPtr> conditions;
  for (const ir::ExprPtr& condition : scan.filter) conditions.emplace(ir::fingerprint(*condition), condition);
  std::string name = fmt::format("scan {} {} {}", scan.relation, scan.first_id, scan.end_id);
  scan.filter.clear();
  for (const auto& [print, condition] : conditions) {
    name += print;
    scan.filter.push_back(condition);
  }
  const auto [entry, is_new] = known.emplace(std::move(name), scans.size());
  if (is_new) scans.push_back(std::move(scan));
  return entry->second;
}

FeatureId Catalogue::add(Feature feature) {
  std::string name =
      fmt::format("feature {} {} {}", feature.relation, fmt::underlying(feature.kind), feature.descending);
  for (const ir::ExprPtr& expr : feature.exprs) name += ir::fingerprint(*expr);
  const auto [entry, is_new] = known.emplace(std::move(name), features.size());
  if (is_new) features.push_back(std::move(feature));
  return entry->second;
}

Numbers numbers_of(const Feature& feature, const Piece& piece, const RowList& rows, const Context& context) {
  const Tuples tuples{{{0, piece.table, rows}}, rows ? rows->size() : piece.rows()};
  if (tuples.size == 0) return {};
  std::vector<ColumnPtr> columns;
  for (const ir::ExprPtr& expr : feature.exprs) {
    if (expr->op == ir::Op::row) {
      columns.push_back(column_of_ids(piece, tuples.bindings[0], tuples.size));
    } else if (expr->op == ir::Op::column && !rows) {
      columns.push_back(piece.table->columns[expr->column]);
    } else {
      columns.push_back(share(evaluate(expr, tuples, context)));
    }
  }
  if (feature.kind != Feature::Kind::hash) return ordinals_of(*columns[0], feature);
  // With names that are all alike, the keys are hashed in the order given.
  const auto hashes = probing::hash_keys(ir::Exprs(columns.size(), ir::row(0)), columns, tuples.size, context);
  Numbers numbers(hashes.size());
  std::ranges::copy(hashes, numbers.begin());
  return numbers;
}

RowId place_of_id(const Piece& piece, GlobalId id) {
  return piece.rows() == 0 ? 0 : static_cast<RowId>(std::ranges::lower_bound(*piece.ids, id) - piece.ids->begin());
}

RowList PieceScanner::rows(ScanId id) {
  if (const auto found = rows_.find(id); found != rows_.end()) return found->second;
  const Scan& scan = catalogue_.scans[id];
  const RowId begin = place_of_id(piece_, scan.first_id), end = place_of_id(piece_, scan.end_id);
  Buffer<RowId> passed;
  if (begin < end && !scan.filter.empty()) {
    const Tuples all = Tuples::all_rows(0, piece_.table);
    Filter(scan.filter, all, context_).select(all, begin, end, passed);
  } else {
    passed.resize(end - begin);
    std::iota(passed.begin(), passed.end(), begin);
  }
  make_room(passed.size() * sizeof(RowId));
  return rows_[id] = share(std::move(passed));
}

std::shared_ptr<const Numbers> PieceScanner::numbers(FeatureId id) {
  if (const auto found = numbers_.find(id); found != numbers_.end()) return found->second;
  make_room(piece_.rows() * sizeof(std::uint64_t));
  return numbers_[id] = std::make_shared<const Numbers>(numbers_of(catalogue_.features[id], piece_, nullptr, context_));
}

void PieceScanner::make_room(std::size_t bytes) {
  context_.check_cancelled();
  bytes_ += bytes;
  if (bytes_ <= most_kept_bytes) return;
  rows_.clear();
  numbers_.clear();
  bytes_ = bytes;
}

}  // namespace limno::cluster::planning
