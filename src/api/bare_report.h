#pragma once

#include "report/report.h"

namespace limno {

// Of work that has only its errors to tell.
struct BareReport final : Report {
  void write_text(TextWriter& /*out*/) const override {}
  void write_fields(JsonWriter& /*out*/) const override {}
};

}  // namespace limno
