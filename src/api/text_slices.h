#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "base/context.h"

namespace limno {

// Turns items into a file's content on all threads, a few slices at a time so that memory stays small, and hands the
// slices on in order.
template <typename Slice>
void for_each_slice(const Context& context, std::size_t items,
                    const std::function<void(Slice&, std::size_t begin, std::size_t end)>& make,
                    const std::function<void(const Slice&)>& take) {
  constexpr std::size_t slice_size = 2048;
  const std::size_t count = (items + slice_size - 1) / slice_size;
  std::vector<Slice> slices(std::min<std::size_t>(count, std::size_t{4} * context.threads));
  for (std::size_t first = 0; first < count; first += slices.size()) {
    const std::size_t tasks = std::min(slices.size(), count - first);
    parallel_for(context, tasks, [&](std::size_t task, unsigned /*worker*/) {
      const std::size_t begin = (first + task) * slice_size;
      slices[task].clear();
      make(slices[task], begin, std::min(items, begin + slice_size));
    });
    for (std::size_t task = 0; task < tasks; ++task) take(slices[task]);
  }
}

}  // namespace limno
