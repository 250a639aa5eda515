#pragma once

#include <map>
#include <mutex>

#include "server/core/job_board.h"
#include "server/routes.h"

namespace limno::server {

class ServedWorkspace final : public Served {
 public:
  ServedWorkspace(Paths paths, JobOptions options, std::uint64_t upload_limit, std::string spark_master = {});

  const Paths& paths() const override { return paths_; }
  const std::string& spark_master() const override { return spark_master_; }
  JobOptions job_options() const override { return options_; }
  std::filesystem::path readable(const std::filesystem::path& path) const override;
  std::unique_lock<std::timed_mutex> take_turn() override { return std::unique_lock(turn_); }
  Response start_job(std::string kind, Access access, Work work) override;

  JobBoard& jobs() { return jobs_; }
  std::uint64_t upload_limit() const { return upload_limit_; }

 private:
  void* find_state(std::type_index type, const std::function<std::shared_ptr<void>()>& make) override;

  const Paths paths_;
  const JobOptions options_;
  const std::uint64_t upload_limit_;
  const std::string spark_master_;
  std::timed_mutex turn_;
  std::mutex states_mutex_;
  std::map<std::type_index, std::shared_ptr<void>> states_;
  JobBoard jobs_;  // last, as its jobs use the others
};

}  // namespace limno::server
