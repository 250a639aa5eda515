#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <stdexcept>

#include "engine/delta/index.h"
#include "engine/delta/stack_rows.h"

namespace limno {

// For tests: a stored relation with no files. Each change adds a run, and an index is built when it is first asked for.
class MemoryRelation final : public StoredRelation {
 public:
  // `rows` has all the columns, and rising numbers.
  explicit MemoryRelation(const TablePtr& rows) : first_(rows) { add_run(rows); }

  void apply(const Change& change) {
    for (RowId row = 0; change.removed && row < change.removed->rows; ++row) {
      const auto [run, place] = live_.at(change.removed->origins.number(row));
      owned_[run]->dead.insert(place);
      live_.erase(change.removed->origins.number(row));
    }
    if (change.added) add_run(change.added);
  }

  std::size_t rows() const override { return live_.size(); }
  RowId next_number() const override { return next_number_; }
  std::span<const StoredRun* const> runs() const override { return runs_; }

  Table take(std::span<const RowId> numbers, std::span<const ColumnId> columns) const override {
    std::vector<std::pair<std::size_t, Buffer<RowId>>> stretches;
    for (const RowId number : numbers) {
      const auto found = live_.find(number);
      if (found == live_.end()) continue;
      const auto [run, place] = found->second;
      if (stretches.empty() || stretches.back().first != run) stretches.emplace_back(run, Buffer<RowId>());
      stretches.back().second.push_back(place);
    }
    std::vector<TablePart> parts;
    for (auto& [run, places] : stretches) parts.push_back({owned_[run]->table, share(std::move(places))});
    return stacked(*first_, parts, columns);
  }

  Table all(std::span<const ColumnId> columns, const Context& /*context*/) const override {
    Buffer<RowId> numbers(next_number_);
    std::iota(numbers.begin(), numbers.end(), 0);
    return take(numbers, columns);
  }

  // Every live row, with all the columns.
  TablePtr table() const {
    std::vector<ColumnId> columns(first_->schema.size());
    std::iota(columns.begin(), columns.end(), 0);
    return std::make_shared<const Table>(all(columns, {}));
  }

 private:
  static Table stacked(const Table& like, std::span<const TablePart> parts, std::span<const ColumnId> columns) {
    Table table = stack_rows(parts, like.schema, columns, {});
    table.name = like.name;
    table.graph = like.graph;
    if (!like.lineage) return table;
    table.lineage.emplace().offsets.push_back(0);
    for (const TablePart& part : parts) {
      for (std::size_t item = 0; item < part.size(); ++item) {
        if (part.table->lineage) table.lineage->rows.append(part.table->lineage->of(part.row(item)));
        table.lineage->offsets.push_back(table.lineage->rows.size());
      }
    }
    return table;
  }

  struct Bytes final : StoredBytes {
    Buffer<std::byte> bytes;

    std::size_t size() const override { return bytes.size(); }
    const std::byte* read(std::size_t offset, std::size_t count) const override {
      if (offset + count > bytes.size()) throw std::out_of_range("a read past the end of an index");
      return bytes.data() + offset;
    }
  };

  struct Run final : StoredRun {
    TablePtr table;
    std::set<RowId> dead;
    mutable std::mutex mutex;
    mutable std::map<std::string, Bytes> indexes;

    std::size_t rows() const override { return table->rows; }
    const StoredBytes& index(const IndexSpec& spec) const override {
      const std::scoped_lock lock(mutex);
      Bytes& built = indexes[spec.name()];
      if (built.bytes.empty()) built.bytes = build_index(spec, table, {});
      return built;
    }
    bool is_live(RowId place) const override { return !dead.contains(place); }
    std::size_t dead_rows() const override { return dead.size(); }
    Table take(std::span<const RowId> places, std::span<const ColumnId> columns, bool /*with_origins*/) const override {
      const TablePart part{table, share(Buffer<RowId>::copy_of(places))};
      return stacked(*table, {&part, 1}, columns);
    }
  };

  void add_run(const TablePtr& rows) {
    for (RowId place = 0; place < rows->rows; ++place) {
      live_[rows->origins.number(place)] = {owned_.size(), place};
      next_number_ = std::max(next_number_, rows->origins.number(place) + 1);
    }
    owned_.emplace_back(std::make_unique<Run>())->table = rows;
    runs_.push_back(owned_.back().get());
  }

  TablePtr first_;
  std::vector<std::unique_ptr<Run>> owned_;
  std::vector<const StoredRun*> runs_;
  std::map<RowId, std::pair<std::size_t, RowId>> live_;  // by number: the run, and the place in it
  RowId next_number_ = 0;
};

}  // namespace limno
