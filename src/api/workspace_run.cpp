#include "api/workspace_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/check_parts.h"
#include "api/report_file.h"
#include "api/violations_file.h"
#include "api/workspace_result.h"
#include "base/confinement.h"
#include "engine/derive/term_cells.h"
#include "io/loans.h"
#include "io/location.h"

namespace limno {
namespace {

namespace fs = std::filesystem;

// The error has no place in the rules, since that line would be shown.
void refuse_written_secret(const syntax::Source& source) {
  std::string location = source.spec.location;
  for (std::size_t at = 0; (at = location.find("${", at)) != std::string::npos; ++at) {
    const std::size_t close = location.find('}', at);
    if (close != std::string::npos) location.replace(at, close + 1 - at, "***");
  }
  if (without_secrets(location) == location) return;
  throw Error({.code = "secret-in-rules",
               .message = fmt::format("the location of {} holds a password or key, and a workspace stores its rules",
                                      source.name.text),
               .hint = "write ${VARIABLE} in its place, and set that variable for `init` and `sync`"});
}

// A number that is on both sides is a row that was changed in place.
void count_rows(const Change& change, UpdateSummary& summary) {
  const std::size_t removed = change.removed ? change.removed->rows : 0;
  const std::size_t added = change.added ? change.added->rows : 0;
  std::size_t both = 0;
  for (RowId old_row = 0, new_row = 0; old_row < removed && new_row < added;) {
    const RowId old_number = change.removed->origins.number(old_row);
    const RowId new_number = change.added->origins.number(new_row);
    both += old_number == new_number ? 1 : 0;
    old_row += old_number <= new_number ? 1 : 0;
    new_row += new_number <= old_number ? 1 : 0;
  }
  summary.inserted += added - both;
  summary.updated += both;
  summary.deleted += removed - both;
}

using RuleChanges = std::map<std::string, Workspace::RuleChange>;

void add_up(const BoundProgram& bound, const std::vector<Workspace::RuleChange>& changes, RuleChanges& sums) {
  for (std::size_t i = 0; i < changes.size(); ++i) {
    Workspace::RuleChange& sum = sums[bound.rules[i].name];
    sum = {sum.added + changes[i].added, sum.removed + changes[i].removed, sum.seconds + changes[i].seconds,
           sum.singly || changes[i].singly};
  }
}

void add_changes(const RuleChanges& changes, CheckReport& report) {
  for (RuleReport& rule : report.rules) {
    const auto found = changes.find(rule.name);
    const Workspace::RuleChange change = found != changes.end() ? found->second : Workspace::RuleChange();
    rule.change = {change.added, change.removed, !change.singly};
    rule.seconds = change.seconds;
  }
}

}  // namespace

struct ChangedViolations {
  RuleRows rows;
  bool added = false;
  std::size_t breach = 0, size = 0;
  std::vector<Buffer<RowId>> places;

  void write_to(ViolationsFile& file) const {
    file.set_change(added);
    if (places.empty()) return file.write_rowless(rows.rule().name, "");
    file.write(rows, {.size = size, .breach = breach, .rows = {places.begin(), places.end()}});
  }
};

void require_workspace(const fs::path& folder, std::string_view command) {
  require_allowed(folder);
  std::error_code ignored;
  const fs::file_status status = fs::status(folder, ignored);
  if (fs::is_directory(status)) return;
  const std::string name = folder.string();
  if (!fs::exists(status)) {
    throw Error({.code = "no-workspace",
                 .message = fmt::format("there is no workspace at {}", name),
                 .hint = fmt::format("check the path, or make one with `limno init {} RULES`", name)});
  }
  const std::string rules = folder.extension() == ".limno" ? name : "RULES";
  throw Error({.code = "no-workspace",
               .message = fmt::format("{} is a file, and `limno {}` takes the folder of a workspace", name, command),
               .hint = fmt::format("`limno init DIR {0}` makes one, and `limno check {0}` needs none", rules)});
}

FileGuard guard_workspace(const fs::path& folder, const Workspace& workspace) {
  FileGuard guard;
  guard.protect_workspace(folder);
  const Definition& definition = workspace.definition();
  for (const SourceText& text : definition.texts)
    guard.protect(located_from(definition.home, text.name), "a rules file");
  for (const Workspace::Source& source : workspace.sources()) guard.protect(source.spec);
  for (const syntax::Model& model : workspace.syntax().models)
    guard.protect(model.spec.folder / model.spec.location, "a model");
  return guard;
}

Definition definition_of(const RulesFile& file, const LoadedRules& loaded) {
  if (!file.converted.empty()) {
    const Data& copy = file.converted.front();
    refuse_option(fmt::format("{} is in another format than the options of {} are for", copy.location, copy.name),
                  "a workspace reads by its rules file, so give the copy's path there, without those options");
  }
  for (const syntax::Source& source : file.syntax.sources) refuse_written_secret(source);
  Definition definition{.home = fs::current_path(), .texts = file.texts};
  for (const LoadedSource& source : loaded.sources) {
    const auto given = std::ranges::find(file.data, source.name, &Data::name);
    definition.sources[source.name] = freeze_source(source.source, given != file.data.end() ? given->location : "");
  }
  for (const auto& [id, view] : loaded.graph_views) {
    const ir::Relation& relation = loaded.bound.program.relations[id];
    const Table& terms = *loaded.tables[std::get<ir::Cells>(relation.derivation->step).input];
    definition.graph_views[relation.name] = {relation.schema, view.doubts, view.likely_typo,
                                             notations_of(terms, *loaded.tables[id], {})};
  }
  return definition;
}

struct WorkspaceRun::State {
  Workspace& workspace;
  WorkspaceOutputs outputs;
  const Job& job;
  CheckReport& report;
  Stopwatch watch;
  std::unique_ptr<ViolationsFile> violations;
  RuleChanges changes;
  UpdateSummary uncommitted;

