#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "server/routes.h"

namespace limno::server {

// The background jobs. Those that write run one at a time, in the order that they came; a few that read run beside.
class JobBoard {
 public:
  // Every job gets a copy of `options`. `turn` must outlive it.
  JobBoard(JobOptions options, std::timed_mutex& turn);
  // Cancels all jobs, and waits for them.
  ~JobBoard();

  std::uint64_t start(std::string kind, Access access, Served::Work work);
  void cancel_all();

  Response list() const;
  // These throw HttpError for a job that is not known.
  Response show(std::uint64_t id) const;
  void cancel(std::uint64_t id);

 private:
  struct Entry;
  using EntryPtr = std::shared_ptr<Entry>;
  using Queue = std::deque<EntryPtr>;

  void work_through(Queue& queue);
  Response perform(Entry& entry);

  // These need `mutex_`.
  Queue& queue_for(Access access) { return access == Access::writes ? writers_ : readers_; }
  const EntryPtr& find(std::uint64_t id) const;
  void finish(Entry& entry, Response response);

  const JobOptions options_;
  std::timed_mutex& turn_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::map<std::uint64_t, EntryPtr> entries_;
  Queue writers_, readers_;
  std::deque<std::uint64_t> finished_;  // oldest first
  std::uint64_t latest_ = 0;
  bool closed_ = false;

  std::vector<std::jthread> workers_;  // last, so that they end first
};

}  // namespace limno::server
