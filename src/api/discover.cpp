#include "limno/discover.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/discover_sources.h"
#include "api/graph_views.h"
#include "api/keep_edits.h"
#include "api/run_job.h"
#include "base/text.h"
#include "discover/families.h"
#include "discover/rules_file.h"
#include "discover/statements.h"
#include "io/location.h"
#include "io/output_file.h"
#include "repair/suspects.h"
#include "report/discover_report.h"
#include "rules/parse.h"
#include "rules/vocabulary.h"

namespace limno {
namespace {

using namespace discovery;

constexpr double longest_time = 7 * 24 * 3600;

[[noreturn]] void refuse_option(std::string message, std::string hint) {
  throw Error({.code = "bad-option", .message = std::move(message), .hint = std::move(hint)});
}

Settings settings_of(const DiscoverOptions& options) {
  Settings settings{.seed = options.seed.value_or(0), .min_confidence = options.min_confidence};
  settings.max_rules = options.top.value_or(settings.max_rules);
  settings.seconds = std::min(options.seconds.value_or(settings.seconds), longest_time);
  if (options.output.empty()) refuse_option("there is no file to write the rules to", "name one, as in -o rules.limno");
  if (settings.max_rules == 0) refuse_option("a file of no rules was asked for", "give --top a number from 1 up");
  if (std::isnan(settings.seconds) || settings.seconds <= 0) {
    refuse_option("the time limit must be more than 0 seconds", "write it as in --time 30");
  }
  const double confidence = options.min_confidence.value_or(1);
  if (std::isnan(confidence) || confidence <= 0 || confidence > 1) {
    refuse_option(fmt::format("a confidence is above 0 and at most 1, not {}", confidence), "write 0.95 for 95%");
  }
  for (const std::string& list : options.kinds) {
    for (std::size_t at = 0, end = 0; at <= list.size(); at = end + 1) {
      end = std::min(list.find(',', at), list.size());
      settings.kinds.push_back(family_named(trimmed(std::string_view(list).substr(at, end - at))));
    }
  }
  return settings;
}

// The file that is written includes the known rules, and would not run with a mistake in them.
syntax::File read_known_rules(const std::filesystem::path& path, Report& report) {
  if (path.empty()) return {};
  syntax::File known = parse_rules_file(path);
  const auto add_mistakes = [&](const auto& holder) {
    for (const Diagnostic& mistake : holder.mistakes) report.add_error(mistake);
  };
  add_mistakes(known);
  std::ranges::for_each(known.sources, add_mistakes);
  std::ranges::for_each(known.models, add_mistakes);
  std::ranges::for_each(known.views, add_mistakes);
  std::ranges::for_each(known.rules, add_mistakes);
  return known;
}

std::string include_statement(const std::string& path) {
  return path.empty() ? "" : "include " + quote_text(path) + '\n';
}

BoundText bind_text(const std::string& text, std::span<const NamedTable> sources, const Job& job) {
  LoadedRules loaded;
  SourceSchemas schemas;
  for (const auto& [name, table] : sources) {
    loaded.sources.push_back({.name = name, .source = {.table = table}});
    schemas[name] = table->schema;
  }
  GraphViews views(loaded, job);
  BoundProgram bound = limno::bind(parse_rules({"the discovered rules", text}), schemas, job.now, job.context,
                                   std::bind_front(&GraphViews::add, &views));
  views.list_tables(bound.program);
  return {std::move(bound), std::move(loaded.tables)};
}

std::vector<SuspectCell> likely_suspects(const ir::Program& program, Engine& engine,
                                         std::span<const Detection* const> detections, const Context& context) {
  std::vector<SuspectCell> cells;
  for (const blame::Suspect& suspect :
       blame::find_suspects(program, engine, detections, {.only_likely = true, .reasons = false}, context).ranked) {
    cells.push_back({suspect.cell.relation, suspect.cell.row, suspect.cell.column});
  }
  return cells;
}

class Discoverer {
 public:
  Discoverer(const DiscoverOptions& options, const Job& job, DiscoverReport& report)
      : options_(options), job_(job), report_(report) {}

