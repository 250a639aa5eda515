#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/reading.h"
#include "table/clean_text.h"
#include "table/infer_type.h"

// What reading a source brought to light, before it is put into words. Those of several portions can be added up.
namespace limno {

struct CellPlace {
  std::uint64_t row = 0;
  std::string file;
  std::uint64_t line = 0;  // 0 for none
};

struct SeenCell {
  std::string spelling;
  CellPlace place;
};

struct OddCells {
  static constexpr std::size_t shown = 3;

  std::uint64_t misfits = 0;
  std::vector<SeenCell> first_misfits;
  std::optional<SeenCell> first_unlike_most;  // of text that is mostly of another type

  void add(const OddCells& later);
};

OddCells find_odd_cells(const Column& column, const std::function<CellPlace(RowId)>& place_of);

// How the cells of a column come by their type.
struct CellMethod {
  enum class Way : std::uint8_t {
    kept,       // as the format stores them
    canonical,  // spelt out, and read again as `kind`
    as_asked,   // read from their text, as the source's options say
  };
  Way way = Way::as_asked;
  Kind kind = Kind::text;

  bool operator==(const CellMethod&) const = default;
};

struct StoredType {
  Type type;
  std::string file;  // the first that has it
};

struct ColumnFindings {
  std::string key;  // as in BlockColumn
  ColumnReading reading;
  std::vector<std::uint32_t> files;  // those that have it, rising
  bool is_read = false;              // else nothing more is known

  bool has_stored_cells = false, has_loose_cells = false, has_stored_misfits = false;
  std::vector<StoredType> stored_types;  // of cells that are not all null, in order of first sight
  bool tells_of_widening = false;

  CellMethod method;
  Inference inference;  // unless the cells are kept
  bool expects_decimal_comma = false;
  std::uint64_t usual_markers = 0;
  CleanUps clean_ups;
  OddCells odd_cells;

  // Sets all that follows from how its cells were typed.
  void take_inference(const Inference& found);
};

struct FileFindings {
  std::string name;  // empty for a database
  std::uint64_t rows = 0;
  std::vector<SourceNote> notes;
};

struct SourceFindings {
  static constexpr std::size_t broken_shown = 5;

  std::vector<FileFindings> files;
  std::uint64_t broken = 0;
  std::vector<BrokenRow> first_broken;
  std::vector<ColumnFindings> columns;
  std::optional<CellPlace> repeated_header;
  std::uint64_t repeated_triples = 0;
  CellPlace first_repeated_triple;
};

// These append the notes on a column's guesses and odd cells; on broken rows and single files; and on all else.
void note_column(const ColumnFindings& column, std::vector<SourceNote>& notes);
void note_files(const SourceFindings& findings, const ReadOptions& options, std::vector<SourceNote>& notes);
void note_table(const SourceFindings& findings, std::vector<SourceNote>& notes);

}  // namespace limno
