#pragma once

#include <optional>
#include <vector>

#include "cluster/pieces/source_wire.h"

// What the driver learns of each portion of a source.
namespace limno::cluster {

struct ColumnSurvey {
  bool is_blank = true;  // all its cells are null, with no marker
  bool has_spellings = false;
  Int128 least = 0, most = 0;  // of stored exact numbers, if they are long
  Tally tally;                 // of cells that are not kept as stored
};

struct Survey {
  std::uint32_t portion = 0;
  std::optional<Diagnostic> error;
  bool wants_whole_file = false;  // it is a slice that could not be read alone

  std::uint64_t rows = 0, digest = 0;
  PortionFindings findings;
  std::vector<ColumnSurvey> columns;  // as those of the findings
  std::vector<SourceNote> notes;      // of a source that was read whole, whose findings are in these already
};

void wire_fields(auto& wire, WireOf<ColumnSurvey> auto& c) {
  wire(c.is_blank, c.has_spellings, c.least, c.most, c.tally);
}
void wire_fields(auto& wire, WireOf<Survey> auto& s) {
  wire(s.portion, s.error, s.wants_whole_file, s.rows, s.digest, s.findings, s.columns, s.notes);
}

Survey survey_portion(std::uint32_t portion, const Table& table, PortionFindings findings, const SourceSpec& spec,
                      const Context& context);

// What type_cells counted when it made the column with these options.
Tally tally_column(const Column& column, const TypeOptions& options);

}  // namespace limno::cluster
