#include "api/describe_sources.h"

namespace limno {

std::vector<SourceReport> describe_sources(const LoadedRules& loaded, Report& report) {
  std::vector<SourceReport> sources;
  for (const LoadedSource& source : loaded.sources) {
    const SourceReport& read =
        sources.emplace_back(source.error ? SourceReport{source.name, Status::error, source.error}
                                          : describe_source(source.name, source.source));
    for (const SourceNote& note : read.notes) {
      if (note.severity != Severity::note) report.remarks.push_back(note.text);
    }
  }
  for (const auto& [id, view] : loaded.graph_views) {
    report.remarks.insert(report.remarks.end(), view.doubts.begin(), view.doubts.end());
  }
  return sources;
}

}  // namespace limno
