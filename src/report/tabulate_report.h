#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lake/tabulate/tabulation.h"
#include "report/check_report.h"

namespace limno {

struct TabulateReport final : Report {
  std::vector<SourceReport> sources;
  lake::Tabulation lake;
  std::optional<std::string> output;  // once it is written
  double seconds = 0;

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

}  // namespace limno
