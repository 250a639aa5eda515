#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/check_report.h"
#include "rules/import/import.h"

// The reports of the smaller jobs.
namespace limno {

struct ExplainReport final : Report {
  struct Rule {
    std::string name, description, english;
    std::vector<std::string> plan;  // empty when it could not be made
    std::optional<std::string> sql, maintenance;
  };
  std::vector<Rule> rules;
  bool as_script = false;  // the text is the queries, with the rest in comments

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

struct ConvertReport final : Report {
  std::optional<SourceReport> source;
  std::optional<std::string> output;  // once it is written

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

struct ImportReport final : Report {
  std::size_t rules = 0;
  std::vector<SkippedClause> skipped;
  std::optional<std::string> output;  // once it is written

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

}  // namespace limno
