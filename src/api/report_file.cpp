#include "api/report_file.h"

#include "base/diagnostic.h"
#include "base/text.h"

namespace limno {

ReportFormat report_format(const std::filesystem::path& path) {
  const std::string extension = ascii_lower(path.extension().string());
  if (extension == ".json") return ReportFormat::json;
  if (extension == ".xml") return ReportFormat::junit;
  if (extension == ".html" || extension == ".htm") return ReportFormat::html;
  throw Error({.code = "unknown-format",
               .message = "cannot tell what kind of report " + path.string() + " should be",
               .hint = "end its name with .json, .xml (JUnit) or .html"});
}

void require_report_formats(std::span<const std::filesystem::path> paths) {
  for (const std::filesystem::path& path : paths) report_format(path);
}

void require_json_or_html(std::span<const std::filesystem::path> paths) {
  for (const std::filesystem::path& path : paths) {
    const std::string extension = ascii_lower(path.extension().string());
    if (extension == ".json" || extension == ".html" || extension == ".htm") continue;
    throw Error({.code = "unknown-format",
                 .message = "cannot tell what kind of report " + path.string() + " should be",
                 .hint = "end its name with .json or .html"});
  }
}

void claim_reports(std::span<const std::filesystem::path> paths, FileGuard& guard) {
  for (const std::filesystem::path& path : paths) {
    report_format(path);
    guard.claim(path);
  }
}

}  // namespace limno
