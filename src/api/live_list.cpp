#include "api/live_list.h"

#include <algorithm>

#include "api/workspace_run.h"

namespace limno::review {
namespace {

using std::chrono::milliseconds;

// A ranking starts once the steps have paused for the first, or have gone on for the second.
constexpr milliseconds quiet_time{150}, longest_delay{2000};
// Most rankings end within this, so that a reader is seldom given a list that lacks a commit.
constexpr milliseconds moment{300};
constexpr milliseconds between_tries{2000}, between_looks_at_cancel{50};

}  // namespace

LiveList::LiveList(std::filesystem::path folder, JobOptions options)
    : folder_(std::move(folder)), options_(std::move(options)) {
  options_.cancel = &stops_;
  options_.on_progress = nullptr;
  ranker_ = std::thread([this] {
    const auto report = std::make_shared<CheckReport>();
    run_job(options_, report, [&](const Job& job) { keep_ranking(job); });
    if (report->errors.empty()) return;
    const std::scoped_lock lock(mutex_);
    failure_ = {report->errors.front(), UINT64_MAX, Clock::time_point::max()};
    changed_.notify_all();
  });
}

LiveList::~LiveList() {
  {
    const std::scoped_lock lock(mutex_);
    stops_ = true;
  }
  changed_.notify_all();
  ranker_.join();
}

// A ranking refers to `job`, so none outlives this.
void LiveList::keep_ranking(const Job& job) {
  std::unique_lock lock(mutex_);
  while (!stops_) {
    if (failure_ || wanted_ <= ranked_commit()) {
      changed_.wait(lock);
      continue;
    }
    if (const Clock::time_point start = std::min(due_, overdue_); Clock::now() < start) {
      changed_.wait_until(lock, start);
      continue;
    }
    overdue_ = Clock::time_point::max();
    const std::uint64_t commit = wanted_;
    lock.unlock();
    std::optional<Diagnostic> error;
    try {
      error = attempt([&] { publish(std::make_shared<const RankedWorkspace>(folder_, job)); });
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the loop ends
    }
    lock.lock();
    if (error) failure_ = {*std::move(error), commit, Clock::now() + between_tries};
    changed_.notify_all();
  }
  list_.reset();
}

void LiveList::publish(std::shared_ptr<const RankedWorkspace> ranked) {
  std::shared_ptr<const SuspectList> old;  // freed after the lock
  const std::scoped_lock lock(mutex_);
  std::erase_if(steps_, [&](const auto& step) { return step->commit <= ranked->commit; });
  wanted_ = std::max(wanted_, ranked->commit);
  old = std::exchange(list_, std::make_shared<const SuspectList>(std::move(ranked), steps_));
}

LiveList::Current LiveList::current(Need need, const Context& context) {
  std::unique_lock lock(mutex_);
  // A step of its own holds the workspace, and is told of in a moment.
  const bool looks = !is_stepping_ || need >= Need::all_rows;
  std::uint64_t commit = wanted_;
  if (looks) {
    lock.unlock();
    require_workspace(folder_, "suspects");
    commit = Store(folder_, Store::Access::read, context).commits();
    lock.lock();
    wanted_ = std::max(wanted_, commit);
  }
  if (failure_ && (commit > failure_->commit || Clock::now() >= failure_->retry)) failure_.reset();

  const auto has_all_rows = [&] {
    if (!list_ || list_->commit() < commit) return false;
    return list_->commit() == ranked_commit() + steps_.size();
  };
  const Clock::time_point impatient = Clock::now() + moment;
  for (;;) {
    if (ranked_commit() >= commit) break;
    if (failure_) throw Error(failure_->error);
    if (need != Need::settled && has_all_rows()) break;
    if (Clock::now() >= impatient && (need == Need::anything || (need == Need::a_list && list_))) break;
    context.check_cancelled();
    if (!is_stepping_) due_ = {};
    changed_.notify_all();
    changed_.wait_for(lock, between_looks_at_cancel);
  }
  if (!list_) return {};
  return {list_,
          list_->commit() == ranked_commit() && ranked_commit() >= commit ? ListState::settled : ListState::refreshing};
}

std::shared_ptr<const StepEffect> LiveList::take(const StepRequest& request, const Job& job) {
  const std::scoped_lock turn(step_mutex_);
  const auto set_stepping = [&](bool is_stepping) {
    const std::scoped_lock lock(mutex_);
    is_stepping_ = is_stepping;
  };
  std::shared_ptr<const StepEffect> effect;
  set_stepping(true);
  try {
    effect = std::make_shared<const StepEffect>(take_step(folder_, request, job));
  } catch (...) {
    set_stepping(false);
    throw;
  }

  const std::scoped_lock lock(mutex_);
  is_stepping_ = false;
  if (effect->commit > ranked_commit()) {
    wanted_ = std::max(wanted_, effect->commit);
    due_ = Clock::now() + quiet_time;
    overdue_ = std::min(overdue_, Clock::now() + longest_delay);
    // The step is committed. If there is no room to show it, the list lacks it until it is ranked afresh.
    attempt([&] {
      steps_.push_back(effect);
      if (list_) list_ = std::make_shared<const SuspectList>(list_->shared_ranking(), steps_);
    });
  }
  changed_.notify_all();
  return effect;
}

}  // namespace limno::review
