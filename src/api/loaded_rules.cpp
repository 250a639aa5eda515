#include "api/loaded_rules.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "api/data_names.h"
#include "api/graph_views.h"
#include "base/confinement.h"
#include "io/loans.h"
#include "io/location.h"
#include "rules/parse.h"
#include "rules/sparql/graph_view.h"

namespace limno {
namespace {

SourceNeed* find_need(std::vector<SourceNeed>& needs, const std::string& name) {
  auto found = std::ranges::find_if(needs, [&](const SourceNeed& need) { return need.spec.name == name; });
  if (found == needs.end()) {
    found = std::ranges::find(needs, fold_name(name), [](const SourceNeed& need) { return fold_name(need.spec.name); });
  }
  return found != needs.end() ? &*found : nullptr;
}

// Passing over it would check other data than the user meant, and perhaps pass.
Diagnostic stray_data(const SourceSpec& given, const std::vector<SourceNeed>& needs) {
  std::vector<std::string> names;
  for (const SourceNeed& need : needs) names.push_back(need.spec.name);
  const std::string location = without_secrets(given.location);
  Diagnostic error{.code = "unknown-source",
                   .message = fmt::format("{} was given for a source '{}', and the rules have none of that name",
                                          location, given.name)};
  if (names.size() == 1) {
    error.hint = fmt::format("to use it as '{0}', write {0}={1}", names.front(), location);
  } else if (!names.empty()) {
    error.hint = fmt::format("write NAME={}, where NAME is one of {}", location, fmt::join(names, ", "));
  }
  return error;
}

// Whether the job is bound to fail for a statement that could not be parsed, whose sources are therefore unknown.
bool will_report_syntax(const syntax::File& file, std::span<const std::string> only) {
  const auto is_broken = [](const auto& statement) { return !statement.mistakes.empty(); };
  return only.empty() && (!file.mistakes.empty() || std::ranges::any_of(file.rules, is_broken) ||
                          std::ranges::any_of(file.views, is_broken) || std::ranges::any_of(file.maps, is_broken));
}

// The data of the command line, each under the name of the source that it is for.
// While `needs` may be incomplete, data that matches none is not blamed.
std::vector<SourceSpec> match_data(std::span<const Data> data, std::vector<SourceNeed> needs, bool complete,
                                   Report& report) {
  std::vector<SourceSpec> matched;
  for (const Data& one : data) {
    SourceSpec given = spec_of(one);
    const SourceNeed* const need = find_need(needs, given.name);
    if (need == nullptr) {
      if (complete) report.add_error(stray_data(given, needs));
      continue;
    }
    given.name = need->spec.name;
    if (std::ranges::count(matched, given.name, &SourceSpec::name) > 0) {
      throw Error({.code = "data-given-twice",
                   .message = fmt::format("two paths were given for the source '{}'", given.name),
                   .hint = fmt::format("to read several files as one source, give their folder or a quoted glob: "
                                       "'{}=FOLDER/*.csv'",
                                       given.name)});
    }
    matched.push_back(std::move(given));
  }
  return matched;
}

// Whether it names one file or folder, which is not there.
bool is_absent(const SourceSpec& spec) {
  if (is_lent(spec.location)) return false;
  if (spec.location == "-" || is_url(spec.location) || spec.location.find_first_of("*?[") != std::string::npos) {
    return false;
  }
  std::error_code ignored;
  return !std::filesystem::exists(spec.base / spec.location, ignored);
}

// The columns of such a target are known without its data.
bool can_go_unread(const SourceNeed& need, RealTargets real) {
  return real == RealTargets::optional && !need.target_columns.empty() && !need.broken;
}

FileGuard guard_inputs(const std::filesystem::path& path, const syntax::File& file, std::span<const Data> data,
                       const std::vector<SourceNeed>& needs, RealTargets real) {
  FileGuard guard;
  guard.protect(path, "the rules file");
  std::set<std::string> texts;
  const auto note = [&](const auto& statements) {
    for (const auto& statement : statements) {
      if (statement.name.where.file) texts.insert(statement.name.where.file->name);
    }
  };
  note(file.sources);
  note(file.models);
  note(file.views);
  note(file.rules);
  note(file.maps);
  for (const std::string& name : texts) guard.protect(name, "a rules file");
  for (const SourceNeed& need : needs) {
    if (!can_go_unread(need, real) || !is_absent(need.spec)) guard.protect(need.spec);
  }
  for (const syntax::Model& model : file.models) guard.protect(model.spec.folder / model.spec.location, "a model");
  for (const Data& one : data) guard.protect(spec_of(one));
  return guard;
}

// A source that lacks a path is one mistake, however many rules read it.
bool repeats_missing_source(const Diagnostic& mistake, const Report& report) {
  return (mistake.code == "unbound-source" || mistake.code == "unknown-source") &&
         std::ranges::count(report.errors, mistake.message, &Diagnostic::message) > 0;
}

// Many unknown columns of one source are seldom typos: the rules were written for another header.
void suggest_column_list(const std::string& source, std::vector<Diagnostic>& errors) {
  constexpr std::size_t many = 3;
  std::set<std::string_view> distinct;
  for (const Diagnostic& error : errors) {
    if (error.code != "unknown-column" || !error.message.starts_with(source + " has no column")) continue;
    distinct.insert(error.message);
  }
  if (distinct.size() < many) return;
  errors.push_back({.code = "other-header",
                    .message = fmt::format("the rules name {} columns that {} lacks", distinct.size(), source),
                    .hint = fmt::format("if its header calls them otherwise, name all its columns in their order: "
                                        "source {}(first, second, …)",
                                        source)});
}

RulesFile parse_file(const std::filesystem::path& path, const Loans* loans) {
  if (!is_lent(path)) require_allowed(path);
  if (std::error_code ignored; !is_lent(path) && std::filesystem::is_directory(path, ignored)) {
    throw Error({.code = "unreadable-file",
                 .message = fmt::format("{} is a folder, and a rules file is expected here", path.string()),
                 .hint = fmt::format("if it is a workspace, `limno status {}` shows its result", path.string())});
  }
  RulesFile file;
  file.syntax = parse_rules_file(path, &file.texts, loans);
  return file;
}

// Sets the file's guard, and returns the data of the command line as match_data does.
std::vector<SourceSpec> guard_and_match(const std::filesystem::path& path, std::span<const Data> data,
                                        std::span<const std::string> only, RealTargets real, RulesFile& file,
                                        Report& report) {
  const std::vector<SourceNeed> needs = find_sources(file.syntax);
  file.guard = guard_inputs(path, file.syntax, data, needs, real);
  return match_data(data, needs, !will_report_syntax(file.syntax, only), report);
}

// Returns whether the command line has one for it.
bool take_given_path(const std::vector<SourceSpec>& given, SourceNeed& need) {
  const auto replacement = std::ranges::find(given, need.spec.name, &SourceSpec::name);
  if (replacement == given.end()) return false;
  need.spec.location = replacement->location;
  need.spec.base.clear();
  need.spec.where = {};
  need.unset_variable.reset();
  return true;
}

RulesFile with_sources(RulesFile file, const std::filesystem::path& path, std::span<const Data> data,
                       std::span<const std::string> only, Report& report) {
  const std::vector<SourceSpec> given = guard_and_match(path, data, only, RealTargets::needed, file, report);
  if (!only.empty()) choose_rules(file.syntax, only);

  for (SourceNeed& need : find_sources(file.syntax)) {
    // Declared types are a check of their own, and so is the key of a target.
    const bool is_check = (!need.spec.options.types.empty() || need.is_target) && !need.spec.location.empty();
    const bool wanted = take_given_path(given, need) || is_check;
    if (need.used || (wanted && only.empty())) file.sources.push_back(std::move(need));
  }
  return file;
}

// Whether a target's list can only be meant to rename the columns of its data, as the list of a source does.
bool renames(const Schema& schema, const std::vector<std::string>& names) {
  if (schema.size() != names.size()) return false;
  bool some_absent = false;
  for (ColumnId position = 0; position < names.size(); ++position) {
    const std::vector<ColumnId> found = find_columns(schema, names[position]);
    if (!found.empty() && found != std::vector{position}) return false;
    some_absent = some_absent || found.empty();
  }
  return some_absent;
}

Source read_target(SourceSpec spec, const ColumnChoice& columns, const std::vector<std::string>& names,
                   const Context& context) {
  Source source;
  const std::optional<Diagnostic> error = attempt([&] { source = read_source(spec, columns, context); });
  // The options may name columns by the names that they are about to get.
  if (error && error->code == "unknown-column" && spec.location != "-") {
    SourceSpec bare = spec;
    bare.options.types.clear();
    bare.options.nulls.clear();
    source = read_source(bare, {}, context);
  }
  if (!source.table || spec.location == "-" || !renames(source.table->schema, names)) {
    if (error) throw Error(*error);
    return source;
  }
  spec.column_names = names;
  source = read_source(spec, columns, context);
  source.notes.push_back({.text = fmt::format("{}: the columns have other names than in the target's list, and were "
                                              "matched by position",
                                              without_secrets(spec.location))});
  return source;
}

}  // namespace

std::vector<Prefix> prefixes_of(const syntax::File& file) {
  std::vector<Prefix> prefixes;
  for (const syntax::View& view : file.views) {
    if (!view.graph) continue;
    for (const Prefix& prefix : view.graph->query.prefixes) {
      if (std::ranges::count(prefixes, prefix.name, &Prefix::name) == 0) prefixes.push_back(prefix);
    }
  }
  return prefixes;
}

RulesFile open_rules(const std::filesystem::path& path, std::span<const Data> data, std::span<const std::string> only,
                     Report& report, const Loans* loans) {
  return with_sources(parse_file(path, loans), path, data, only, report);
}

RulesFile open_rule_texts(std::vector<SourceText> texts, std::span<const Data> data, Report& report) {
  const std::filesystem::path path = texts.front().name;
  return with_sources({.syntax = parse_stored_rules(texts), .texts = std::move(texts)}, path, data, {}, report);
}

RulesFile open_mapping(const std::filesystem::path& path, std::span<const Data> data, RealTargets real, Report& report,
                       const Loans* loans) {
  RulesFile file = parse_file(path, loans);
  syntax::File& syntax = file.syntax;
  const auto is_target = [](const syntax::Source& source) { return source.target.has_value(); };
  if (syntax.mistakes.empty() && syntax.maps.empty() && std::ranges::none_of(syntax.sources, is_target)) {
    throw Error({.code = "no-targets",
                 .message = fmt::format("{} has no target", path.string()),
                 .hint = "declare one, as in `target fact(id, order_no)`, and fill it with a map, as in `map load: "
                         "orders(o) -> fact(f), f.order_no = o.id`"});
  }
  const std::vector<SourceSpec> given = guard_and_match(path, data, {}, real, file, report);
  syntax.checks_maps = real == RealTargets::needed;
  if (!syntax.checks_maps) syntax.rules.clear();

  for (SourceNeed& need : find_sources(syntax)) {
    take_given_path(given, need);
    if (can_go_unread(need, real) || !(need.used || need.is_target)) continue;
    if (need.is_target) need.columns.all = true;
    if (need.is_target && !need.used && !need.broken && need.spec.location.empty()) {
      report.add_error(target_without_data({need.spec.name, need.spec.where}));
    }
    file.sources.push_back(std::move(need));
  }
  return file;
}

std::vector<LoadedSource> load_sources(const std::vector<SourceNeed>& needs,
                                       const std::function<Source(const SourceSpec&, const ColumnChoice&)>& read) {
  const auto snapshots = new_database_snapshots();
  std::vector<LoadedSource> sources;
  for (const SourceNeed& need : needs) {
    if (need.broken || (need.spec.location.empty() && !need.unset_variable)) continue;
    LoadedSource& loaded = sources.emplace_back(
        LoadedSource{.name = need.spec.name, .error = need.unset_variable, .in_memory = is_lent(need.spec.location)});
    SourceSpec spec = need.spec;
    spec.snapshots = snapshots;
    if (!loaded.error) loaded.error = attempt([&] { loaded.source = read(spec, need.columns); });
  }
  return sources;
}

LoadedRules load_rules(const RulesFile& file, const Job& job, Report& report, std::span<const TablePtr> at_hand) {
  const auto read = [&](const SourceSpec& spec, const ColumnChoice& columns) {
    const auto held = std::ranges::find(at_hand, spec.name, &Table::name);
    if (held != at_hand.end()) return Source{.table = *held};
    const SourceNeed& need = *std::ranges::find(file.sources, spec.name, [](const auto& n) { return n.spec.name; });
    if (need.target_columns.empty()) return read_source(spec, columns, job.context);
    return read_target(spec, columns, need.target_columns, job.context);
  };
  return bind_rules(file, load_sources(file.sources, read), job, report);
}

LoadedRules bind_rules(const RulesFile& file, std::vector<LoadedSource> sources, const Job& job, Report& report,
                       const GraphViewMaker& make_graph_view) {
  LoadedRules loaded{.sources = std::move(sources)};
  SourceSchemas schemas;
  for (const SourceNeed& need : file.sources) {
    if (need.broken) schemas[need.spec.name] = std::nullopt;
  }
  for (const LoadedSource& source : loaded.sources) {
    schemas[source.name] = source.error ? std::nullopt : std::optional(source.source.table->schema);
    if (source.error) report.add_error(*source.error);
  }

  GraphViews graph_views(loaded, job);
  loaded.bound =
      limno::bind(file.syntax, schemas, job.now, job.context,
                  make_graph_view ? make_graph_view : GraphViewMaker(std::bind_front(&GraphViews::add, &graph_views)));
  graph_views.list_tables(loaded.bound.program);
  loaded.prefixes = prefixes_of(file.syntax);
  for (const Diagnostic& mistake : loaded.bound.mistakes) {
    if (!repeats_missing_source(mistake, report)) report.add_error(mistake);
  }
  for (const BoundRule& rule : loaded.bound.rules) {
    for (const Diagnostic& mistake : rule.mistakes) {
      if (repeats_missing_source(mistake, report)) continue;
      // A source, model or view that failed is told of once, not again by each rule that reads it.
      if (report.errors.empty() || !mistake.code.ends_with("-failed")) report.add_error(mistake);
    }
  }
  for (const LoadedSource& source : loaded.sources) suggest_column_list(source.name, report.errors);
  const bool is_empty = loaded.bound.rules.empty() && loaded.sources.empty();
  if (is_empty && !file.may_be_empty && file.syntax.checks_maps && report.errors.empty()) {
    throw Error({.code = "no-rules",
                 .message = "the rules file has no rule",
                 .hint = "add one, such as `rule has_id: required orders(id)`"});
  }
  return loaded;
}

}  // namespace limno
