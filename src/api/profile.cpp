#include "limno/profile.h"

#include "api/data_names.h"
#include "api/file_guard.h"
#include "api/report_file.h"
#include "api/run_job.h"
#include "base/text.h"
#include "io/location.h"
#include "io/output_file.h"
#include "report/profile_report.h"
#include "rules/with_flags.h"

namespace limno {
namespace {

std::vector<SourceSpec> vetted_sources(const ProfileOptions& options) {
  if (options.data.empty()) {
    throw Error(
        {.code = "no-path", .message = "there is no data to profile", .hint = "name a file, folder, glob or URL"});
  }
  const ReadOptions read = parse_with_flags(options.with);
  FileGuard guard;
  std::vector<SourceSpec> specs;
  for (const Data& data : options.data) {
    specs.push_back(spec_of(data));
    specs.back().options = read;
    guard.protect(specs.back());
  }
  for (const std::filesystem::path& path : options.reports) {
    const std::string extension = ascii_lower(path.extension().string());
    if (extension != ".json" && extension != ".html" && extension != ".htm") {
      throw Error({.code = "unknown-format",
                   .message = "cannot tell what kind of profile " + path.string() + " should be",
                   .hint = "end its name with .json or .html"});
    }
    guard.claim(path);
  }
  return specs;
}

// One table is in memory at a time.
void add_source(const SourceSpec& spec, const Context& context, ProfileReport& report) {
  SourceProfile profile{.location = without_secrets(spec.location)};
  const auto error = attempt([&] {
    const Source source = read_source(spec, {.all = true}, context);
    const Table& table = *source.table;
    if (table.graph) {
      profile.graph = {summarise_graph(table, context), table.graph->prefixes};
    } else {
      profile.columns = profile_columns(table, context);
    }
    profile.source = describe_source(spec.name, source);
  });
  if (error) {
    profile.source = {spec.name, Status::error, error};
    report.add_error(*error);
  }
  report.sources.push_back(std::move(profile));
}

void run_profile(const ProfileOptions& options, const Job& job, ProfileReport& report) {
  const Stopwatch watch;
  report.time = to_text(job.now);
  for (const SourceSpec& spec : vetted_sources(options)) add_source(spec, job.context, report);
  report.seconds = watch.seconds();
  for (const std::filesystem::path& path : options.reports) {
    job.context.check_cancelled();
    const auto error = attempt(
        [&] { write_file(path, report_format(path) == ReportFormat::json ? to_json(report) : to_html(report)); });
    if (error) report.add_error(*error);
  }
}

}  // namespace

Result profile(const ProfileOptions& options) {
  const auto report = std::make_shared<ProfileReport>();
  return run_job(options.job, report, [&](const Job& job) { run_profile(options, job, *report); });
}

}  // namespace limno
