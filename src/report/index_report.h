#pragma once

#include <optional>
#include <string>

#include "lake/index/refresh.h"
#include "report/report.h"

namespace limno {

struct IndexReport final : Report {
  std::optional<std::string> output;  // once it is written; only then is the rest known
  lake::Refreshed refreshed;
  double seconds = 0;

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

}  // namespace limno
