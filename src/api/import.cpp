#include "limno/import.h"

#include "api/file_guard.h"
#include "api/rules_text.h"
#include "api/run_job.h"
#include "io/loans.h"
#include "report/job_reports.h"
#include "rules/import/import.h"

namespace limno {
namespace {

void refuse_to_replace(std::span<const std::filesystem::path> inputs, const std::filesystem::path& output) {
  FileGuard guard;
  for (const std::filesystem::path& file : inputs) guard.protect(file, "a file to import");
  guard.claim(output);
}

void run_import(const ImportFilesOptions& options, const Context& context, ImportReport& report) {
  refuse_to_replace(options.files, options.output);
  ImportedRules imported = import_rules(options.files,
                                        {.table = options.table.empty() ? std::nullopt : std::optional(options.table),
                                         .folder = folder_of_rules(options.output)},
                                        context);
  refuse_to_replace(imported.inputs, options.output);
  refuse_rules_named_as_data(options.output);
  write_rules_text(options.output, imported.text, context);
  report.rules = imported.rules;
  report.skipped = std::move(imported.skipped);
  report.output = options.output.string();
}

}  // namespace

Result import_files(const ImportFilesOptions& options) {
  const auto report = std::make_shared<ImportReport>();
  return run_job(options.job, report, [&](const Job& job) { run_import(options, job.context, *report); });
}

}  // namespace limno
