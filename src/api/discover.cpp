#include "limno/discover.h"

#include <fmt/format.h>

#include "api/discover_sources.h"
#include "api/discover_subject.h"
#include "api/given_data.h"
#include "api/keep_edits.h"
#include "api/remote_data.h"
#include "api/rules_text.h"
#include "api/run_job.h"
#include "discover/families.h"
#include "discover/rules_file.h"
#include "discover/statements.h"
#include "io/loans.h"
#include "io/location.h"
#include "report/discover_report.h"
#include "rules/lent_models.h"
#include "rules/parse.h"
#include "rules/vocabulary.h"

namespace limno {
namespace {

using namespace discovery;

// The file that is written includes the known rules, and would not run with a mistake in them.
syntax::File read_known_rules(const std::filesystem::path& path, const Context& context, Report& report) {
  if (path.empty()) return {};
  require_rules_file(path, {});
  syntax::File known = parse_rules_file(path, nullptr, context.loans);
  for (const Diagnostic& mistake : all_mistakes(known)) report.add_error(mistake);
  return known;
}

std::string include_statement(const std::string& path) {
  return path.empty() ? "" : "include " + quote_text(path) + '\n';
}

class Discoverer {
 public:
  Discoverer(const DiscoverOptions& options, RemoteData* remote, const Job& job, DiscoverReport& report)
      : options_(options),
        remote_(remote),
        job_(job),
        report_(report),
        // A cluster's rules in memory are bound for some other place.
        seen_from_(remote != nullptr && is_lent(options.output) ? "" : options.output) {}

  void run() {
    const Stopwatch watch;
    if (options_.output.empty()) {
      throw Error({.code = "bad-option",
                   .message = "there is no file to write the rules to",
                   .hint = "name one, as in -o rules.limno"});
    }
    const Settings settings = discovery_settings(options_);
    subject_.known = read_known_rules(options_.rules, job_.context, report_);
    if (!report_.errors.empty()) return;
    read_sources(settings.seed);
    // Rules for a part of what was named would replace those for all of it.
    if (subject_.sources.empty() || !report_.errors.empty()) return;
    if (!prepare_subject()) return;

    Findings findings = discover_rules(subject_, settings, job_.context);
    const std::string known = options_.rules.empty() ? "" : path_from(seen_from_, options_.rules);
    job_.context.check_cancelled();
    if (const auto kept = keep_edits(options_.output)) {
      findings.notes.push_back(
          fmt::format("{} was not as `discover` wrote it, so it was saved as {}; --rules builds on such a file",
                      options_.output.string(), kept->string()));
    }
    const std::string remark = findings.sampling.empty() ? "" : "These were " + findings.sampling + ".";
    write_rules_text(options_.output, rules_file_text(include_statement(known), sections_, findings.rules, remark),
                     job_.context);
    describe(findings);
    report_.seconds = watch.seconds();
  }

 private:
  std::vector<ExcerptedSource> read_whole(std::span<const SourceSpec> specs) const {
    std::vector<ExcerptedSource> read;
    const auto snapshots = new_database_snapshots();
    for (SourceSpec spec : specs) {
      spec.snapshots = snapshots;
      ExcerptedSource& one = read.emplace_back();
      one.report.error = attempt([&] {
        const Source source = read_source(spec, {.all = true}, job_.context);
        one.report = describe_source(spec.name, source);
        one.source.name = spec.name;
        one.source.table = source.table;
      });
    }
    return read;
  }

  void read_sources(std::uint64_t seed) {
    std::vector<SourceToSearch> sources = sources_to_search(options_, seen_from_, subject_.known, job_.context);
    refuse_rules_named_as_data(options_.output);
    std::vector<SourceSpec> specs;
    for (const SourceToSearch& one : sources) {
      if (!one.error) specs.push_back(one.spec);
    }
    const std::vector<ExcerptedSource> all =
        remote_ != nullptr ? remote_->excerpts(specs, seed, job_) : read_whole(specs);
    std::size_t next = 0;
    for (SourceToSearch& one : sources) {
      const ExcerptedSource* const read = one.error ? nullptr : &all[next++];
      if (read != nullptr) one.error = read->report.error;
      if (one.error) {
        report_.skipped.push_back({without_secrets(one.spec.location), one.error->message});
        if (!one.from_folder) report_.add_error(*one.error);
        continue;
      }
      subject_.sources.push_back(read->source);
      sections_.push_back({one.spec.name, one.statement});
      report_.sources.push_back(read->report);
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
    const SourceText text{"the discovered rules", opening};
    stand_beside(text, {}, job_, subject_);
    if (remote_ != nullptr) remote_->measure_for(subject_, text, job_);

    const BoundProgram known = subject_.bind("", subject_.sources, job_.context).bound;
    std::vector<Diagnostic> mistakes = known.mistakes;
    for (const BoundRule& rule : known.rules)
      mistakes.insert(mistakes.end(), rule.mistakes.begin(), rule.mistakes.end());
    for (const Diagnostic& mistake : mistakes) report_.add_error(mistake);
    if (!mistakes.empty()) return false;

    for (const syntax::Model& model : models_in_force(subject_.known, job_.context.loans)) {
      subject_.models.push_back({model.name.text, open_model(model.spec, job_.context), model.spec.threshold});
    }
    if (!options_.rules.empty()) subject_.prefixes = inclusion_of(options_.rules, job_.context.loans).prefixes;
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
    report_.on_cluster = remote_ != nullptr;
    for (const NamedTable& source : subject_.sources) {
      report_.mined_rows.push_back(source.table->rows);
    }
  }

  const DiscoverOptions& options_;
  RemoteData* remote_;
  const Job& job_;
  DiscoverReport& report_;
  std::filesystem::path seen_from_;
  Subject subject_;
  std::vector<FileSection> sections_;
};

}  // namespace

Result discover_in(const DiscoverOptions& options, RemoteData* remote, const std::string& shown_output) {
  const auto report = std::make_shared<DiscoverReport>();
  return run_job(options.job, report, [&](const Job& job) {
    Discoverer(options, remote, job, *report).run();
    if (report->output && !shown_output.empty()) report->output = shown_output;
  });
}

Result discover(const DiscoverOptions& options) { return discover_in(options, nullptr, ""); }

}  // namespace limno
