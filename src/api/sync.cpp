#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "api/pending_work.h"
#include "api/workspace_run.h"
#include "base/confinement.h"
#include "base/text.h"
#include "io/loans.h"
#include "io/location.h"
#include "limno/workspace.h"
#include "rules/revision.h"
#include "workspace/decisions.h"
#include "workspace/ledger.h"
#include "workspace/recover_rows.h"
#include "workspace/sync_source.h"
#include "workspace/widen.h"

namespace limno {
namespace {

namespace fs = std::filesystem;

void require_known(std::string_view noun, std::span<const std::string> names, std::span<const std::string> known) {
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    throw Error({.code = fmt::format("unknown-{}", noun),
                 .message = fmt::format("there is no {} '{}'", noun, name),
                 .hint = suggest_nearest(name, known)});
  }
}

// Data comes first and rules second, so that a rule that stays has its exact added and removed violations.
class Sync {
 public:
  Sync(const SyncOptions& options, const Job& job, CheckReport& report)
      : options_(options),
        job_(job),
        report_(report),
        workspace_(options.workspace, Store::Access::write, job.now, job.context) {}

  // False, with nothing changed, if the new data is too much for rules that are about to go: try with `rules_first`.
  bool run(bool rules_first) && {
    FileGuard guard = guard_workspace(options_.workspace, workspace_);
    open_rules_if_needed();
    if (!report_.errors.empty()) return true;
    for (const SourceNeed& need : rules_ ? rules_->sources : std::vector<SourceNeed>()) guard.protect(need.spec);
    WorkspaceRun run(workspace_, {options_.examples, options_.violations, options_.reports}, std::move(guard), job_,
                     report_);
    // Rules that no longer bind, as when a model has moved, cannot follow a change.
    const bool can_follow = !rules_ || (!rules_first && !attempt([&] { workspace_.bound(); }));
    mend_damage(can_follow);
    const auto filed = rows_of_keyless_files();
    if (!rules_) follow_files(run);
    if (rules_ && can_follow && attempt([&] { follow_files(run); })) return false;
    if (rules_ && !redefine(run, rules_first)) return true;
    if (!can_follow) follow_files(run);
    for (const auto& [source, rows] : filed) outdate_decisions(source, rows);
    run.commit();
    tell();
    if (is_partial()) tell_pending();
    run.finish();
    return true;
  }

 private:
  bool is_partial() const { return options_.only || options_.sources; }

  bool takes_rule(const std::string& name) const {
    return !options_.only || std::ranges::count(*options_.only, name) > 0;
  }

  bool takes_source(const std::string& name) const {
    return !options_.sources || std::ranges::count(*options_.sources, name) > 0 ||
           std::ranges::count(given_, name, &Data::name) > 0;
  }

  // Throws Error for a chosen name that neither the stored rules nor `texts` have.
  void vet_choice(std::span<const SourceText> texts) const {
    if (!is_partial()) return;
    std::vector<std::string> rules, sources;
    for (const syntax::File& file : {workspace_.syntax(), parse_stored_rules(texts)}) {
      for (const syntax::Rule& rule : file.rules) rules.push_back(rule.name.text);
      for (const syntax::Map& map : file.maps) rules.push_back(map.name.text);
      for (const SourceNeed& need : find_sources(file)) sources.push_back(need.spec.name);
    }
    if (options_.only) require_known("rule", *options_.only, rules);
    if (options_.sources) require_known("source", *options_.sources, sources);
  }

  // The rules files as they are, less the changes that were not chosen.
  std::vector<SourceText> chosen_texts(const RulesFile& file) const {
    // Such a mistake, as in an `include`, may hide any statement.
    for (const Diagnostic& mistake : file.syntax.mistakes) report_.add_error(mistake);
    if (!file.syntax.mistakes.empty()) return {};
    vet_choice(file.texts);
    const Definition& definition = workspace_.definition();
    return Revision(definition.texts, file.texts, definition.home)
        .in_part(std::bind_front(&Sync::takes_rule, this), std::bind_front(&Sync::takes_source, this));
  }

  bool is_stored(const SourceText& text) const {
    const Definition& definition = workspace_.definition();
    return std::ranges::any_of(definition.texts, [&](const SourceText& stored) {
      return stored.text == text.text && definition.home / stored.name == definition.home / text.name;
    });
  }

  void tell_pending() {
    if (auto remark = pending_remark(report_.pending.emplace(find_pending(workspace_))))
      report_.remarks.push_back(*std::move(remark));
  }

