#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>

#include "server/routes.h"

// Waiting and working only for as long as someone wants the outcome.
namespace limno::server {

// Locks `turn`. Throws HttpError if `cancel`, which may be null, is set first.
[[nodiscard]] std::unique_lock<std::timed_mutex> wait_for_turn(std::timed_mutex& turn, const std::atomic<bool>* cancel);

// Calls `work` with `options`, and also cancels it if the client hangs up or the time runs out. It is for work that
// changes nothing, and that a page asks for at every pause in the typing.
Response while_awaited(JobOptions options, const Request& request, const std::function<Result(const JobOptions&)>& work,
                       std::optional<std::chrono::seconds> time_limit = {});

}  // namespace limno::server
