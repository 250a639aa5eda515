#pragma once

#include <chrono>
#include <condition_variable>
#include <thread>

#include "api/suspect_list.h"
#include "report/review_report.h"

namespace limno::review {

// Keeps a workspace's list of suspects current: it lays each step over the list at once, and ranks afresh on a thread
// of its own when the steps pause. Any thread may call it.
class LiveList {
 public:
  LiveList(std::filesystem::path folder, JobOptions options);
  // No list that it gave may be left.
  ~LiveList();

  enum class Need : std::uint8_t {
    anything,  // it waits only a moment for commits that the list lacks
    a_list,    // as that, but until there is one
    all_rows,  // the list shows every commit, if only by a patch
    settled,
  };
  struct Current {
    std::shared_ptr<const SuspectList> list;  // null while it is first ranked
    ListState state = ListState::ranking;
  };
  // As of the workspace's latest commit, whoever made it. Throws Error if that cannot be ranked.
  Current current(Need need, const Context& context);

  // Steps take turns. Throws Error if it is refused.
  std::shared_ptr<const StepEffect> take(const StepRequest& request, const Job& job);

 private:
  using Clock = std::chrono::steady_clock;

  void keep_ranking(const Job& job);
  void publish(std::shared_ptr<const RankedWorkspace> ranked);
  std::uint64_t ranked_commit() const { return list_ ? list_->ranked().commit : 0; }

  const std::filesystem::path folder_;
  JobOptions options_;
  std::atomic<bool> stops_ = false;
  std::mutex step_mutex_;

  std::mutex mutex_;  // for all below
  std::condition_variable changed_;
  std::shared_ptr<const SuspectList> list_;
  std::vector<std::shared_ptr<const StepEffect>> steps_;  // that its ranking lacks
  bool is_stepping_ = false;
  std::uint64_t wanted_ = 1;  // the latest commit that is known of
  Clock::time_point due_, overdue_ = Clock::time_point::max();
  struct Failure {
    Diagnostic error;
    std::uint64_t commit = 0;
    Clock::time_point retry;
  };
  std::optional<Failure> failure_;

  std::thread ranker_;
};

}  // namespace limno::review
