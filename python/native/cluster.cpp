// The transport of a cluster: the driver's calls into Python, and the executors' calls out of it.

#include "cluster.h"

#include <algorithm>
#include <deque>
#include <memory>

#include "streams.h"

namespace limno::python {
namespace {

using cluster::Dataset;
using cluster::Record;

// Names may come from files, and so need not be UTF-8.
nb::object to_str(std::string_view text) { return to_bytes(text).attr("decode")("utf-8", "replace"); }

class HeldBuffer {
 public:
  explicit HeldBuffer(nb::handle owner) {
    if (PyObject_GetBuffer(owner.ptr(), &buffer_, PyBUF_SIMPLE) != 0) throw nb::python_error();
  }
  HeldBuffer(const HeldBuffer&) = delete;
  HeldBuffer& operator=(const HeldBuffer&) = delete;
  ~HeldBuffer() { PyBuffer_Release(&buffer_); }

  std::string_view bytes() const { return {static_cast<const char*>(buffer_.buf), static_cast<size_t>(buffer_.len)}; }

 private:
  Py_buffer buffer_{};
};

// Moves an ArrowSchema or ArrowArray into a capsule of the Arrow PyCapsule interface.
template <typename Struct>
nb::capsule into_capsule(Struct& taken, const char* name) {
  auto* const moved = new Struct(std::exchange(taken, {}));
  return nb::capsule(moved, name, [](void* pointer) noexcept {
    const std::unique_ptr<Struct> owned(static_cast<Struct*>(pointer));
    if (owned->release != nullptr) owned->release(owned.get());
  });
}

template <typename Struct>
Struct& in_capsule(nb::handle capsule, const char* name) {
  void* const pointer = PyCapsule_GetPointer(capsule.ptr(), name);
  if (pointer == nullptr) throw nb::python_error();
  return *static_cast<Struct*>(pointer);
}

class PythonOutput final : public cluster::TaskOutput {
 public:
  explicit PythonOutput(nb::handle take_batch) : take_batch_(take_batch) {}

  void record(std::int64_t key, std::string bytes) override { records_.push_back({key, std::move(bytes)}); }

  void batch(ArrowArray& rows) override {
    const bool wanted = with_gil([&] { return nb::cast<bool>(take_batch_(into_capsule(rows, "arrow_array"))); });
    if (!wanted) cluster::abandon_task();
  }

  nb::list take_records() {
    nb::list records;
    for (; !records_.empty(); records_.pop_front()) {
      records.append(nb::make_tuple(records_.front().key, to_bytes(records_.front().bytes)));
    }
    return records;
  }

