#pragma once

#include <arrow/c/abi.h>
#include <nanobind/nanobind.h>

#include <memory>

namespace limno::python {

// All the batches of an Arrow stream, which can then be read any number of times, from any thread, with no copy.
class Batches {
 public:
  // Takes the stream and reads it to its end. It needs the GIL, which it releases meanwhile, and honours signals.
  explicit Batches(ArrowArrayStream& stream);

  // From the results of `fields` and of `buffers` for each batch.
  Batches(const nanobind::list& fields, const nanobind::list& batches);

  // Fills `out` with a new stream, which may outlive this object.
  void open(ArrowArrayStream& out) const;

  nanobind::list fields() const;  // each column's name and Arrow format
  nanobind::list sizes() const;   // each batch's rows

  // A copy of a batch that Limno made: its rows, and each column's count of nulls and its buffers.
  nanobind::tuple buffers(std::size_t batch) const;

  struct Store;

 private:
  std::shared_ptr<const Store> store_;
};

}  // namespace limno::python