  // The paths that were given to `init`, or now, for those of the rules' sources that are left.
  std::vector<Data> given_data(const syntax::File& rules) const {
    const Definition& definition = workspace_.definition();
    std::vector<Data> data;
    for (const Data& one : given_) {
      const bool stays =
          is_url(one.location) || is_lent(one.location) || one.location == "-" || fs::current_path() == definition.home;
      data.push_back({one.name, stays ? one.location : fs::absolute(one.location).string()});
    }
    for (const SourceNeed& need : find_sources(rules)) {
      const auto known = definition.sources.find(need.spec.name);
      const auto is_for_it = [&](const Data& one) { return fold_name(one.name) == fold_name(need.spec.name); };
      if (known == definition.sources.end() || known->second.location.empty() || std::ranges::any_of(data, is_for_it))
        continue;
      data.push_back({need.spec.name, known->second.location});
    }
    return data;
  }

  void open_rules_if_needed() {
    const Definition& definition = workspace_.definition();
    const std::optional<std::string> edited = workspace_.edited_rules_file();
    if (!edited && !options_.retype && options_.data.empty()) return vet_choice({});
    const fs::path& name = definition.texts.front().name;
    const fs::path path = fs::current_path() == definition.home ? name : located_from(definition.home, name);
    if (!is_lent(path)) require_allowed(path);
    if (std::error_code ignored;
        !is_lent(path) && !fs::exists(path, ignored) && !options_.retype && options_.data.empty()) {
      vet_choice({});
      return report_.remarks.push_back(fmt::format("{} is gone, so the rules stay as they were", path.string()));
    }
    RulesFile file = open_rules(path, options_.data, {}, report_, &workspace_.loans());
    given_ = file.data;
    if (is_partial()) {
      std::vector<SourceText> texts = chosen_texts(file);
      const bool same = std::ranges::all_of(texts, std::bind_front(&Sync::is_stored, this));
      if (texts.empty() || (same && !options_.retype && options_.data.empty())) return;
      const std::vector<Data> data = given_data(parse_stored_rules(texts));
      rules_ = open_rule_texts(std::move(texts), data, report_);
    } else {
      const std::vector<Data> data = given_data(file.syntax);
      rules_ = with_earlier_data(std::move(file), data, report_);
    }
    rules_->may_be_empty = true;
    // A source that no rule reads for now keeps its rows, and what updates did to them.
    for (SourceNeed& need : find_sources(rules_->syntax)) {
      const auto is_it = [&](const SourceNeed& one) { return one.spec.name == need.spec.name; };
      if (definition.sources.contains(need.spec.name) && std::ranges::none_of(rules_->sources, is_it))
        rules_->sources.push_back(std::move(need));
    }
    for (SourceNeed& need : rules_->sources) need.spec.base = definition.home / need.spec.base;
    if (edited) said_.push_back(*edited + " was edited");
  }

  void mend_damage(bool can_define) {
    const std::vector<Store::Damage> damages = workspace_.store().find_damage(options_.verify);
    for (const Store::Damage& damage : damages) {
      const std::string& name = damage.name;
      if (damage.part != Store::Damage::Part::rows || workspace_.store().relation(name) != nullptr) continue;
      throw Error({.code = "damaged-workspace",
                   .message = fmt::format("{}; it held the record '{}', which cannot be made again",
                                          damage.error.message, name),
                   .hint = "restore the workspace from a copy, or make a new one with `limno init`"});
    }
    std::vector<std::string> mended;
    for (const Store::Damage& damage : damages) {
      if (std::ranges::count(mended, damage.name) > 0) continue;
      const auto is_hit = [&](const Workspace::Source& source) {
        return damage.name == "source/" + source.name || damage.name == set_aside_name(source.name);
      };
      const auto source = std::ranges::find_if(workspace_.sources(), is_hit);
      if (damage.part != Store::Damage::Part::rows || source == workspace_.sources().end()) continue;
      RecoveredRows recovered = recover_rows(workspace_, *source, damage, job_.context);
      if (recovered.rows) recovered_[source->name] = recovered.rows;
      said_.push_back(std::move(recovered.note));
      mended.push_back(damage.name);
    }
    if (damages.empty()) return;
    if (mended.empty()) said_.push_back(damages.front().error.message + "; all that is derived was built again");
    if (!can_define) return;
    workspace_.define(workspace_.definition(), recovered_, {}, {});
    recovered_.clear();
  }

  // How to read a source that keeps its reading. Nothing if the rules drop it, or now read it otherwise.
  std::optional<SourceSpec> kept_spec(const Workspace::Source& source) const {
    if (!rules_) return workspace_.spec(source);
    const auto need =
        std::ranges::find(rules_->sources, source.name, [](const SourceNeed& one) { return one.spec.name; });
    if (need == rules_->sources.end() || need->broken || need->spec.location.empty() || need->unset_variable ||
        !read_alike(need->spec, source.spec)) {
      return std::nullopt;
    }
    if (need->spec.location == source.spec.location && need->spec.location.find("***") != std::string::npos)
      return workspace_.spec(source);
    SourceSpec spec = need->spec;
    spec.reading = source.spec.reading;
    return spec;
  }

