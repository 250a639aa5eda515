#include "limno/index.h"

#include "api/run_job.h"
#include "lake/index/refresh.h"
#include "report/index_report.h"

namespace limno {

Result index(const IndexOptions& options) {
  const auto report = std::make_shared<IndexReport>();
  return run_job(options.job, report, [&](const Job& job) {
    const Stopwatch watch;
    if (options.output.empty()) {
      throw Error({.code = "bad-option", .message = "the index has no name", .hint = "give -o a folder"});
    }
    report->refreshed = lake::refresh_index(options.lake, options.output, job.context);
    report->remarks = report->refreshed.remarks;
    report->output = options.output.string();
    report->seconds = watch.seconds();
  });
}

}  // namespace limno
