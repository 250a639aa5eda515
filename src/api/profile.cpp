#include "limno/profile.h"

#include <algorithm>
#include <set>

#include "api/data_names.h"
#include "api/file_guard.h"
#include "api/given_data.h"
#include "api/lake_sources.h"
#include "api/report_file.h"
#include "api/run_job.h"
#include "base/confinement.h"
#include "io/loans.h"
#include "io/location.h"
#include "report/profile_report.h"
#include "rules/with_flags.h"

namespace limno {
namespace {

// A folder is taken apart as `discover` does it, unless it has a name of its own.
std::vector<SourceSpec> tables_in(const Data& data, const ReadOptions& read, const Context& context) {
  SourceSpec spec = spec_of(data);
  spec.options = read;
  require_data(spec);
  std::error_code ignored;
  if (!data.name.empty() || is_lent(spec.location) || !is_allowed(spec.location) ||
      !std::filesystem::is_directory(spec.location, ignored)) {
    return {spec};
  }
  std::vector<SourceSpec> tables = sources_in_folder(spec, context);
  std::set<std::string> taken;
  for (SourceSpec& table : tables) {
    if (!taken.insert(table.name).second) table.name = name_with_folder(table);
  }
  return tables.empty() ? std::vector{spec} : tables;
}

std::vector<SourceSpec> vetted_sources(const ProfileOptions& options, const Context& context) {
  if (options.data.empty()) {
    throw Error(
        {.code = "no-path", .message = "there is no data to profile", .hint = "name a file, folder, glob or URL"});
  }
  require_json_or_html(options.reports);
  const ReadOptions read = parse_with_flags(options.with);
  FileGuard guard;
  std::vector<SourceSpec> specs;
  for (const Data& data : options.data) {
    guard.protect(spec_of(data));
    std::ranges::move(tables_in(data, read, context), std::back_inserter(specs));
  }
  claim_reports(options.reports, guard);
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
  for (const SourceSpec& spec : vetted_sources(options, job.context)) add_source(spec, job.context, report);
  report.seconds = watch.seconds();
  write_reports(options.reports, job.context, report);
}

}  // namespace

Result profile(const ProfileOptions& options) {
  const auto report = std::make_shared<ProfileReport>();
  return run_job(options.job, report, [&](const Job& job) { run_profile(options, job, *report); });
}

}  // namespace limno
