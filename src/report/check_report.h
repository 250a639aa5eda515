#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/integers.h"
#include "io/source.h"
#include "report/report.h"
#include "rules/program.h"

namespace limno {

struct ShownCell {
  std::string column;
  std::string spelling;
  Kind kind = Kind::text;
  State state = State::value;
  bool is_name = false;  // a prefixed name or a whole term, which takes no quotes
};
using ShownCells = std::vector<ShownCell>;

struct RowPlace {
  std::string source;  // or view
  std::string file;    // as short as tells it from the source's other files; empty where there is none
  bool only_file = false;
  std::uint64_t row = 0;  // from 1
  std::optional<std::uint64_t> line;
};

// The first few of some rows.
struct RowPlaces {
  std::uint64_t count = 0;
  std::vector<RowPlace> first;
};

struct ShownTriple {
  RowPlace place;
  std::string text;  // ex:paris geo:lat 48.85
};

struct ShownRow {
  std::string variable;
  RowPlace place;
  ShownCells cells;
  std::optional<RowPlaces> made_from;  // the rows of tables behind a row of a view
  std::vector<ShownTriple> triples;    // the first few of the triples behind it
  std::uint64_t triple_count = 0;
};

struct ShownExample {
  std::vector<ShownRow> rows;  // the one that is most likely at fault comes first
  Count lead_violations = 1;   // of that row
  std::string problem;         // which way the rule is broken, where there are several
  ShownCells computed;         // the aggregates that the rule compares
};

// Rows that share a key, and should not or should agree.
struct ShownGroup {
  struct Variant {
    ShownCells cells;  // none under `unique`
    RowPlaces rows;
    std::vector<ShownRow> solutions;  // the first few, where the rows are those of a SPARQL view and have no places
  };
  ShownCells key;
  std::uint64_t variant_count = 0;
  std::vector<Variant> variants;  // the commonest few
};

// Where a rule's violations lie in one table: the rows in any, for equal slices of the table.
struct RowSpread {
  std::string source;
  std::uint64_t table_rows = 0;
  std::vector<std::uint64_t> slices;
};

struct BaselineCounts {
  Count fresh = 0, known = 0;
  Count fixed = 0;  // in the baseline, and no longer found
};

// The violations that an update brought and took away.
struct ViolationChange {
  Count added = 0, removed = 0;
  bool mirrored = false;  // these and the remaining ones are pairs that are counted both ways round
};

// What an update did to a workspace.
struct UpdateSummary {
  bool committed = false;                                // all of it
  std::uint64_t commit = 0;                              // the workspace's latest, counted from 1
  std::uint64_t inserted = 0, updated = 0, deleted = 0;  // rows of sources
  bool new_rules = false;
  bool is_batch = false;  // of a stream, and so told in one line
};

// The rules' violations at an earlier commit of a workspace.
struct PastResult {
  std::uint64_t commit = 0;
  std::string time;
  std::vector<std::pair<std::string, Count>> violations;
};

// What a `sync` would take in.
struct PendingWork {
  struct Item {
    std::string name;
    std::string_view change;  // "new", "edited", "removed" or, of a source, "data"
  };
  std::vector<Item> rules, sources;
  std::string_view rules_file = "same";  // or "edited" or "broken"
};

struct RuleReport {
  std::string name, description;
  std::string phrase, sentence;
  ir::RuleKind kind = ir::RuleKind::conflict;
  Status status = Status::not_run;
  std::vector<Diagnostic> errors;

  Count violations = 0;
  std::uint64_t rows = 0, excess = 0, skipped = 0;
  std::uint64_t table_rows = 0;  // of all the tables that its variables range over; 0 if it forbids any row
  std::uint64_t misfit_rows = 0;
  bool compares_misfits = false;  // else all the skipped rows have a null
  double seconds = 0;
  std::optional<BaselineCounts> baseline;
  std::optional<ViolationChange> change;

  std::string tally;                  // such as "1 row against 31"
  std::vector<std::string> findings;  // violations that involve no row, such as a missing column
  std::vector<ShownGroup> groups;     // for people; if there are any, they stand in for the examples
  std::uint64_t group_count = 0;
  std::vector<ShownExample> examples;  // for people, so with no mirror images
  std::vector<std::string> example_json;
  std::vector<std::string> notes;
  bool notes_only_absences = false;  // its notes tell of nothing but names that a graph may rightly lack
  std::vector<RowSpread> spreads;    // only when a page is to be drawn

  bool evaluated() const { return status != Status::error && status != Status::not_run; }
  const std::string& title() const { return description.empty() ? phrase : description; }
};

struct SourceReport {
  std::string name;
  Status status = Status::pass;
  std::optional<Diagnostic> error;
  std::uint64_t rows = 0, bad_rows = 0, misfits = 0;
  std::size_t files = 0, columns = 0;
  bool is_graph = false;  // its rows are triples
  std::string folder;     // as unshown_folder gives it
  std::vector<SourceNote> notes;
};

struct CheckReport final : Report {
  std::string rules_file;
  std::string time;  // what now() gave
  std::vector<SourceReport> sources;
  std::vector<RuleReport> rules;
  bool fit_screen = true;  // else the text shows every example
  double seconds = 0;
  bool of_workspace = false, on_cluster = false;
  std::optional<UpdateSummary> update;
  std::vector<PastResult> history;  // oldest first
  std::optional<PendingWork> pending;

  bool failed() const override;
  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;

  // Whether any rule finds duplicates or mismatches. Then each rule says which kind it is.
  bool mixes_kinds() const;
  std::size_t count_rules(Status status) const;
  // Of the sources that are graphs, or of the others.
  std::uint64_t total_rows(bool of_graphs) const;
  // Gravest first, and otherwise as in the file.
  std::vector<const RuleReport*> rules_by_status() const;
};

std::string_view rule_kind_name(ir::RuleKind kind);

// The folder that all the files are in, with its slash, if it is so long that it would crowd every line.
std::string_view unshown_folder(const Origins& origins);

RowPlace row_place(const Table& table, RowId row);

SourceReport describe_source(std::string name, const Source& source);
// Puts the gravest note first, and gives the source its status.
void rank_notes(SourceReport& source);
void write_source(JsonWriter& out, const SourceReport& source);

std::string to_junit(const CheckReport& report);
std::string to_html(const CheckReport& report);

}  // namespace limno
