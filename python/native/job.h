#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "limno/lent.h"
#include "limno/result.h"

// A binding takes a Job first, and is called through `Job.run` of _job.py, which sees to Ctrl-C:
//
//   module.def("check", [](Job& job, std::string rules) {
//     return without_gil([&] { return check({.rules = rules, .job = job.options}); });
//   });
namespace limno::python {

namespace nb = nanobind;

// JobOptions, and all that they point to.
struct Job {
  Job(unsigned threads, std::string memory, std::string now);

  JobOptions options;
  std::atomic<bool> cancelled = false;
  Lent lent;

  // The latest word of progress. Python asks for it, so that no worker waits for the GIL.
  std::mutex progress_mutex;
  std::string step;
  std::uint64_t done = 0, total = 0;
};

// Once Python is ending, it kills a thread that asks for the GIL by unwinding its stack. Out of a destructor, as that
// of nb::gil_scoped_release, this aborts the process. So the thread sleeps here for good, as it does from Python 3.14
// on.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

// `work` must touch no Python object.
template <typename Work>
auto without_gil(Work&& work) {
  const ReleasedGil released;
  return std::forward<Work>(work)();
}

// For a callback, from any thread. A Python exception becomes a std::runtime_error that reads "ValueError: why".
template <typename Work>
auto with_gil(Work&& work) {
  const nb::gil_scoped_acquire held;
  try {
    return std::forward<Work>(work)();
  } catch (const nb::python_error& error) {
    const nb::object words = nb::module_::import_("limno._errors").attr("in_one_line")(error.value());
    throw std::runtime_error(nb::cast<std::string>(words));
  }
}

inline nb::bytes to_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }
inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

}  // namespace limno::python
