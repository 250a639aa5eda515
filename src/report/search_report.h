#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lake/suggest_keys.h"
#include "report/report.h"

namespace limno {

struct SearchReport final : Report {
  bool searched = false;  // only then is the rest known
  std::string table;      // the base table's name
  std::uint64_t lake_tables = 0;
  lake::Retrieval retrieval;  // it has no names when keys are suggested
  std::vector<lake::Candidate> candidates;
  bool more = false;  // `top` has cut the candidates short
  std::vector<lake::SuggestedKey> suggestions;
  std::string hint;  // when a key finds nothing
  double seconds = 0;

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

// "country,year", without the parts that the table lacks.
std::string joined_columns(const std::vector<std::string>& columns);

}  // namespace limno
