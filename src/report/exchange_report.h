#pragma once

#include <string>
#include <vector>

#include "report/derivations.h"

namespace limno {

struct ExchangeReport final : Report {
  struct Target {
    std::string name, path;
    std::uint64_t rows = 0;
  };

  std::vector<SourceReport> sources;
  std::vector<Target> targets;  // empty unless the job was done
  std::uint64_t unknowns = 0;
  bool unknowns_replaced = false;
  bool minimal = false;
  std::uint64_t conflict_count = 0;
  std::vector<ShownConflict> conflicts;  // the first few
  double seconds = 0;

  bool failed() const override { return conflict_count > 0; }
  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

}  // namespace limno
