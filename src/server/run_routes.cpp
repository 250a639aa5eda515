#include "limno/workspace.h"
#include "server/routes.h"

namespace limno::server {
namespace {

Response show_status(Served& served, const Request& request) {
  constexpr std::uint64_t most_examples = 100;
  return limno::status({.workspace = served.paths().workspace,
                        .history = true,
                        .examples = request.query_count("examples", 0, most_examples),
                        .job = served.job_options()});
}

Response start_run(Served& served, const Request& request) {
  const Fields body = request.body();
  SyncOptions options{.workspace = served.paths().workspace};
  if (body.has("rules")) options.only = body.texts("rules");
  if (body.has("sources")) options.sources = body.texts("sources");
  return served.start_job("run", Access::writes, [options](const JobOptions& job) mutable -> Response {
    options.job = job;
    return limno::sync(options);
  });
}

}  // namespace

void add_run_routes(Routes& routes) {
  routes.get("/status", show_status);
  routes.post("/run", start_run);
}

}  // namespace limno::server
