#include "api/loaded_rules.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "api/data_folders.h"
#include "api/data_names.h"
#include "api/graph_views.h"
#include "io/loans.h"
#include "io/location.h"
#include "rules/parse.h"
#include "rules/sparql/graph_view.h"
#include "rules/with_flags.h"

namespace limno {
namespace {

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

RulesFile parse_file(const std::filesystem::path& path, std::span<const Data> data, const Loans* loans) {
  require_rules_file(path, data);
  RulesFile file;
  file.syntax = parse_rules_file(path, &file.texts, loans);
  return file;
}

void match_and_guard(std::span<const Data> data, Given given, RealTargets real, RulesFile& file, Report& report) {
  file.unusable_data = attempt([&] { file.data = match_data(data, given, file.syntax, report); });
  const std::span<const Data> inputs = file.unusable_data ? data : file.data;
  file.guard = guard_inputs(file.texts.front().name, file.syntax, inputs, find_sources(file.syntax), real);
}

// Returns whether the command line has one for it.
bool take_given_path(RulesFile& file, SourceNeed& need) {
  const auto replacement = std::ranges::find(file.data, need.spec.name, &Data::name);
  if (replacement == file.data.end()) return false;
  if (std::optional<ReadOptions> options = options_for_copy(replacement->location, need.spec)) {
    need.spec.options = *std::move(options);
    file.converted.push_back(*replacement);
  }
  need.spec.location = replacement->location;
  need.spec.base.clear();
  need.spec.where = {};
  need.unset_variable.reset();
  return true;
}

RulesFile with_sources(RulesFile file, std::span<const Data> data, Given given, std::span<const std::string> only,
                       Report& report) {
  match_and_guard(data, given, RealTargets::needed, file, report);
  if (!only.empty()) choose_rules(file.syntax, only);

  for (SourceNeed& need : find_sources(file.syntax)) {
    // Declared types are a check of their own, and so is the key of a target.
    const bool is_check = (!need.spec.options.types.empty() || need.is_target) && !need.spec.location.empty();
    const bool wanted = take_given_path(file, need) || is_check;
    if (need.used || (wanted && only.empty())) file.sources.push_back(std::move(need));
  }
  return file;
}

// Without one of the maps, its rows would seem to have no source. So they all stay, and so do the targets' keys.
void choose_beside_maps(syntax::File& file, std::span<const std::string> only) {
  for (const syntax::Map& map : file.maps) {
    if (std::ranges::count(only, map.name.text) == 0) continue;
    refuse_option(
        fmt::format("--only names the map '{}', and a warehouse is compared with all its maps", map.name.text),
        fmt::format("`limno check RULES --only {}` checks that one alone", map.name.text));
  }
  std::vector<std::string> names(only.begin(), only.end());
  for (const syntax::Map& map : file.maps) names.push_back(map.name.text);
  for (const syntax::Rule& rule : file.rules) {
    if (rule.is_target_key) names.push_back(rule.name.text);
  }
  choose_rules(file, names);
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
  RulesFile file = open_rules_for_report(path, data, only, report, loans);
  require_usable_data(file);
  return file;
}

RulesFile open_rules_for_report(const std::filesystem::path& path, std::span<const Data> data,
                                std::span<const std::string> only, Report& report, const Loans* loans) {
  return with_sources(parse_file(path, data, loans), data, Given::now, only, report);
}

void require_usable_data(const RulesFile& file) {
  if (file.unusable_data) throw Error(*file.unusable_data);
}

void attempt_with_data(const RulesFile& file, Report& report, const std::function<void()>& work) {
  const std::optional<Diagnostic> error = file.unusable_data ? file.unusable_data : attempt(work);
  if (error) report.add_error(*error);
}

RulesFile with_earlier_data(RulesFile file, std::span<const Data> data, Report& report) {
  file.sources.clear();
  file.converted.clear();
  file = with_sources(std::move(file), data, Given::earlier, {}, report);
  require_usable_data(file);
  return file;
}

RulesFile open_rule_texts(std::vector<SourceText> texts, std::span<const Data> data, Report& report) {
  return with_earlier_data({.syntax = parse_stored_rules(texts), .texts = std::move(texts)}, data, report);
}

RulesFile open_mapping(const std::filesystem::path& path, std::span<const Data> data, RealTargets real, Report& report,
                       const Loans* loans, std::span<const std::string> only) {
  RulesFile file = parse_file(path, data, loans);
  syntax::File& syntax = file.syntax;
  const auto is_target = [](const syntax::Source& source) { return source.target.has_value(); };
  if (syntax.mistakes.empty() && syntax.maps.empty() && std::ranges::none_of(syntax.sources, is_target)) {
    throw Error({.code = "no-targets",
                 .message = fmt::format("{} has no target", path.string()),
                 .hint = "declare one, as in `target fact(id, order_no)`, and fill it with a map, as in `map load: "
                         "orders(o) -> fact(f), f.order_no = o.id`"});
  }
  match_and_guard(data, Given::now, real, file, report);
  if (!only.empty()) choose_beside_maps(syntax, only);
  syntax.checks_maps = real == RealTargets::needed;
  if (!syntax.checks_maps) syntax.rules.clear();

  for (SourceNeed& need : find_sources(syntax)) {
    take_given_path(file, need);
    if (can_go_unread(need, real) || !(need.used || need.is_target)) continue;
    if (need.is_target) need.columns.all = true;
    if (need.is_target && !need.used && !need.broken && need.spec.location.empty()) {
      report.add_error(target_without_data({need.spec.name, need.spec.where}));
    }
    file.sources.push_back(std::move(need));
  }
  return file;
}

void read_data_with(std::span<const std::string> with, RulesFile& file) {
  if (with.empty() || file.unusable_data) return;
  if (file.data.empty()) {
    refuse_option(
        "--with says how to read the data of the command line, and none was given",
        R"(name the data, or put the options in the rules file, as in source t = "t.csv" with header = false)");
  }
  // A mistake in them is one even if no source is read.
  parse_with_flags(with);
  for (SourceNeed& need : file.sources) {
    if (std::ranges::count(file.data, need.spec.name, &Data::name) == 0) continue;
    need.spec.options = parse_with_flags(with, std::move(need.spec.options));
  }
}

void require_given_data(const RulesFile& file, const LoadedRules& loaded, const std::filesystem::path& output) {
  for (const LoadedSource& source : loaded.sources) {
    if (output.empty() || !source.error || std::ranges::count(file.data, source.name, &Data::name) == 0) continue;
    throw Error({.code = "not-written",
                 .message = fmt::format("{} was not written, since the data given for {} could not be read",
                                        output.string(), source.name)});
  }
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
