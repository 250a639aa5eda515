#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "limno/job.h"

struct ArrowArray;
struct ArrowArrayStream;
struct ArrowSchema;

// What a job needs of a cluster, and what the cluster's executors call. It is for Limno's own Python module: nothing
// here is installed or promised.
namespace limno::cluster {

// Keys are not negative. Bytes may be of any size, and a few large records cost far less than many small ones.
struct Record {
  std::int64_t key = 0;
  std::string bytes;
};

struct RecordView {
  std::int64_t key = 0;
  std::string_view bytes;
};

// The key of the record that a failed task leaves. Every step passes it on, until it is collected.
constexpr std::int64_t failure_key = -1;

// Partitions of records, or of a frame's rows. The Cluster holds what it names, for as long as it lives.
struct Dataset {
  std::size_t id = 0;
};

// Only `collect` does any work: the other steps say how a dataset is made, and it is made again for each `collect`
// unless it is kept. Call them all from the job's own thread. Each may throw Error or Cancelled.
class LIMNO_API Cluster {
 public:
  Cluster() = default;
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  virtual ~Cluster() = default;

  // How many tasks run at once; at least 1.
  virtual std::size_t workers() = 0;

  // Small records from the driver, dealt as `shuffle` deals them, but with no shuffle.
  virtual Dataset spread(const std::vector<Record>& records, std::size_t partitions) = 0;

  // Runs the task on each partition that is not empty, and may do so more than once. Each map costs a trip through
  // the executor's Python for each partition, so do in one task what can be done in one.
  virtual Dataset map(Dataset input, std::string_view task) = 0;

  // Each record goes to partition `key % partitions`, and keeps its key.
  virtual Dataset shuffle(Dataset input, std::size_t partitions) = 0;

  // The partitions of them all, side by side. They may all be from `tabulate`, with one schema.
  virtual Dataset unite(const std::vector<Dataset>& inputs) = 0;

  // The records with first <= key <= last. It takes no task, so one kept dataset can hold both rows and a summary.
  virtual Dataset between(Dataset input, std::int64_t first, std::int64_t last) = 0;

  // The same records, cached on the executors when they are first made. What is not dropped stays until the user
  // releases the result. A dropped dataset can still be used, and is then made again.
  virtual Dataset keep(Dataset input) = 0;
  virtual void drop(Dataset kept) = 0;

  // Brings small results to the driver, in the order of TaskInput::records. Throws the Error of the first task that
  // failed on the way. `step` tells people what the cluster is doing, such as "reading tax".
  std::vector<Record> collect(Dataset input, std::string_view step);

  // The user's DataFrames, each known by the `location` of its Data.
  virtual bool has_frame(const std::string& location) = 0;
  virtual void frame_schema(const std::string& location, ArrowSchema& out) = 0;
  // Those of its top-level columns, for `map` alone. Its rows and their order are the same each time it is used. With
  // no columns, the batches have one of the transport's, so that they still have a length.
  virtual Dataset frame(const std::string& location, const std::vector<std::string>& columns) = 0;

  // A DataFrame for the user: the batches that the task gives for each partition. `schema` is consumed.
  virtual Dataset tabulate(Dataset input, std::string_view task, ArrowSchema& schema) = 0;

 protected:
  // All the records, with those of failures.
  virtual std::vector<Record> fetch(Dataset input, std::string_view step) = 0;

  // How a transport ends the job.
  [[noreturn]] static void fail(std::string code, std::string message, std::string hint);
  [[noreturn]] static void cancel();
};

// One partition: either records or a frame's rows.
struct TaskInput {
  // Ordered by the step that made them, then by its partition, then as they were given. So the order is the same on
  // every attempt, after a shuffle too.
  std::span<const RecordView> records;

  ArrowArrayStream* rows = nullptr;  // the task may consume it
  std::size_t partition = 0;         // of the frame; its rows are those of partition 0, then those of 1, and so on
};

// Takes one call at a time, from any thread.
class LIMNO_API TaskOutput {
 public:
  TaskOutput() = default;
  TaskOutput(const TaskOutput&) = delete;
  TaskOutput& operator=(const TaskOutput&) = delete;
  virtual ~TaskOutput() = default;

  // For a task of `map`.
  virtual void record(std::int64_t key, std::string bytes) = 0;
  // For a task of `tabulate`: a struct array of its schema, well under 2 GB, which is consumed. It may wait for the
  // reader, and throws Cancelled if the reader wants no more.
  virtual void batch(ArrowArray& rows) = 0;
};

// Runs a task on an executor. If it fails, or its input holds a failure, its last record has `failure_key`.
// Returns false if it was cancelled.
LIMNO_API bool run_task(std::string_view task, const TaskInput& input, TaskOutput& output, const JobOptions& options);

struct Failure {
  std::string code, message, hint;
};

// For a task of `tabulate`, whose failure nothing collects.
LIMNO_API Failure read_failure(std::string_view record);

// For TaskOutput::batch: ends the task as cancelled.
[[noreturn]] LIMNO_API void abandon_task();

}  // namespace limno::cluster
