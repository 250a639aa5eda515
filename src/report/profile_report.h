#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "report/check_report.h"
#include "report/graph_profile.h"

namespace limno {

struct SourceProfile {
  SourceReport source;
  std::string location;
  std::vector<ColumnProfile> columns;
  std::optional<GraphProfile> graph;  // in place of the columns
};

struct ProfileReport final : Report {
  std::vector<SourceProfile> sources;
  std::string time;
  double seconds = 0;

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

// The fields "columns" and, for a graph, "graph".
void write_figures(JsonWriter& out, const SourceProfile& profile);

std::string to_html(const ProfileReport& report);

// The words that the text and the page share.

// The source's name, or its location where another has the same name.
const std::string& label_of(const ProfileReport& report, const SourceProfile& profile);
// "1,000 rows · 11 columns · 3 files"
std::string size_text(const SourceProfile& profile);
// Text in quotes, and cut short if it is long.
std::string shown_value(Kind kind, std::string_view text);
// "n/a" 3 times, first at tax.csv:89
std::string misfit_text(const CommonMisfit& misfit);

}  // namespace limno
