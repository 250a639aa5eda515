#pragma once

#include <string>
#include <vector>

#include "report/check_report.h"

namespace limno {

struct RepairReport final : Report {
  struct Rule {
    std::string name;
    Count before = 0, after = 0;
  };
  struct Copy {
    std::string source, path;
    std::uint64_t changes = 0;
    std::string conversion;  // why it is in another format than its source, if it is
  };
  // A change that its file could not take.
  struct Skipped {
    RowPlace place;
    std::string column, cause;
  };

  std::vector<SourceReport> sources;
  std::vector<Rule> rules;
  std::vector<Copy> copies;
  std::vector<Skipped> skipped;
  std::uint64_t changes = 0;
  std::uint64_t unsuggested = 0;  // likely suspects with no suggestion
  std::string changes_file;       // empty unless the job was done
  double seconds = 0;

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

}  // namespace limno
