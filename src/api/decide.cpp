#include "limno/decide.h"

#include "api/decide_report.h"
#include "api/decision_steps.h"
#include "api/decision_words.h"
#include "api/pending_work.h"
#include "api/workspace_run.h"

namespace limno {
namespace {

void list_steps(const DecideOptions& options, const Job& job, DecideReport& report) {
  if (!options.note.empty() || !options.violations.empty()) {
    throw Error({.code = "bad-option",
                 .message = "the history takes neither --note nor --violations",
                 .hint = "give them with a decision or an undo"});
  }
  report.steps = review::load_steps(Store(options.workspace, Store::Access::read, job.context));
  report.is_history = true;
}

void take_step(const DecideOptions& options, const Job& job, DecideReport& report) {
  Workspace workspace(options.workspace, Store::Access::write, job.now, job.context);
  WorkspaceRun run(workspace, {.examples = 0, .violations = options.violations},
                   guard_workspace(options.workspace, workspace), job, report.check);
  remark_on_changed_data(workspace, options.workspace, report);
  const std::vector<review::Step> earlier = review::load_steps(workspace.store());
  review::Step step{.number = earlier.size() + 1, .time = to_text(job.now), .note = options.note};
  const std::vector<Decision> decisions =
      options.undo || options.words.empty() ? options.decisions : decisions_in(options.words, workspace, job.context);
  run.apply(options.undo ? review::plan_undo(workspace, earlier, *options.undo, step, job.context)
                         : review::plan_decisions(workspace, decisions, step, job.context));
  review::save_step(workspace.store(), step);
  run.commit();
  report.steps.push_back(std::move(step));
  run.finish();
  report.errors = report.check.errors;
  report.remarks.insert(report.remarks.end(), report.check.remarks.begin(), report.check.remarks.end());
}

}  // namespace

Result decide(const DecideOptions& options) {
  const auto report = std::make_shared<DecideReport>();
  return run_job(options.job, report, [&](const Job& job) {
    const DecideOptions asked = with_words_read(options);
    require_workspace(asked.workspace, "decide");
    asked.history ? list_steps(asked, job, *report) : take_step(asked, job, *report);
  });
}

}  // namespace limno
