#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/report.h"

namespace limno {

struct PredictReport final : Report {
  struct Join {
    std::string table;
    std::vector<std::string> columns;
    std::size_t matched = 0;
    bool changed = false;
  };
  std::string target;
  std::size_t rows = 0, matched = 0;
  std::vector<Join> joins;
  std::optional<std::string> output, features;  // once they are written

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

}  // namespace limno