  // Those of a stream's batch wait for its commit, since the file is read while it grows.
  std::optional<std::vector<ChangedViolations>> held;

  // What this commit did. The report has the sums over all.
  UpdateSummary commit() {
    const std::uint64_t before = workspace.store().commits();
    try {
      workspace.commit();
    } catch (const Error&) {
      // It may be only the disk's confirmation that failed. Of a stream, more may have been to come.
      if (workspace.store().commits() > before) {
        count_commit();
        report.update->committed = !held;
      }
      throw;
    }
    return count_commit();
  }

  UpdateSummary count_commit() {
    UpdateSummary own = std::exchange(uncommitted, {});
    UpdateSummary& total = *report.update;
    total.commit = own.commit = workspace.store().commits();
    total.inserted += own.inserted;
    total.updated += own.updated;
    total.deleted += own.deleted;
    return own;
  }

  Workspace::TakeRuleChanged writer() {
    if (!violations) return nullptr;
    return [this](const ir::Rule& rule, bool added, const std::vector<TablePtr>& tables, const ViolationBatch& batch) {
      const BoundProgram& bound = workspace.bound();
      ChangedViolations some{{bound.program, rule, tables, shown_keys(bound, tables), prefixes_of(workspace.syntax())},
                             added,
                             batch.breach,
                             batch.size};
      for (const std::span<const RowId> rows : batch.rows) some.places.push_back(Buffer<RowId>::copy_of(rows));
      if (held) return held->push_back(std::move(some));
      some.write_to(*violations);
    };
  }
};

WorkspaceRun::WorkspaceRun(Workspace& workspace, WorkspaceOutputs outputs, FileGuard guard, const Job& job,
                           CheckReport& report)
    : state_(new State{workspace, std::move(outputs), job, report}) {
  State& s = *state_;
  report.update = {.commit = workspace.store().commits()};
  report.time = to_text(job.now);
  report.fit_screen = !s.outputs.examples;
  claim_reports(s.outputs.reports, guard);
  if (s.outputs.violations.empty()) return;
  guard.claim(s.outputs.violations);
  const auto is_graph = [](const auto& source) { return source.second.graph.has_value(); };
  const bool triples = std::ranges::any_of(workspace.definition().sources, is_graph);
  s.violations = ViolationsFile::open(s.outputs.violations, {.triples = triples, .change = true}, job.context);
}

WorkspaceRun::~WorkspaceRun() = default;

void WorkspaceRun::apply(Changes changes, bool from_files) {
  State& s = *state_;
  for (const Change& change : changes) count_rows(change, s.uncommitted);
  const auto outcomes = s.workspace.apply(std::move(changes), s.writer(), from_files);
  add_up(s.workspace.bound(), outcomes, s.changes);
}

void WorkspaceRun::define(Definition definition, const std::map<std::string, TablePtr>& rows) {
  State& s = *state_;
  s.report.update->new_rules = true;
  const auto outcomes = s.workspace.define(std::move(definition), rows, s.writer(), {.compares = true});
  add_up(s.workspace.bound(), outcomes, s.changes);
}

void WorkspaceRun::commit() {
  State& s = *state_;
  s.job.context.check_cancelled();
  s.commit();
}

std::shared_ptr<const CheckReport> WorkspaceRun::commit_batch(Changes changes, const Value& now) {
  State& s = *state_;
  const Stopwatch watch;
  const auto batch = std::make_shared<CheckReport>();
  for (const Change& change : changes) count_rows(change, s.uncommitted);
  s.workspace.set_clock(now);
  s.held.emplace();
  const auto outcomes = s.workspace.apply(std::move(changes), s.writer());
  batch->update = s.commit();
  batch->update->committed = batch->update->is_batch = true;

  RuleChanges own_changes;
  add_up(s.workspace.bound(), outcomes, own_changes);
  add_up(s.workspace.bound(), outcomes, s.changes);
  if (s.violations) {
    for (const ChangedViolations& some : *s.held) some.write_to(*s.violations);
    s.violations->publish();
  }
  s.held.reset();

  batch->time = to_text(now);
  describe_workspace(s.workspace, 0, s.job.context, *batch);
  add_changes(own_changes, *batch);
  batch->seconds = watch.seconds();
  return batch;
}

void WorkspaceRun::fail(Diagnostic error) {
  State& s = *state_;
  s.report.add_error(std::move(error));
  s.report.seconds = s.watch.seconds();
  write_reports(s.outputs.reports, s.job.context, s.report);
}

void WorkspaceRun::close_violations() {
  State& s = *state_;
  if (!s.violations) return;
  if (auto error = attempt([&] { s.violations->commit(); })) s.report.add_error(*std::move(error));
  s.violations.reset();
}

void WorkspaceRun::finish() {
  State& s = *state_;
  close_violations();
  s.report.update->committed = true;
  s.report.remarks.emplace_back("the changes were committed");
  describe_workspace(s.workspace, s.outputs.examples.value_or(default_examples), s.job.context, s.report);
  add_changes(s.changes, s.report);
  s.report.seconds = s.watch.seconds();
  write_reports(s.outputs.reports, s.job.context, s.report);
  // That needs saying only if the job ends badly after its commit.
  if (s.report.errors.empty()) s.report.remarks.pop_back();
}

}  // namespace limno