  void run() {
    const Stopwatch watch;
    const Settings settings = settings_of(options_);
    subject_.known = read_known_rules(options_.rules, report_);
    if (!report_.errors.empty()) return;
    read_sources();
    if (subject_.sources.empty()) return;
    if (!prepare_subject()) return;

    Findings findings = discover_rules(subject_, settings, job_.context);
    const std::string known = options_.rules.empty() ? "" : path_from(options_.output, options_.rules);
    job_.context.check_cancelled();
    if (const auto kept = keep_edits(options_.output)) {
      findings.notes.push_back(
          fmt::format("{} was not as `discover` wrote it, so it was saved as {}; --rules builds on such a file",
                      options_.output.string(), kept->string()));
    }
    write_file(options_.output, rules_file_text(include_statement(known), sections_, findings.rules));
    describe(findings);
    report_.seconds = watch.seconds();
  }

 private:
  void read_sources() {
    std::vector<SourceToSearch> sources = sources_to_search(options_, subject_.known, job_.context);
    const auto snapshots = new_database_snapshots();
    for (SourceToSearch& one : sources) {
      one.spec.snapshots = snapshots;
      Source source;
      if (!one.error) one.error = attempt([&] { source = read_source(one.spec, {.all = true}, job_.context); });
      if (one.error) {
        report_.skipped.push_back({without_secrets(one.spec.location), one.error->message});
        if (!one.from_folder) report_.add_error(*one.error);
        continue;
      }
      subject_.sources.push_back({one.spec.name, source.table});
      sections_.push_back({one.spec.name, one.statement});
      report_.sources.push_back(describe_source(one.spec.name, source));
      if (!one.argument.empty()) report_.arguments.push_back(one.argument);
    }
    if (!subject_.sources.empty() || !report_.errors.empty()) return;
    for (const SourceToSearch& one : sources) report_.add_error(*one.error);
    if (!sources.empty()) return;
    throw Error(
        {.code = "no-path", .message = "there is no data to search", .hint = "name a file, folder, glob or URL"});
  }

  // Gives false if the known rules do not fit the data.
  bool prepare_subject() {
    std::string opening = include_statement(options_.rules.string());
    for (const FileSection& section : sections_) opening += section.statement + '\n';
    subject_.known = parse_rules({"the discovered rules", opening});
    subject_.bind = [opening, now = job_.now](const std::string& text, std::span<const NamedTable> sources,
                                              const Context& context) {
      return bind_text(opening + text, sources, {context, now});
    };
    subject_.suspects = likely_suspects;

    const BoundProgram known = subject_.bind("", subject_.sources, job_.context).bound;
    std::vector<Diagnostic> mistakes = known.mistakes;
    for (const BoundRule& rule : known.rules)
      mistakes.insert(mistakes.end(), rule.mistakes.begin(), rule.mistakes.end());
    for (const Diagnostic& mistake : mistakes) report_.add_error(mistake);
    if (!mistakes.empty()) return false;

    for (const syntax::Model& model : subject_.known.models) {
      subject_.models.push_back({model.name.text, open_model(model.spec, job_.context), model.spec.threshold});
    }
    if (!options_.rules.empty()) subject_.prefixes = inclusion_of(options_.rules).prefixes;
    return true;
  }

  void describe(const Findings& findings) {
    for (const auto& [candidate, measures] : findings.rules) {
      report_.rules.push_back({.name = candidate.name,
                               .kind = std::string(family_name(candidate.kind)),
                               .source = candidate.table,
                               .text = rule_statement(candidate),
                               .english = candidate.english,
                               .support = measures.support,
                               .exceptions = measures.exceptions,
                               .violations = measures.violations,
                               .confidence = measures.confidence});
    }
    report_.unreliable = findings.unreliable;
    report_.implied = findings.implied;
    report_.known = findings.known;
    report_.cut = findings.cut;
    report_.notes = findings.notes;
    report_.timed_out = findings.timed_out;
    report_.has_known_rules = !subject_.known.rules.empty();
    report_.output = options_.output.string();
  }

  const DiscoverOptions& options_;
  const Job& job_;
  DiscoverReport& report_;
  Subject subject_;
  std::vector<FileSection> sections_;
};

}  // namespace

Result discover(const DiscoverOptions& options) {
  const auto report = std::make_shared<DiscoverReport>();
  return run_job(options.job, report, [&](const Job& job) { Discoverer(options, job, *report).run(); });
}

}  // namespace limno
