#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "api/file_guard.h"
#include "api/run_job.h"
#include "io/output_file.h"

// The files of `--report`.
namespace limno {

enum class ReportFormat : std::uint8_t { json, junit, html };

// By the extension, in any letter case. Throws Error for any other.
ReportFormat report_format(const std::filesystem::path& path);

// Throws Error for a path of no known format, so call it before long work.
void require_report_formats(std::span<const std::filesystem::path> paths);
// The same for a job that has no tests to put in JUnit.
void require_json_or_html(std::span<const std::filesystem::path> paths);

// Throws Error for a path of no known format, or one that must not be written.
void claim_reports(std::span<const std::filesystem::path> paths, FileGuard& guard);

template <typename JobReport>
std::string render_report(const JobReport& report, ReportFormat format) {
  if constexpr (requires { to_junit(report); }) {
    if (format == ReportFormat::junit) return to_junit(report);
  }
  return format == ReportFormat::json ? to_json(report) : to_html(report);
}

// One that cannot be written adds its error to `report`, and does not stop the others.
template <typename JobReport>
void write_reports(std::span<const std::filesystem::path> paths, const Context& context, JobReport& report) {
  for (const std::filesystem::path& path : paths) {
    context.check_cancelled();
    const auto error = attempt([&] { write_file(path, render_report(report, report_format(path))); });
    if (error) report.add_error(*error);
  }
}

}  // namespace limno
