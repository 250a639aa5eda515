#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/check_report.h"

namespace limno {

struct DiscoverReport final : Report {
  struct Rule {
    std::string name, kind, source, text, english;
    std::uint64_t support = 0, exceptions = 0;
    Count violations = 0;
    double confidence = 1;
  };
  struct Skipped {
    std::string file, reason;
  };

  std::vector<SourceReport> sources;
  std::vector<std::uint64_t> mined_rows;  // as `sources`
  bool on_cluster = false;
  std::vector<Skipped> skipped;
  std::vector<Rule> rules;                                      // best first
  std::size_t unreliable = 0, implied = 0, known = 0, cut = 0;  // candidates that are not among them
  std::vector<std::string> notes;
  bool timed_out = false, has_known_rules = false;
  std::optional<std::string> output;   // once it is written
  std::vector<std::string> arguments;  // the data that the next command must be given
  double seconds = 0;

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

}  // namespace limno
