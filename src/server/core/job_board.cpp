#include "server/core/job_board.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "server/core/response.h"
#include "server/waiting.h"

namespace limno::server {
namespace {

constexpr std::size_t reading_workers = 3, most_queued_jobs = 200, most_finished_jobs = 200;

}  // namespace

struct JobBoard::Entry {
  std::uint64_t id = 0;
  std::string kind;
  Access access = Access::reads;
  Served::Work work;
  std::atomic<bool> cancelled = false;

  // Under the board's mutex.
  std::string_view state = "queued";
  std::string step;
  std::uint64_t done = 0, total = 0;
  std::string result;

  Json summary() const {
    return {
        {"id", id}, {"kind", kind}, {"state", state}, {"progress", {{"step", step}, {"done", done}, {"total", total}}}};
  }
};

JobBoard::JobBoard(JobOptions options, std::timed_mutex& turn) : options_(std::move(options)), turn_(turn) {
  workers_.emplace_back([this] { work_through(writers_); });
  for (std::size_t i = 0; i < reading_workers; ++i) workers_.emplace_back([this] { work_through(readers_); });
}

JobBoard::~JobBoard() { cancel_all(); }

std::uint64_t JobBoard::start(std::string kind, Access access, Served::Work work) {
  const std::lock_guard lock(mutex_);
  if (closed_) throw stopped_error();
  if (writers_.size() + readers_.size() >= most_queued_jobs) {
    throw HttpError(503, "too-many-jobs", "too many jobs are waiting", "let some finish, or cancel them");
  }
  const auto entry = std::make_shared<Entry>();
  entry->id = ++latest_;
  entry->kind = std::move(kind);
  entry->access = access;
  entry->work = std::move(work);
  entries_[entry->id] = entry;
  queue_for(access).push_back(entry);
  wake_.notify_all();
  return entry->id;
}

void JobBoard::cancel_all() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (const auto& [id, entry] : entries_) entry->cancelled = true;
  wake_.notify_all();
}

Response JobBoard::list() const {
  Json jobs = Json::array();
  const std::lock_guard lock(mutex_);
  for (const auto& [id, entry] : std::views::reverse(entries_)) jobs.push_back(entry->summary());
  return json_response({{"jobs", std::move(jobs)}});
}

Response JobBoard::show(std::uint64_t id) const {
  const std::lock_guard lock(mutex_);
  const Entry& entry = *find(id);
  Response response = json_response(entry.summary());
  // The result goes in as text: parsing it would round counts of more than 64 bits.
  response.body.pop_back();
  response.body += ",\"result\":" + (entry.result.empty() ? "null" : entry.result) + "}";
  return response;
}

void JobBoard::cancel(std::uint64_t id) {
  const std::lock_guard lock(mutex_);
  const EntryPtr entry = find(id);
  entry->cancelled = true;
  if (std::erase(queue_for(entry->access), entry) > 0) finish(*entry, error_response(stopped_error()));
}

void JobBoard::work_through(Queue& queue) {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return closed_ || !queue.empty(); });
    if (closed_) return;
    const EntryPtr entry = std::move(queue.front());
    queue.pop_front();
    lock.unlock();
    Response response = perform(*entry);
    lock.lock();
    finish(*entry, std::move(response));
  }
}

Response JobBoard::perform(Entry& entry) {
  try {
    std::unique_lock<std::timed_mutex> turn;
    if (entry.access == Access::writes) turn = wait_for_turn(turn_, &entry.cancelled);
    {
      const std::lock_guard lock(mutex_);
      entry.state = "running";
    }
    JobOptions options = options_;
    options.cancel = &entry.cancelled;
    options.on_progress = [&](const Progress& progress) {
      const std::lock_guard lock(mutex_);
      entry.step = progress.step;
      entry.done = progress.done;
      entry.total = progress.total;
    };
    return entry.work(options);
  } catch (const std::exception&) {
    return error_response(caught_error());
  }
}

const JobBoard::EntryPtr& JobBoard::find(std::uint64_t id) const {
  const auto found = entries_.find(id);
  if (found != entries_.end()) return found->second;
  throw HttpError(404, "unknown-job", "there is no job " + std::to_string(id),
                  "only the latest are kept, and none once the server has stopped");
}

// A job that got its work done is done, even if it was asked to stop.
void JobBoard::finish(Entry& entry, Response response) {
  const bool stopped = entry.cancelled && response.status == stopped_error().status;
  entry.state = stopped ? "cancelled" : response.status >= 400 ? "failed" : "done";
  if (!stopped) entry.result = std::move(response.body);
  entry.work = nullptr;
  finished_.push_back(entry.id);
  if (finished_.size() <= most_finished_jobs) return;
  entries_.erase(finished_.front());
  finished_.pop_front();
}

}  // namespace limno::server
