#pragma once

#include <arrow/c/abi.h>
#include <nanobind/nanobind.h>

#include <optional>

#include "limno/lent.h"

// Arrow streams to and from Python, as the capsules that `__arrow_c_stream__` gives.
namespace limno::python {

namespace nb = nanobind;

// Moves the stream into a capsule.
nb::capsule to_capsule(ArrowArrayStream& stream);

// Moves the capsule's stream into `out`, which the caller releases.
void from_capsule(nb::handle capsule, ArrowArrayStream& out);

// `score(left, right)` gets two Batches, and gives the bytes of a double for each pair. Any thread may use or drop the
// classifier, with the GIL or without.
Classifier classifier_from(nb::handle score, std::optional<double> threshold, bool symmetric);

}  // namespace limno::python
