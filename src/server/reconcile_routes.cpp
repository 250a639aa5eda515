#include <nlohmann/json.hpp>

#include "limno/reconcile.h"
#include "server/finding_pages.h"
#include "server/waiting.h"

namespace limno::server {
namespace {

struct Reconciliation {
  Json summary;
  std::shared_ptr<const FindingPages> pages;
};

struct Reconciliations {
  std::timed_mutex running;  // they write the same files
  std::mutex replacing;
  std::shared_ptr<const Reconciliation> latest;
};

std::filesystem::path findings_file(const Served& served) { return served.paths().made / "findings.jsonl"; }
std::filesystem::path reconcile_page(const Served& served) { return served.paths().made / "reconciliation.html"; }

std::shared_ptr<const Reconciliation> latest_reconciliation(Served& served) {
  auto& state = served.state<Reconciliations>();
  const std::scoped_lock lock(state.replacing);
  return state.latest;
}

std::shared_ptr<const Reconciliation> required_reconciliation(Served& served) {
  if (auto latest = latest_reconciliation(served)) return latest;
  throw HttpError(404, "no-reconciliation", "nothing has been reconciled since the server started", "reconcile first");
}

// Its files replace the last one's only once it has findings.
Response run_reconciliation(Served& served, const ReconcileOptions& options) {
  auto& state = served.state<Reconciliations>();
  const auto running = wait_for_turn(state.running, options.job.cancel);
  std::filesystem::remove(options.findings);
  std::filesystem::remove(options.reports[0]);
  const Result result = reconcile(options);
  // An undecided search or a broken rule is an error that still leaves findings to browse.
  if (result.outcome() == Outcome::cancelled || !std::filesystem::exists(options.findings)) return result;

  const auto pages = std::make_shared<const FindingPages>(options.findings);
  std::filesystem::rename(options.findings, findings_file(served));
  if (std::filesystem::exists(options.reports[0])) {
    std::filesystem::rename(options.reports[0], reconcile_page(served));
  } else {
    std::filesystem::remove(reconcile_page(served));
  }
  Json summary = Json::parse(result.json());
  summary["mapping"] = options.rules.string();
  summary["groups"] = pages->groups();
  const std::scoped_lock replacing(state.replacing);
  state.latest = std::make_shared<const Reconciliation>(summary, pages);
  return json_response(summary);
}

Response start_reconciliation(Served& served, const Request& request) {
  const Fields body = request.body();
  const ReconcileOptions options{.rules = served.readable(body.text("mapping", served.paths().rules.string())),
                                 .findings = served.paths().made / "new-findings.jsonl",
                                 .reports = {served.paths().made / "new-reconciliation.html"}};
  return served.start_job("reconcile", Access::reads, [&served, options](const JobOptions& job) {
    ReconcileOptions confined = options;
    confined.job = job;
    return run_reconciliation(served, confined);
  });
}

Response show_reconciliation(Served& served, const Request& /*request*/) {
  const auto latest = latest_reconciliation(served);
  return json_response({{"reconciliation", latest ? latest->summary : Json()}});
}

Response list_findings(Served& served, const Request& request) {
  const FindingPages::Choice choice{request.query("target"), request.query("finding"), request.query_count("cause", 0)};
  return json_response(required_reconciliation(served)->pages->page(choice, request.query_count("offset", 0),
                                                                    request.query_count("limit", 50, 1000)));
}

}  // namespace

void add_reconcile_routes(Routes& routes) {
  routes.post("/reconcile", start_reconciliation);
  routes.get("/reconcile", show_reconciliation);
  routes.get("/reconcile/findings", list_findings);
  routes.get("/reconcile/findings.jsonl",
             [](Served& served, const Request&) { return download(findings_file(served)); });
  routes.get("/reconcile/report.html", [](Served& served, const Request&) { return download(reconcile_page(served)); });
}

}  // namespace limno::server
