#include "cluster/views/trace_sources.h"

#include <algorithm>
#include <map>

namespace limno::cluster {
namespace {

Piece as_source_rows(const Piece& piece, const Shape& shape) {
  std::vector<ColumnPtr> columns(piece.table->columns.size());
  if (shape.graph) std::copy_n(piece.table->columns.begin(), graph_column + 1, columns.begin());
  return with_columns(piece, std::move(columns), shape.schema);
}

class SourceTracer {
 public:
  SourceTracer(const ir::Select& select, const Received& received, std::vector<Piece>& behind, const Context& context)
      : received_(received), is_join_(select.from.atoms.size() > 1), places_(received.shapes().size()) {
    const Shapes shapes = received.shapes();
    std::map<ir::RelationId, std::vector<Piece>> own;
    for (const ir::Atom& atom : select.from.atoms) {
      const Piece& piece = received.piece(atom.relation);
      const Shape& shape = shapes[atom.relation];
      if (own.contains(atom.relation)) continue;
      std::vector<Piece>& sources = own[atom.relation] = piece.behind;
      if (shape.is_view) continue;
      sources.resize(atom.relation + 1);
      sources.back() = as_source_rows(piece, shape);
    }

    behind.assign(shapes.size(), {});
    for (ir::RelationId source = 0; source < shapes.size(); ++source) {
      const auto has_it = [source](const auto& entry) { return source < entry.size() && entry[source].table; };
      std::vector<Piece> parts;
      for (const auto& [relation, sources] : own) {
        if (has_it(sources)) parts.push_back(sources[source]);
      }
      if (!parts.empty()) behind[source] = stack(parts, context);
      last_user_.push_back(Buffer<RowId>::filled(parts.empty() ? 0 : behind[source].rows(), no_row));
      for (const auto& [relation, sources] : own) {
        places_[relation].push_back(has_it(sources) ? places_among(*sources[source].ids, *behind[source].ids)
                                                    : Buffer<RowId>());
      }
    }
    while (!behind.empty() && !behind.back().table) behind.pop_back();
  }

  Lineage trace(const Lineage& made) && {
    traced_.offsets.push_back(0);
    for (row_ = 0; row_ + std::size_t{1} < made.offsets.size(); ++row_) {
      for (const RowRef from : made.of(row_)) follow(from);
      traced_.offsets.push_back(traced_.rows.size());
    }
    return std::move(traced_);
  }

 private:
  void follow(RowRef from) {
    const Shapes shapes = received_.shapes();
    if (!shapes[from.relation].is_view) return add(from.relation, from);
    std::size_t triples = 0;
    std::size_t table_rows = 0;
    for (const RowRef source : received_.piece(from.relation).table->lineage->of(from.row)) {
      const bool is_past_limit =
          shapes[source.relation].graph ? ++triples > most_joined_triples : ++table_rows > most_joined_table_rows;
      if (is_join_ && is_past_limit) return;
      add(from.relation, source);
    }
  }

  void add(ir::RelationId relation, RowRef source) {
    if (traced_.rows.size() - traced_.offsets.back() == most_source_rows) return;
    const RowId place = places_[relation][source.relation][source.row];
    const bool is_new = std::exchange(last_user_[source.relation][place], row_) != row_;
    // The rows of a select's own atoms are known by their places in the list, so none is left out.
    if (is_new || relation == source.relation) traced_.rows.push_back({source.relation, place});
  }

  const Received& received_;
  bool is_join_;
  std::vector<std::vector<Buffer<RowId>>> places_;  // in `behind`, by an atom's relation and then by source
  std::vector<Buffer<RowId>> last_user_;            // of each row in `behind`
  RowId row_ = 0;
  Lineage traced_;
};

}  // namespace

Lineage trace_sources(const Lineage& made, const ir::Select& select, const Received& received,
                      std::vector<Piece>& behind, const Context& context) {
  return SourceTracer(select, received, behind, context).trace(made);
}

}  // namespace limno::cluster
