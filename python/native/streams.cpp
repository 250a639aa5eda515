#include "streams.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "batches.h"
#include "job.h"

namespace limno::python {
namespace {

constexpr const char* capsule_name = "arrow_array_stream";

void lend_table(Job& job, const std::string& name, const Batches& table) {
  job.lent.add_table(name, [table](ArrowArrayStream& out) { table.open(out); });
}

Batches written_table(const Job& job, const std::string& name) {
  ArrowArrayStream stream{};
  if (!without_gil([&] { return job.lent.open_table(name, stream); })) throw nb::key_error(name.c_str());
  return Batches(stream);
}

}  // namespace

nb::capsule to_capsule(ArrowArrayStream& stream) {
  auto* const moved = new ArrowArrayStream(std::exchange(stream, {}));
  return {moved, capsule_name, [](void* pointer) noexcept {
            auto* const held = static_cast<ArrowArrayStream*>(pointer);
            if (held->release != nullptr) held->release(held);
            delete held;
          }};
}

void from_capsule(nb::handle capsule, ArrowArrayStream& out) {
  auto* const held = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name));
  if (held == nullptr) throw nb::python_error();
  if (held->release == nullptr) throw nb::value_error("this Arrow stream has been read already");
  out = *held;
  held->release = nullptr;
}

Classifier classifier_from(nb::handle score, std::optional<double> threshold, bool symmetric) {
  const std::shared_ptr<nb::object> held(new nb::object(nb::borrow(score)), [](nb::object* object) {
    const nb::gil_scoped_acquire gil;
    delete object;
  });
  const auto call = [held](ArrowArrayStream& left, ArrowArrayStream& right) {
    return with_gil([&] {
      const auto bytes = nb::cast<nb::bytes>((*held)(Batches(left), Batches(right)));
      std::vector<double> scores(bytes.size() / sizeof(double));
      if (!scores.empty()) std::memcpy(scores.data(), bytes.c_str(), scores.size() * sizeof(double));
      return scores;
    });
  };
  return {.score = call, .threshold = threshold, .symmetric = symmetric};
}

void add_streams(nb::module_& module) {
  module.def("lend_table", lend_table);
  module.def("lend_text", [](Job& job, const std::string& name, const nb::bytes& text) {
    job.lent.add_text(name, std::string(view_of(text)));
  });
  module.def(
      "lend_classifier",
      [](Job& job, const std::string& name, const nb::object& score, std::optional<double> threshold, bool symmetric,
         const std::string& version) {
        Classifier classifier = classifier_from(score, threshold, symmetric);
        classifier.version = version;
        job.lent.add_classifier(name, std::move(classifier));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("table_names", [](const Job& job) { return job.lent.table_names(); });
  module.def("written_table", written_table);
  module.def("written_text", [](const Job& job, const std::string& name) {
    const auto text = job.lent.text(name);
    return text ? std::optional(to_bytes(*text)) : std::nullopt;
  });
}

}  // namespace limno::python
