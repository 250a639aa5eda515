#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "cluster/pieces/piece.h"
#include "cluster/plan/expr_wire.h"

// All that a plan asks of a row, each thing once however many queries ask it. Expressions are over variable 0.
namespace limno::cluster::planning {

using ScanId = std::uint32_t;
using FeatureId = std::uint32_t;
constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

// Some rows of a relation.
struct Scan {
  ir::RelationId relation = 0;
  ir::Exprs filter;
  GlobalId first_id = 0, end_id = 0;
};
void wire_fields(auto& wire, WireOf<Scan> auto& scan) { wire(scan.relation, scan.filter, scan.first_id, scan.end_id); }

// A number for each row that depends on its values alone, so it agrees between pieces, dictionaries and scales.
struct Feature {
  // A hash has 32 bits. The others are *ordinals* of one expression: where a value is at most another, so is its
  // ordinal. For a cell with no value, a floor is the least ordinal and a ceiling the greatest.
  enum class Kind : std::uint8_t { hash, floor, ceiling };

  ir::RelationId relation = 0;
  Kind kind = Kind::hash;
  ir::Exprs exprs;          // Op::row stands for the id
  bool descending = false;  // greater values have smaller ordinals
};
void wire_fields(auto& wire, WireOf<Feature> auto& feature) {
  wire(feature.relation, feature.kind, feature.exprs, feature.descending);
}

struct Catalogue {
  std::vector<Scan> scans;
  std::vector<Feature> features;

  ScanId add(Scan scan);
  FeatureId add(Feature feature);

  std::map<std::string, std::uint32_t> known;  // on the driver alone
};
void wire_fields(auto& wire, WireOf<Catalogue> auto& catalogue) { wire(catalogue.scans, catalogue.features); }

using Numbers = Buffer<std::uint64_t>;

// For each of these rows, or with no list for each row.
Numbers numbers_of(const Feature& feature, const Piece& piece, const RowList& rows, const Context& context);

// Reads one piece by a catalogue, and keeps as much of what it has read as is reasonable.
class PieceScanner {
 public:
  PieceScanner(const Catalogue& catalogue, Piece piece, const Context& context)
      : catalogue_(catalogue), piece_(std::move(piece)), context_(context) {}

  // Rising, and never null.
  RowList rows(ScanId scan);
  std::shared_ptr<const Numbers> numbers(FeatureId feature);

 private:
  void make_room(std::size_t bytes);

  const Catalogue& catalogue_;
  Piece piece_;
  const Context& context_;
  std::map<ScanId, RowList> rows_;
  std::map<FeatureId, std::shared_ptr<const Numbers>> numbers_;
  std::size_t bytes_ = 0;
};

// The place of the first row whose id is at least this.
RowId place_of_id(const Piece& piece, GlobalId id);

}  // namespace limno::cluster::planning
