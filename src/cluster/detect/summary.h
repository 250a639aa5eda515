#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cluster/detect/partition.h"
#include "cluster/detect/short_lineage.h"
#include "engine/detection.h"

// What tasks tell the driver about a rule. Its size follows the number of examples, and not the data.
namespace limno::cluster::detect {

// Those of several partitions add up.
struct Totals {
  Count violations = 0;
  std::uint64_t rows = 0, excess = 0, key_groups = 0, self_pairs = 0;

  Totals& operator+=(const Totals& more);
  Totals& operator-=(const Totals& less);
};

// Encoded pieces, each with its relation.
using ShownRows = std::vector<std::pair<ir::RelationId, std::string>>;

// The same, for the driver.
struct SampleRows {
  ShownRows pieces;
  std::vector<LineageSize> lineages;
};

// An Example, with its rows.
struct Sample {
  std::vector<GlobalId> ids;
  std::size_t breach = 0, lead = 0;
  Count lead_violations = 1;
  std::vector<Value> values;  // as Agenda::shown_values; none if they could not be worked out
  SampleRows rows;
};

// A KeyGroup, with its rows.
struct GroupSample {
  std::uint64_t size = 0, variant_count = 0;
  std::vector<std::pair<std::uint64_t, std::vector<GlobalId>>> variants;
  SampleRows rows;
};

struct Summary {
  RuleId rule = 0;
  std::optional<Diagnostic> error;
  Totals added, removed;
  std::vector<Sample> examples;
  std::vector<GroupSample> groups;
  std::vector<std::string> notes;  // of its models

  // In an update, the rising ids of the rows whose counts moved. None if there are too many to tell.
  std::optional<std::vector<GlobalId>> moved = std::vector<GlobalId>();

  // Keeps the best `examples` of both, and as many again to make up for mirror images.
  void merge(Summary other, std::size_t wanted);
};

constexpr std::size_t most_moved_rows = std::size_t{1} << 18U;

// All that one task tells.
struct Digest {
  std::optional<std::size_t> stage;  // none from a home
  PartitionName partition;
  std::uint64_t blocks = 0, rows = 0;
  std::vector<Summary> rules;
};

// The keys of the records that reach the driver. Parcels (homes.h) have higher ones.
constexpr std::int64_t digest_key = 0, survey_key = 1;

void wire_fields(auto& wire, WireOf<Totals> auto& totals) {
  wire(totals.violations, totals.rows, totals.excess, totals.key_groups, totals.self_pairs);
}
void wire_fields(auto& wire, WireOf<SampleRows> auto& rows) { wire(rows.pieces, rows.lineages); }
void wire_fields(auto& wire, WireOf<Sample> auto& sample) {
  wire(sample.ids, sample.breach, sample.lead, sample.lead_violations, sample.values, sample.rows);
}
void wire_fields(auto& wire, WireOf<GroupSample> auto& group) {
  wire(group.size, group.variant_count, group.variants, group.rows);
}
void wire_fields(auto& wire, WireOf<Summary> auto& summary) {
  wire(summary.rule, summary.error, summary.added, summary.removed, summary.examples, summary.groups, summary.notes,
       summary.moved);
}
void wire_fields(auto& wire, WireOf<Digest> auto& digest) {
  wire(digest.stage, digest.partition, digest.blocks, digest.rows, digest.rules);
}

// Runs a step of one rule, which the others can do without.
void attempt_rule(std::optional<Diagnostic>& error, const std::function<void()>& step);

// Adds the rows, excess and groups of a dependency, whose counts for the first atom are in `found`. Those are of whole
// key groups, and of places in `piece`, which is the runtime's table.
void add_key_groups(const Agenda& agenda, const Piece& piece, Detection& found, std::size_t wanted, Runtime& runtime,
                    Totals& totals, Summary& summary);

// Appends these rows of a relation, which may be in any order, with the columns that the rule shows.
void add_shown_rows(const Agenda& agenda, RuleId rule, ir::RelationId relation, const Piece& piece,
                    std::vector<RowId> rows, ShownRows& shown);
// The same with short lineages. No row may be given twice.
void add_sample_rows(const Agenda& agenda, RuleId rule, ir::RelationId relation, const Piece& piece,
                     std::vector<RowId> rows, SampleRows& sample);

// Sets the examples and key groups of `detection`, and returns the tables that they are rows of. `values` gets those of
// each example.
std::vector<TablePtr> place_samples(const Agenda& agenda, Shapes shapes, const Summary& summary, std::size_t wanted,
                                    Detection& detection, std::vector<std::vector<Value>>& values,
                                    const Context& context);

}  // namespace limno::cluster::detect
