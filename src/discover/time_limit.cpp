#include "discover/time_limit.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace limno::discovery {

bool run_until(Budget::Clock::time_point deadline, const Context& context,
               const std::function<void(const Context&)>& work) {
  std::atomic<bool> stop = false;
  Context limited = context;
  limited.cancel = &stop;
  const std::jthread watcher([&](const std::stop_token& finished) {
    std::mutex mutex;
    std::condition_variable_any woken;
    std::unique_lock lock(mutex);
    while (!finished.stop_requested() && !stop) {
      stop = Budget::Clock::now() > deadline || (context.cancel != nullptr && *context.cancel);
      woken.wait_for(lock, finished, std::chrono::milliseconds(20), [] { return false; });
    }
  });
  try {
    work(limited);
    return true;
  } catch (const Cancelled&) {
    context.check_cancelled();
    return false;
  }
}

}  // namespace limno::discovery