  // A table that was in memory may be long gone. One that is named now must be there.
  bool is_left_alone(const SourceSpec& spec) const {
    return is_absent_loan(spec.location, job_.context) &&
           spec.location == find_source(workspace_, spec.name)->spec.location &&
           std::ranges::count(given_, spec.location, &Data::location) == 0;
  }

  void follow_files(WorkspaceRun& run) {
    std::vector<FileChanges> found;
    auto snapshots = new_database_snapshots();
    for (const Workspace::Source& source : workspace_.sources()) {
      if (!takes_source(source.name)) continue;
      std::optional<SourceSpec> spec = kept_spec(source);
      if (!spec) continue;
      if (is_left_alone(*spec)) {
        said_.push_back(fmt::format("{} was read from {}, which this job was not given, so its rows stay as they were",
                                    source.name, spec->location));
        continue;
      }
      spec->snapshots = snapshots;
      const auto error = attempt([&] { found.push_back(read_file_changes(workspace_, *spec, job_.context)); });
      // With `retype`, files that the frozen reading does not fit are read without it.
      if (error && !options_.retype) throw Error(*error);
    }
    snapshots.reset();
    for (const FileChanges& files : found) {
      if (files.read.reading) widen_source(workspace_, files.source, *files.read.reading, job_.context);
    }
    Changes changes(workspace_.sources().size());
    for (FileChanges& files : found) {
      const std::string name = files.source;
      SyncedSource synced = merge_file_changes(workspace_, std::move(files), job_.context);
      changes[find_source(workspace_, name)->relation] = std::move(synced.change);
      if (!synced.summary.empty()) keep_outcome(name, synced.summary, synced.outcome);
    }
    run.apply(std::move(changes), true);
  }

  std::vector<std::string> key_of(const std::string& source) const {
    std::vector<std::string> names;
    for (const syntax::Source& statement : rules_->syntax.sources) {
      if (statement.name.text != source) continue;
      for (const auto& column : statement.key) names.push_back(column.text);
    }
    return names;
  }

  // False, with errors in the report, if the rules have mistakes.
  bool redefine(WorkspaceRun& run, bool rules_first) {
    std::map<std::string, TablePtr> rows = recovered_;
    std::vector<std::string> kept;
    const auto read = [&](const SourceSpec& spec, const ColumnChoice& /*all are read*/) {
      Source source;
      const auto known = std::ranges::find(workspace_.sources(), spec.name, &Workspace::Source::name);
      if (known == workspace_.sources().end()) {
        source = read_new_source(workspace_.store(), spec, job_.context);
      } else if (takes_source(spec.name) && (options_.retype || !read_alike(spec, known->spec) ||
                                             (rules_first && std::ranges::any_of(known->schema, &Field::untyped)))) {
        RetypedSource retyped = retype_source(workspace_, spec, key_of(spec.name), job_.context);
        keep_outcome(spec.name, "its types were worked out again", retyped.outcome);
        source = std::move(retyped.source);
      } else {
        kept.push_back(spec.name);
        return Source{.table = rows.contains(spec.name) ? rows[spec.name] : workspace_.table(*known)};
      }
      rows[spec.name] = source.table;
      return source;
    };
    const LoadedRules loaded = bind_rules(*rules_, load_sources(rules_->sources, read), job_, report_);
    if (!report_.errors.empty()) return false;
    const Definition& old = workspace_.definition();
    Definition definition = definition_of(*rules_, loaded);
    definition.home = old.home;
    for (auto& [name, frozen] : definition.sources) {
      if (std::ranges::count(kept, name) > 0) {
        const std::string location = frozen.location;
        frozen = old.sources.at(name);
        frozen.location = location;
      }
      const Ledger ledger = load_ledger(workspace_.store(), name);
      frozen.files = std::ranges::count_if(ledger.files, [](const LedgerFile& file) { return !file.name.empty(); });
    }
    for (const Workspace::Source& source : workspace_.sources()) {
      if (definition.sources.contains(source.name)) continue;
      review::let_decisions_lapse(workspace_.store(), source.name);
      said_.push_back(fmt::format("{} is no longer a source; dropped {}, and any changes that were made here",
                                  source.name, counted(workspace_.rows(source.relation).rows(), "row")));
    }
    run.define(std::move(definition), rows);
    return true;
  }

