#include <fmt/format.h>

#include "api/bare_report.h"
#include "api/data_names.h"
#include "api/file_guard.h"
#include "api/run_job.h"
#include "io/location.h"
#include "limno/unstable/cluster_discover.h"
#include "rules/parse.h"
#include "rules/sources.h"

namespace limno::cluster {
namespace {

// A URL becomes a path that no file has, and that is the same whatever keys and parameters it carries.
std::string location_as_path(std::string_view location) {
  if (!is_url(location)) return std::string(location);
  const std::string_view scheme = location.substr(0, location.find("://"));
  location.remove_prefix(scheme.size() + 3);
  if (scheme == "file") return std::string(location);
  location.remove_prefix(location.rfind('@') + 1);
  // A question mark is part of a glob unless a parameter follows.
  location = location.substr(
      0, location.find('=', location.rfind('?')) == std::string::npos ? location.size() : location.rfind('?'));
  return fmt::format("/{}:/{}", scheme == "s3a" ? "s3" : scheme, location);
}

void refuse_results_within(SourceSpec source, const std::string& folder) {
  source.location = location_as_path(source.location);
  for (const char* file : {"result.json", "violations/part-00000.parquet", "suspects/part-00000.parquet"}) {
    FileGuard guard;
    guard.protect(source);
    if (!attempt([&] { guard.claim(std::filesystem::path(location_as_path(folder)) / file); })) continue;
    throw Error({.code = "output-is-input",
                 .message = fmt::format("will not write to {}: it would be read as part of the data of {}",
                                        without_secrets(folder), source.name),
                 .hint = "choose another place for the results"});
  }
}

}  // namespace

Result guard_results(const std::string& folder, const std::filesystem::path& rules, const std::vector<Data>& data,
                     const JobOptions& job) {
  return run_job(job, std::make_shared<BareReport>(), [&](const Job& /*job*/) {
    for (const Data& one : data) refuse_results_within(spec_of(one), folder);
    if (rules.empty()) return;
    for (const SourceNeed& need : find_sources(parse_rules_file(rules))) refuse_results_within(need.spec, folder);
  });
}

}  // namespace limno::cluster
