#include "job.h"

namespace limno::python {
namespace {

template <auto Write>
nb::bytes words_of(const Result& result, bool quiet) {
  return to_bytes(without_gil([&] { return (result.*Write)({.quiet = quiet}); }));
}

}  // namespace

Job::Job(unsigned threads, std::string memory, std::string now)
    : options{.threads = threads, .memory = std::move(memory), .now = std::move(now)} {
  options.cancel = &cancelled;
  options.lent = &lent;
  options.on_progress = [this](const Progress& progress) {
    const std::scoped_lock lock(progress_mutex);
    step = progress.step;
    done = progress.done;
    total = progress.total;
  };
}

void add_job(nb::module_& module) {
  nb::class_<Job>(module, "Job")
      .def(nb::init<unsigned, std::string, std::string>())
      .def("cancel", [](Job& job) { job.cancelled = true; })
      .def("progress", [](Job& job) {
        std::unique_lock lock(job.progress_mutex);
        const std::string step = job.step;
        const std::uint64_t done = job.done, total = job.total;
        lock.unlock();
        return nb::make_tuple(to_bytes(step), done, total);
      });

  // Texts are bytes, since they may quote a file's name that is not UTF-8.
  nb::class_<Result>(module, "Result")
      .def("json", [](const Result& result) { return to_bytes(without_gil([&] { return result.json(); })); })
      .def("text", &words_of<&Result::text>, nb::arg("quiet") = false)
      .def("messages", &words_of<&Result::messages>, nb::arg("quiet") = false);
}

}  // namespace limno::python
