#pragma once

#include <filesystem>
#include <span>

#include "api/review_step.h"

// The steps of a review, for people and programs.
namespace limno::review {

struct StepReport final : Report {
  std::optional<Step> step;  // none if it was refused
  std::uint64_t commit = 0;
  std::vector<StepEffect::RuleTally> rules;

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

struct HistoryReport final : Report {
  std::vector<Step> steps;  // some, newest first
  std::uint64_t total = 0, offset = 0;

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

// As `limno decide DIR history --format json` gives them, or as a table with a row for each decision.
void write_history_file(const std::filesystem::path& file, std::vector<Step> steps, const Context& context);

}  // namespace limno::review
