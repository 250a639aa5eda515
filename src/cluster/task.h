#pragma once

#include <string>
#include <string_view>

#include "base/context.h"
#include "cluster/wire.h"
#include "limno/unstable/cluster.h"

namespace limno::cluster {

// One run of a task on an executor. Given the same input, it must give the same records in the same order.
struct Task {
  WireReader arguments;
  const TaskInput& input;
  TaskOutput& output;
  const Context& context;  // the executor's threads, and the models that the user lent
};

// `kind` names a function `void (Task&)` in the table of api/cluster/tasks.cpp.
template <typename... Ts>
std::string make_task(std::string_view kind, const Ts&... arguments) {
  return to_wire(kind, arguments...);
}

}  // namespace limno::cluster
