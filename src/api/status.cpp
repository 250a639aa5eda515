#include <fmt/format.h>

#include "api/check_parts.h"
#include "api/pending_work.h"
#include "api/report_file.h"
#include "api/workspace_result.h"
#include "api/workspace_run.h"
#include "limno/workspace.h"
#include "workspace/ledger.h"
#include "workspace/records.h"

namespace limno {
namespace {

std::optional<std::string> first_changed_file(const Workspace& workspace) {
  if (auto edited = workspace.edited_rules_file()) return edited;
  for (const Workspace::Source& source : workspace.sources()) {
    if (source.unreachable) continue;
    if (auto changed = changed_file(workspace.store(), source.spec)) return changed;
  }
  return std::nullopt;
}

void run_status(const StatusOptions& options, const Job& job, CheckReport& report) {
  const Stopwatch watch;
  require_report_formats(options.reports);
  require_workspace(options.workspace, "status");
  const Workspace workspace(options.workspace, Store::Access::read, job.now, job.context);
  FileGuard guard = guard_workspace(options.workspace, workspace);
  claim_reports(options.reports, guard);

  for (Store::Damage& damage : workspace.store().find_damage(false)) report.add_error(std::move(damage.error));
  if (!report.errors.empty()) return;

  const StoredResults results = load_results(workspace.store());
  report.time = to_text(results.reads_clock ? results.clock : job.now);
  report.fit_screen = !options.examples;
  describe_workspace(workspace, options.examples.value_or(default_examples), job.context, report);
  if (options.history) {
    for (HistoryEntry& entry : load_history(workspace.store())) {
      report.history.push_back({entry.commit, std::move(entry.time), std::move(entry.violations)});
    }
  }
  if (results.reads_clock && results.clock != job.now) {
    report.remarks.push_back(fmt::format("the rules last read the clock at {} UTC", report.time));
  }
  const PendingWork& pending = report.pending.emplace(find_pending(workspace));
  const bool any_change = pending.rules_file != "same" || !pending.sources.empty();
  if (const auto changed = any_change ? first_changed_file(workspace) : std::nullopt) {
    report.remarks.push_back(fmt::format("{} has changed since it was read; `limno sync {}` takes that in", *changed,
                                         options.workspace.string()));
  }
  // The remark above says it all if the files of one source are all that has changed.
  if (pending.rules_file != "same" || pending.sources.size() > 1) {
    if (auto remark = pending_remark(pending)) report.remarks.push_back(*std::move(remark));
  }
  report.seconds = watch.seconds();
  write_reports(options.reports, job.context, report);
}

}  // namespace

Result status(const StatusOptions& options) {
  const auto report = std::make_shared<CheckReport>();
  return run_job(options.job, report, [&](const Job& job) { run_status(options, job, *report); });
}

}  // namespace limno
