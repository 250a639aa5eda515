#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/reading.h"
#include "report/profile_report.h"

namespace limno {

struct SampleRow {
  std::optional<std::uint64_t> line;
  std::vector<std::optional<std::string>> cells;
  std::vector<ColumnId> misfits;
};

struct SampleReport final : Report {
  std::optional<SourceReport> source;  // none if it could not be read
  std::optional<FileReading> dialect;  // of its first file
  Schema schema;
  std::vector<SampleRow> rows;
  std::vector<BrokenRow> broken;  // the first few
  std::vector<Prefix> prefixes;   // those that the rows and the profile need
  std::optional<SourceProfile> profile;

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

}  // namespace limno
