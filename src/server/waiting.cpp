#include "server/waiting.h"

#include <condition_variable>
#include <thread>

#include "server/core/response.h"

namespace limno::server {
namespace {

constexpr std::chrono::milliseconds between_looks(20);

}  // namespace

std::unique_lock<std::timed_mutex> wait_for_turn(std::timed_mutex& turn, const std::atomic<bool>* cancel) {
  std::unique_lock lock(turn, std::defer_lock);
  while (!lock.try_lock_for(between_looks)) {
    if (cancel != nullptr && *cancel) throw stopped_error();
  }
  return lock;
}

Response while_awaited(JobOptions options, const Request& request, const std::function<Result(const JobOptions&)>& work,
                       std::optional<std::chrono::seconds> time_limit) {
  const auto start = std::chrono::steady_clock::now();
  const auto is_late = [&] { return time_limit && std::chrono::steady_clock::now() - start > *time_limit; };
  std::atomic<bool> cancel = false;
  const std::jthread watcher([&, stopping = options.cancel](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any wake;
    while (!cancel && !wake.wait_for(lock, done, between_looks, [&] { return done.stop_requested(); })) {
      cancel = request.abandoned() || (stopping != nullptr && *stopping) || is_late();
    }
  });
  options.cancel = &cancel;
  const Result result = work(options);
  if (!time_limit || result.outcome() != Outcome::cancelled || !is_late()) return result;
  throw HttpError(422, "too-slow", "there was no answer within " + std::to_string(time_limit->count()) + " s",
                  "narrow the rule, or save it and run it");
}

}  // namespace limno::server
