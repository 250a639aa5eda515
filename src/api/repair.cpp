#include "limno/repair.h"

#include <fmt/format.h>

#include "api/describe_sources.h"
#include "api/evidence.h"
#include "api/repaired_copies.h"

namespace limno {
namespace {

void vet(const RepairOptions& options) {
  if (options.output.empty()) {
    throw Error({.code = "bad-option", .message = "no folder was given for the copies", .hint = "name one with -o"});
  }
  if (options.min_score && !(*options.min_score >= 0 && *options.min_score <= 1)) {
    throw Error({.code = "bad-option",
                 .message = fmt::format("--min-score must be from 0 to 1, not {}", *options.min_score),
                 .hint = "`limno suspects --format json` shows the scores"});
  }
}

// As loaded.sources.
std::vector<SourceChanges> suggested_changes(const LoadedRules& loaded, Evidence& evidence,
                                             std::optional<double> min_score, RepairReport& report) {
  std::vector<SourceChanges> changes(loaded.sources.size());
  blame::Suspects suspects = evidence.rank({.only_likely = !min_score});
  for (blame::Suspect& suspect : suspects.ranked) {
    const bool likely = suspect.likely;
    if (!likely && !(min_score && suspect.score >= *min_score)) continue;
    if (!add_change(std::move(suspect), loaded, changes) && likely) ++report.unsuggested;
  }
  return changes;
}

// Without one of the rules, a change could break it unseen. So after any error, nothing is written.
void draft_copies(const RepairOptions& options, RulesFile& file, RepairedCopies& copies, const Job& job,
                  RepairReport& report) {
  const LoadedRules loaded = load_all_columns(file, job, report);
  report.sources = describe_sources(loaded, report);
  if (!report.errors.empty()) return;
  const ir::Program& program = loaded.bound.program;
  Evidence evidence(program, loaded.tables, job.context, report);
  if (!report.errors.empty()) return;
  for (const std::optional<Detection>& detection : evidence.detections()) {
    report.rules.push_back({program.rules[report.rules.size()].name, detection->violations});
  }
  std::vector<SourceChanges> changes = suggested_changes(loaded, evidence, options.min_score, report);
  copies.write(file, loaded, changes, job.context, report);
}

void check_copies(const RulesFile& file, const RepairedCopies& copies, const Job& job, RepairReport& report) {
  const LoadedRules loaded = load_rules(file, job, report);
  if (report.errors.empty()) {
    copies.verify(loaded);
    const Evidence evidence(loaded.bound.program, loaded.tables, job.context, report);
    for (std::size_t i = 0; report.errors.empty() && i < report.rules.size(); ++i) {
      report.rules[i].after = evidence.detections()[i]->violations;
    }
  }
  if (report.errors.empty()) return;
  throw Error({.code = "bad-copy",
               .message = "the repaired copies could not be checked, so nothing was written",
               .hint = "if the changes alter what type a column seems to have, declare it with `types`"});
}

void run_repair(const RepairOptions& options, const Job& job, RepairReport& report) {
  const Stopwatch watch;
  vet(options);
  RulesFile file = open_rules(options.rules, options.data, options.only, report);
  RepairedCopies copies(options.output, file.guard);
  draft_copies(options, file, copies, job, report);
  if (!report.errors.empty()) return;
  check_copies(file, copies, job, report);
  job.context.check_cancelled();
  copies.commit(report);
  report.seconds = watch.seconds();
}

}  // namespace

Result repair(const RepairOptions& options) {
  const auto report = std::make_shared<RepairReport>();
  return run_job(options.job, report, [&](const Job& job) { run_repair(options, job, *report); });
}

}  // namespace limno
