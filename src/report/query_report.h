#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/check_report.h"
#include "table/graph.h"

namespace limno {

struct Solutions {
  std::size_t size = 0;
  std::vector<std::string> variables;
  std::vector<Column> columns;  // of terms, as `variables`
  std::vector<Prefix> prefixes;
};

struct QueryReport final : Report {
  std::vector<SourceReport> sources;
  std::optional<Solutions> solutions;  // none after an error
  std::optional<std::string> output;   // once it is written
  double seconds = 0;

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

}  // namespace limno