  void keep_outcome(const std::string& source, const std::string& summary, const MergeOutcome& outcome) {
    std::string counts;
    const std::string_view noun = workspace_.definition().sources.at(source).graph ? "triple" : "row";
    for (const auto& [rows, verb] :
         {std::pair(outcome.added, "added"), {outcome.changed, "changed"}, {outcome.removed, "removed"}}) {
      if (rows > 0) counts += fmt::format("{}{} {}", counts.empty() ? "" : ", ", counted(rows, noun), verb);
    }
    said_.push_back(fmt::format("{}: {}: {}", source, summary, counts.empty() ? "nothing differs" : counts));
    if (outcome.added > 0) with_new_rows_.insert(source);
    total_.added += outcome.added;
    total_.changed += outcome.changed;
    total_.removed += outcome.removed;
    for (const std::string& conflict : outcome.first_conflicts)
      conflicts_[source].push_back({Severity::warn, "conflict: " + conflict});
    if (const std::uint64_t more = outcome.conflicts - outcome.first_conflicts.size(); more > 0)
      conflicts_[source].push_back({Severity::warn, counted(more, "more conflict") + " not shown"});
  }

  std::map<std::string, std::vector<NumberRun>> rows_of_keyless_files() const {
    std::map<std::string, std::vector<NumberRun>> rows;
    for (const Workspace::Source& source : workspace_.sources()) {
      if (source.key.empty() && !workspace_.definition().sources.at(source.name).graph)
        rows[source.name] = load_ledger(workspace_.store(), source.name).all_rows();
    }
    return rows;
  }

  // With no key, a row that the files have lost may be any that they have gained. `before` is the rows that they had.
  void outdate_decisions(const std::string& source, std::span<const NumberRun> before) {
    constexpr std::uint64_t most_listed = 10;
    if (!with_new_rows_.contains(source)) return;
    const std::vector<NumberRun> after = load_ledger(workspace_.store(), source).all_rows();
    const auto is_lost = [&](const review::RowName& row) {
      return row.source == source && has_number(before, row.number) && !has_number(after, row.number);
    };
    std::uint64_t count = 0;
    const auto warn = [&](std::string text) { conflicts_[source].push_back({Severity::warn, std::move(text)}); };
    for (review::Step& step : review::load_steps(workspace_.store())) {
      if (!step.stands()) continue;
      const std::uint64_t count_before = count;
      for (review::Entry& entry : step.entries) {
        if (entry.lapsed || !(is_lost(entry.row) || is_lost(entry.other))) continue;
        entry.outdated = true;
        if (++count > most_listed) continue;
        warn(fmt::format("lapsed: `{} {}{}` of step {}, since the file has changed or dropped the row",
                         review::action_names.at(static_cast<std::size_t>(entry.action)),
                         review::place_name(entry.row, entry.column),
                         entry.other.source.empty() ? std::string() : "," + review::place_name(entry.other),
                         step.number));
      }
      if (count > count_before) review::save_outdated(workspace_.store(), step);
    }
    if (count > most_listed) warn(counted(count - most_listed, "more lapsed decision") + " not shown");
    if (count > 0) warn("give the source a `key`, so that decisions follow a row that the file changes");
  }

  // After the commit, so that conflicts are in this result and no later one.
  void tell() {
    // A row whose line has moved is stored anew, but has not changed.
    report_.update->inserted = total_.added;
    report_.update->updated = total_.changed;
    report_.update->deleted = total_.removed;
    report_.remarks.insert(report_.remarks.end(), said_.begin(), said_.end());
    for (const auto& [name, conflicts] : conflicts_) {
      FrozenSource source = workspace_.definition().sources.at(name);
      source.notes.insert(source.notes.end(), conflicts.begin(), conflicts.end());
      workspace_.set_source(name, std::move(source));
    }
  }

  const SyncOptions& options_;
  const Job& job_;
  CheckReport& report_;
  Workspace workspace_;
  std::optional<RulesFile> rules_;  // as they are now, if they are to replace the stored ones
  std::vector<Data> given_;         // now, each under the name of its source
  std::map<std::string, TablePtr> recovered_;
  std::vector<std::string> said_;
  MergeOutcome total_;
  std::set<std::string> with_new_rows_;  // sources
  std::map<std::string, std::vector<SourceNote>> conflicts_;
};

}  // namespace

Result sync(const SyncOptions& options) {
  const auto report = std::make_shared<CheckReport>();
  return run_job(options.job, report, [&](const Job& job) {
    report->update.emplace();
    require_workspace(options.workspace, "sync");
    if (Sync(options, job, *report).run(false)) return;
    // The second try makes them again.
    report->remarks.clear();
    Sync(options, job, *report).run(true);
  });
}

}  // namespace limno
