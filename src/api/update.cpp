#include <fmt/format.h>

#include "api/workspace_run.h"
#include "base/text.h"
#include "limno/workspace.h"
#include "workspace/edits.h"

namespace limno {
namespace {

std::vector<ChangeFile> change_files(const UpdateOptions& options) {
  std::vector<ChangeFile> files;
  for (const Data& data : options.deletes) files.push_back({EditKind::remove, data.name, data.location});
  for (const Data& data : options.upserts) files.push_back({EditKind::upsert, data.name, data.location});
  for (const Data& data : options.inserts) files.push_back({EditKind::insert, data.name, data.location});
  if (files.empty() && options.changes.empty()) {
    throw Error({.code = "bad-option",
                 .message = "there is nothing to apply",
                 .hint = "give --insert, --delete, --upsert or --changes; `limno sync` reads the source files again"});
  }
  if (!files.empty() && !options.changes.empty()) {
    throw Error({.code = "bad-option",
                 .message = "--changes does not go with --insert, --delete or --upsert",
                 .hint = "apply them in two updates"});
  }
  return files;
}

void follow(ChangeStream& stream, Workspace& workspace, WorkspaceRun& run, const UpdateOptions& options, const Job& job,
            CheckReport& report) {
  std::uint64_t lines = 0, batch_end = 0, commits = workspace.store().commits();
  try {
    while (std::optional<ChangeBatch> batch = stream.next(workspace)) {
      batch_end = batch->last_line;
      const Result result(
          run.commit_batch(std::move(batch->changes), options.job.now.empty() ? current_time() : job.now));
      lines = batch_end;
      commits = workspace.store().commits();
      if (options.on_batch) options.on_batch(result);
    }
  } catch (...) {
    if (workspace.store().commits() > commits) lines = batch_end;
    if (lines == 0) throw;
    report.remarks.push_back(fmt::format("the changes up to line {} were committed", with_commas(lines)));
    run.close_violations();
    throw;
  }
}

void run_update(const UpdateOptions& options, const Job& job, CheckReport& report) {
  report.update.emplace();
  const std::vector<ChangeFile> files = change_files(options);
  require_workspace(options.workspace, "update");
  Workspace workspace(options.workspace, Store::Access::write, job.now, job.context);
  FileGuard guard = guard_workspace(options.workspace, workspace);
  for (const ChangeFile& file : files) guard.protect(SourceSpec{.name = "this update", .location = file.location});
  guard.protect(SourceSpec{.name = "this update", .location = options.changes.string()});
  WorkspaceRun run(workspace, {options.examples, options.violations, options.reports}, std::move(guard), job, report);

  auto error = attempt([&] {
    if (!files.empty()) {
      run.apply(read_change_files(workspace, files, job.context));
      run.commit();
    } else if (ChangeStream stream(options.changes.string(), job.context); stream.is_file()) {
      std::optional<ChangeBatch> batch = stream.next(workspace);
      run.apply(batch ? std::move(batch->changes) : Changes());
      run.commit();
    } else {
      follow(stream, workspace, run, options, job, report);
    }
  });
  if (error) return run.fail(*std::move(error));
  run.finish();
}

}  // namespace

Result update(const UpdateOptions& options) {
  const auto report = std::make_shared<CheckReport>();
  return run_job(options.job, report, [&](const Job& job) { run_update(options, job, *report); });
}

}  // namespace limno
