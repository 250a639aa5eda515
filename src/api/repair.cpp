#include "limno/repair.h"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "api/describe_sources.h"
#include "api/evidence.h"
#include "api/pending_work.h"
#include "api/repaired_copies.h"
#include "api/reviewed_workspace.h"
#include "api/workspace_copies.h"
#include "base/confinement.h"
#include "base/text.h"
#include "io/find_files.h"
#include "io/loans.h"
#include "repair/spelling.h"
#include "report/rule_rows.h"

namespace limno {
namespace {

bool is_new_and_named_as_data(const std::filesystem::path& folder) {
  std::error_code ignored;
  return !is_lent(folder) && likelihood_of(folder.string()) == Likelihood::sure && is_allowed(folder) &&
         !std::filesystem::exists(folder, ignored);
}

void vet(const RepairOptions& options) {
  if (options.output.empty()) {
    throw Error({.code = "bad-option", .message = "no folder was given for the copies", .hint = "name one with -o"});
  }
  if (is_new_and_named_as_data(options.output)) {
    throw Error({.code = "bad-option",
                 .message = fmt::format("{} is named as a file, and `repair` writes a folder", options.output.string()),
                 .hint = "name a folder, such as `repaired`; it gets a copy of each source, and changes.csv"});
  }
  if (options.min_score && !(*options.min_score >= 0 && *options.min_score <= 1)) {
    throw Error({.code = "bad-option",
                 .message = fmt::format("--min-score must be from 0 to 1, not {}", *options.min_score),
                 .hint = "`limno suspects --format json` shows the scores"});
  }
  if (options.decisions_only && (options.min_score || !is_workspace(options.rules))) {
    throw Error({.code = "bad-option",
                 .message = options.min_score
                                ? "--decisions-only applies no suggestion, whatever its --min-score"
                                : "--decisions-only takes a workspace, since a rules file has no decisions",
                 .hint = "leave it out"});
  }
}

// What `changes.csv` alone would not bring to anyone's notice.
void remark_on_units(const LoadedRules& loaded, std::span<const blame::Suspect> suspects, RepairReport& report) {
  std::map<std::tuple<ir::RelationId, ColumnId, std::string>, std::uint64_t> counts;
  for (const blame::Suspect& suspect : suspects) {
    const auto [relation, row, column] = suspect.cell;
    const Table& table = *loaded.tables[relation];
    if (!suspect.suggestion || table.graph || column == blame::whole_row) continue;
    std::string unit = blame::dropped_unit(table.columns[column]->spelling(row), *suspect.suggestion);
    if (!unit.empty()) ++counts[{relation, column, std::move(unit)}];
  }
  for (const auto& [key, count] : counts) {
    const auto& [relation, column, unit] = key;
    const Table& table = *loaded.tables[relation];
    report.remarks.push_back(fmt::format(
        "{}: column '{}': {} \"{}\" from a number; see that the column is in that unit", table.name,
        printable(table.schema[column].name), counted(count, "change drops", "changes drop"), printable(unit)));
  }
}

// As loaded.sources.
std::vector<SourceChanges> suggested_changes(const LoadedRules& loaded, blame::Suspects suspects,
                                             std::optional<double> min_score, RepairReport& report) {
  std::erase_if(suspects.ranked, [&](const blame::Suspect& suspect) {
    return !suspect.likely && !(min_score && suspect.score >= *min_score);
  });
  remark_on_units(loaded, suspects.ranked, report);
  std::vector<SourceChanges> changes(loaded.sources.size());
  for (blame::Suspect& suspect : suspects.ranked) {
    if (!add_change(suspect, loaded, changes) && suspect.likely && ++report.unsuggested <= RepairReport::most_listed) {
      const Table& table = *loaded.tables[suspect.cell.relation];
      report.first_unsuggested.push_back(show_suspect(std::move(suspect), table));
      report.first_unsuggested.back().unshown_folder = unshown_folder(table.origins).size();
    }
  }
  report.prefixes = all_prefixes(loaded.prefixes, loaded.tables);
  return changes;
}

RepairReport::Violations violations_of(const Detection& detection) {
  const Count mirrors = detection.symmetric ? (detection.violations - detection.self_pairs) / 2 : 0;
  return {detection.violations, detection.violations - mirrors};
}

// Without one of the rules, a change could break it unseen. So after any error, nothing is written.
bool count_before(const ir::Program& program, const Evidence& evidence, RepairReport& report) {
  if (!report.errors.empty()) return false;
  for (const std::optional<Detection>& detection : evidence.detections()) {
    report.rules.push_back({program.rules[report.rules.size()].name, violations_of(*detection)});
  }
  return true;
}

void draft_copies(const RepairOptions& options, RulesFile& file, RepairedCopies& copies, const Job& job,
                  RepairReport& report) {
  const LoadedRules loaded = load_all_columns(file, job, report);
  report.sources = describe_sources(loaded, report);
  if (!report.errors.empty()) return;
  Evidence evidence(loaded.bound.program, loaded.tables, job.context, report);
  if (!count_before(loaded.bound.program, evidence, report)) return;
  std::vector<SourceChanges> changes =
      suggested_changes(loaded, evidence.rank({.only_likely = !options.min_score}), options.min_score, report);
  copies.write(file, loaded, changes, report);
}

void draft_copies(const RepairOptions& options, ReviewedWorkspace& reviewed, RepairedCopies& copies, const Job& job,
                  RepairReport& report) {
  LoadedRules& loaded = reviewed.loaded;
  report.sources = reviewed.sources;
  std::optional<Evidence> evidence(std::in_place, loaded.bound.program, loaded.tables, job.context, report);
  if (!count_before(loaded.bound.program, *evidence, report)) return;
  blame::Suspects suspects;
  if (!options.decisions_only) {
    if (reviewed.without_rejected) evidence.emplace(*reviewed.without_rejected, loaded.tables, job.context, report);
    suspects = evidence->rank({.only_likely = !options.min_score, .kept = reviewed.kept});
  }
  std::erase_if(suspects.ranked, [&](const blame::Suspect& suspect) { return reviewed.edited.contains(suspect.cell); });
  std::vector<SourceChanges> changes = suggested_changes(loaded, std::move(suspects), options.min_score, report);
  for (const Workspace::Source& source : reviewed.workspace.sources()) {
    restate_from_files(reviewed.workspace, source, loaded.sources[source.relation], changes[source.relation],
                       job.context);
  }
  copies.write(reviewed.file, loaded, changes, report);
}

void check_copies(const RulesFile& file, const RepairedCopies& copies, const Job& job, RepairReport& report) {
  const LoadedRules loaded = load_rules(file, job, report, copies.tables());
  if (report.errors.empty()) {
    copies.verify(loaded);
    const Evidence evidence(loaded.bound.program, loaded.tables, job.context, report);
    for (std::size_t i = 0; report.errors.empty() && i < report.rules.size(); ++i) {
      report.rules[i].after = violations_of(*evidence.detections()[i]);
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
  std::optional<ReviewedWorkspace> reviewed;
  RulesFile opened;
  if (is_workspace(options.rules)) {
    reviewed.emplace(options.rules, options.data, options.only, job, report);
    remark_on_changed_data(reviewed->workspace, options.rules, report);
  } else {
    opened = open_rules(options.rules, options.data, options.only, report, job.context.loans);
  }
  RulesFile& file = reviewed ? reviewed->file : opened;
  read_data_with(options.with, file);
  RepairedCopies copies(options.output, file.guard, job.context);
  reviewed ? draft_copies(options, *reviewed, copies, job, report) : draft_copies(options, file, copies, job, report);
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
