// limno._core, which is private to the package. python/limno/_core.pyi has its types.

#include <nanobind/nanobind.h>

#include "limno/job.h"

namespace limno::python {

// The build makes it, from the names of the files in this folder.
void add_all(nanobind::module_& module);

}  // namespace limno::python

NB_MODULE(_core, module) {
  // A job that is slow to stop may still hold objects when the interpreter ends.
  nanobind::set_leak_warnings(false);
  module.attr("version") = nanobind::str(limno::version().data(), limno::version().size());
  module.def("abandon_outputs", &limno::abandon_outputs);
  limno::python::add_all(module);
}
