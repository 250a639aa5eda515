#pragma once

#include <vector>

#include "report/check_report.h"
#include "workspace/decisions.h"

namespace limno {

void write_step_text(TextWriter& out, const review::Step& step);
// With the first `most` of its decisions.
void write_step(JsonWriter& out, const review::Step& step, std::size_t most = SIZE_MAX);

struct DecideReport final : Report {
  std::vector<review::Step> steps;  // the one that was taken, or the history
  bool is_history = false;
  CheckReport check;  // of the workspace after the step

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

}  // namespace limno
