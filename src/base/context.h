#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <string_view>

namespace limno {

// Not an Error, so that code which goes on after one bad rule or source does not swallow it.
class Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "cancelled"; }
};

unsigned hardware_threads();

class Loans;

// What all the steps of one job share.
struct Context {
  unsigned threads = hardware_threads();
  const std::atomic<bool>* cancel = nullptr;
  const Loans* loans = nullptr;  // what the caller holds in memory (io/loans.h); null for nothing
  // May be called from any thread, and from several at once. `total` is 0 when it is not known.
  std::function<void(std::string_view step, std::uint64_t done, std::uint64_t total)> on_progress;

  void check_cancelled() const {
    if (cancel != nullptr && cancel->load(std::memory_order_relaxed)) throw Cancelled();
  }
  void progress(std::string_view step, std::uint64_t done, std::uint64_t total) const {
    if (on_progress) on_progress(step, done, total);
  }
};

// Runs tasks 0 to count - 1, started in that order, each on the next free worker. `worker` is below
// `context.threads` and belongs to one thread throughout. The exception of the earliest task that failed is thrown
// again, and so is Cancelled. Called from inside a task, it runs on that thread alone, as worker 0.
void parallel_for(const Context& context, std::size_t count,
                  const std::function<void(std::size_t task, unsigned worker)>& run);

// Rows in one task of a plain pass: enough to hide the dispatch, few enough to stay in cache.
constexpr std::size_t morsel_rows = std::size_t{1} << 16U;

constexpr std::size_t count_morsels(std::size_t rows) { return (rows + morsel_rows - 1) / morsel_rows; }

// parallel_for over the ranges of `morsel_rows` that cover 0 to size - 1.
void parallel_ranges(const Context& context, std::size_t size,
                     const std::function<void(std::size_t begin, std::size_t end, unsigned worker)>& run);

}  // namespace limno
