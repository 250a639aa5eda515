#include "server/core/served_workspace.h"

#include <nlohmann/json.hpp>

#include "server/core/folders.h"

namespace limno::server {
namespace {

JobOptions confined_to(const Paths& paths, JobOptions options) {
  options.confine_to = paths.folders;
  options.on_progress = nullptr;
  return options;
}

}  // namespace

ServedWorkspace::ServedWorkspace(Paths paths, JobOptions options, std::uint64_t upload_limit, std::string spark_master)
    : paths_(std::move(paths)),
      options_(confined_to(paths_, std::move(options))),
      upload_limit_(upload_limit),
      spark_master_(std::move(spark_master)),
      jobs_(options_, turn_) {}

std::filesystem::path ServedWorkspace::readable(const std::filesystem::path& path) const {
  return within_folders(paths_, path);
}

Response ServedWorkspace::start_job(std::string kind, Access access, Work work) {
  return json_response({{"job", jobs_.start(std::move(kind), access, std::move(work))}}, 202);
}

void* ServedWorkspace::find_state(std::type_index type, const std::function<std::shared_ptr<void>()>& make) {
  const std::lock_guard lock(states_mutex_);
  std::shared_ptr<void>& slot = states_[type];
  if (!slot) slot = make();
  return slot.get();
}

}  // namespace limno::server
