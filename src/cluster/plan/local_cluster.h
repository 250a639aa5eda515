#pragma once

#include <algorithm>
#include <ctime>
#include <stdexcept>

#include "cluster/pieces/encoding.h"
#include "cluster/plan/exchange.h"
#include "cluster/plan/tasks.h"

namespace limno::cluster {

// Runs an exchange's tasks at once and in turn, as if on any number of workers. For tests and the simulation.
class LocalCluster final : public Cluster {
 public:
  using Partitions = std::vector<std::vector<Record>>;

  LocalCluster(std::size_t workers, const Context& context) : workers_(workers), context_(context) {}

  // Adds the table as the next relation, in up to so many pieces.
  void supply(const TablePtr& table, std::size_t pieces, Supplies& supplies) {
    const auto relation = static_cast<std::int64_t>(supplies.shapes.size());
    Shape shape{.name = table->name, .schema = table->schema, .rows = table->rows};
    for (ColumnId column = 0; column < table->columns.size(); ++column) {
      if (table->columns[column]) shape.columns.push_back(column);
    }
    const Buffer<RowId> rows = rows_below(table->rows);
    PieceEncoder encoder(piece_of(table), {shape.columns});
    Partitions partitions(pieces);
    for (std::size_t i = 0; i < pieces; ++i) {
      const std::size_t begin = rows.size() * i / pieces, end = rows.size() * (i + 1) / pieces;
      if (begin == end) continue;
      encoder.encode(std::span(rows).subspan(begin, end - begin),
                     [&](std::string bytes) { partitions[i].push_back({relation, std::move(bytes)}); });
    }
    supplies.shapes.push_back(std::move(shape));
    supplies.pieces.push_back(add(std::move(partitions)));
  }

  // The records of each partition that has any.
  std::vector<std::vector<RecordView>> read(Dataset dataset) const {
    std::vector<std::vector<RecordView>> all;
    for (const std::vector<Record>& records : datasets_[dataset.id]) {
      if (!records.empty()) all.emplace_back();
      for (const Record& record : records) all.back().push_back({record.key, record.bytes});
    }
    return all;
  }

  std::size_t shuffles = 0, collected_bytes = 0;
  double busy_seconds = 0;  // of the processor, in tasks and shuffles

  std::size_t workers() override { return workers_; }

  Dataset spread(const std::vector<Record>& records, std::size_t partitions) override {
    Partitions dealt(partitions);
    for (const Record& record : records) dealt[static_cast<std::size_t>(record.key) % partitions].push_back(record);
    return add(std::move(dealt));
  }

  Dataset map(Dataset input, std::string_view bytes) override {
    const Meter meter{busy_seconds};
    Partitions results;
    for (const std::vector<RecordView>& records : read(input)) {
      const TaskInput partition{records};
      Output output(results.emplace_back());
      Task task{WireReader(bytes), partition, output, context_};
      const auto kind = task.arguments.get<std::string_view>();
      std::ranges::find_if(planning::tasks, [&](const auto& entry) { return entry.first == kind; })->second(task);
    }
    return add(std::move(results));
  }

  Dataset shuffle(Dataset input, std::size_t partitions) override {
    const Meter meter{busy_seconds};
    ++shuffles;
    return spread(records_of(input), partitions);
  }

  Dataset unite(const std::vector<Dataset>& inputs) override {
    if (inputs.size() == 1) return inputs.front();
    Partitions all;
    for (const Dataset input : inputs) all.insert(all.end(), datasets_[input.id].begin(), datasets_[input.id].end());
    return add(std::move(all));
  }

  Dataset between(Dataset input, std::int64_t first, std::int64_t last) override {
    Partitions chosen = datasets_[input.id];
    for (std::vector<Record>& records : chosen)
      std::erase_if(records, [&](const Record& record) { return record.key < first || record.key > last; });
    return add(std::move(chosen));
  }

  Dataset keep(Dataset input) override { return input; }
  void drop(Dataset /*kept*/) override {}

  bool has_frame(const std::string& /*location*/) override { return false; }
  void frame_schema(const std::string& /*location*/, ArrowSchema& /*out*/) override { no_frames(); }
  Dataset frame(const std::string& /*location*/, const std::vector<std::string>& /*columns*/) override { no_frames(); }
  Dataset tabulate(Dataset /*input*/, std::string_view /*task*/, ArrowSchema& /*schema*/) override { no_frames(); }

 private:
  struct Meter {
    double& seconds;
    std::clock_t start = std::clock();

    ~Meter() { seconds += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC; }
  };

  class Output final : public TaskOutput {
   public:
    explicit Output(std::vector<Record>& records) : records_(records) {}
    void record(std::int64_t key, std::string bytes) override { records_.push_back({key, std::move(bytes)}); }
    void batch(ArrowArray& /*rows*/) override { no_frames(); }

   private:
    std::vector<Record>& records_;
  };

  [[noreturn]] static void no_frames() { throw std::logic_error("an exchange uses no frames"); }

  std::vector<Record> fetch(Dataset input, std::string_view /*step*/) override {
    std::vector<Record> records = records_of(input);
    for (const Record& record : records) collected_bytes += record.bytes.size();
    return records;
  }

  std::vector<Record> records_of(Dataset input) const {
    std::vector<Record> all;
    for (const std::vector<Record>& records : datasets_[input.id])
      all.insert(all.end(), records.begin(), records.end());
    return all;
  }

  Dataset add(Partitions partitions) {
    datasets_.push_back(std::move(partitions));
    return {datasets_.size() - 1};
  }

  std::size_t workers_;
  const Context& context_;
  std::vector<Partitions> datasets_;
};

}  // namespace limno::cluster