 private:
  nb::handle take_batch_;
  std::deque<Record> records_;
};

nb::list run_task(Job& job, const nb::bytes& task, const nb::list& records, nb::handle stream, std::size_t partition,
                  nb::handle take_batch) {
  std::deque<HeldBuffer> buffers;
  std::vector<cluster::RecordView> views;
  for (const nb::handle record : records) {
    const nb::object bytes = record[1];
    views.push_back({nb::cast<std::int64_t>(record[0]), buffers.emplace_back(bytes).bytes()});
  }
  cluster::TaskInput input{.records = views, .partition = partition};
  if (!stream.is_none()) input.rows = &in_capsule<ArrowArrayStream>(stream, "arrow_array_stream");
  PythonOutput output(take_batch);
  const std::string_view bytes = view_of(task);
  if (!without_gil([&] { return cluster::run_task(bytes, input, output, job.options); })) {
    throw std::runtime_error("the task was stopped");
  }
  return output.take_records();
}

}  // namespace

// A Python exception becomes the job's error, and stays with the transport as its cause.
template <typename Work>
auto PythonCluster::ask(Work&& work) {
  if (job_->cancelled) cancel();
  const nb::gil_scoped_acquire held;
  try {
    return std::forward<Work>(work)();
  } catch (const nb::python_error& error) {
    if (job_->cancelled) cancel();
    const nb::object failure = transport_.attr("failed")(error.value());
    const auto part = [&](const char* name) { return nb::cast<std::string>(failure.attr(name)); };
    fail(part("code"), part("message"), part("hint"));
  }
}

template <typename... Arguments>
Dataset PythonCluster::make(const char* method, Arguments&&... arguments) {
  const nb::object made = transport_.attr(method)(std::forward<Arguments>(arguments)...);
  auto datasets = nb::cast<nb::list>(transport_.attr("datasets"));
  datasets.append(made);
  return {datasets.size() - 1};
}

nb::object PythonCluster::held(Dataset dataset) const { return transport_.attr("datasets")[nb::int_(dataset.id)]; }

std::size_t PythonCluster::workers() {
  return ask([&] { return nb::cast<std::size_t>(transport_.attr("workers")()); });
}

Dataset PythonCluster::spread(const std::vector<Record>& records, std::size_t partitions) {
  return ask([&] {
    nb::list pairs;
    for (const Record& record : records) pairs.append(nb::make_tuple(record.key, to_bytes(record.bytes)));
    return make("spread", pairs, std::max<std::size_t>(partitions, 1));
  });
}

Dataset PythonCluster::map(Dataset input, std::string_view task) {
  return ask([&] { return make("map", held(input), to_bytes(task)); });
}

Dataset PythonCluster::shuffle(Dataset input, std::size_t partitions) {
  return ask([&] { return make("shuffle", held(input), std::max<std::size_t>(partitions, 1)); });
}

Dataset PythonCluster::unite(const std::vector<Dataset>& inputs) {
  return ask([&] {
    nb::list datasets;
    for (const Dataset input : inputs) datasets.append(held(input));
    return make("unite", datasets);
  });
}

Dataset PythonCluster::between(Dataset input, std::int64_t first, std::int64_t last) {
  return ask([&] { return make("between", held(input), first, last); });
}

Dataset PythonCluster::keep(Dataset input) {
  return ask([&] { return make("keep", held(input)); });
}

void PythonCluster::drop(Dataset kept) {
  ask([&] { transport_.attr("drop")(held(kept)); });
}

bool PythonCluster::has_frame(const std::string& location) {
  return ask([&] { return nb::cast<nb::dict>(transport_.attr("frames")).contains(to_str(location)); });
}

void PythonCluster::frame_schema(const std::string& location, ArrowSchema& out) {
  ask([&] {
    const nb::object capsule = transport_.attr("frame_schema")(to_str(location)).attr("__arrow_c_schema__")();
    out = std::exchange(in_capsule<ArrowSchema>(capsule, "arrow_schema"), {});
  });
}

Dataset PythonCluster::frame(const std::string& location, const std::vector<std::string>& columns) {
  return ask([&] {
    nb::list names;
    for (const std::string& column : columns) names.append(to_str(column));
    return make("frame", to_str(location), names);
  });
}

Dataset PythonCluster::tabulate(Dataset input, std::string_view task, ArrowSchema& schema) {
  const nb::gil_scoped_acquire gil;
  const nb::capsule capsule = into_capsule(schema, "arrow_schema");
  return ask([&] { return make("tabulate", held(input), to_bytes(task), transport_.attr("schema_from")(capsule)); });
}

std::vector<Record> PythonCluster::fetch(Dataset input, std::string_view step) {
  job_->options.on_progress({.step = step});
  return ask([&] {
    std::vector<Record> records;
    const nb::object fetched = transport_.attr("fetch")(held(input), to_str(step));
    for (const nb::handle record : fetched) {
      const nb::object bytes = record[1];
      records.push_back({nb::cast<std::int64_t>(record[0]), std::string(HeldBuffer(bytes).bytes())});
    }
    return records;
  });
}

std::vector<Data> cluster_data(const nb::list& pairs) {
  std::vector<Data> data;
  for (const nb::handle pair : pairs) {
    const auto name = nb::cast<nb::bytes>(pair[0]), location = nb::cast<nb::bytes>(pair[1]);
    data.push_back({std::string(view_of(name)), std::string(view_of(location))});
  }
  return data;
}

void add_cluster(nb::module_& module) {
  module.def("run_task", &run_task, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none());
  module.def("read_failure", [](const nb::bytes& record) {
    const cluster::Failure failure = cluster::read_failure(view_of(record));
    return nb::make_tuple(to_str(failure.code), to_str(failure.message), to_str(failure.hint));
  });
  module.def("confine", [](Job& job, const nb::list& folders) {
    for (const nb::handle folder : folders) job.options.confine_to.emplace_back(view_of(nb::cast<nb::bytes>(folder)));
  });
}

}  // namespace limno::python
