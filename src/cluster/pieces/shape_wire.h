#pragma once

#include "cluster/pieces/shape.h"
#include "cluster/wire.h"

namespace limno::cluster {

void wire_fields(auto& wire, WireOf<Field> auto& field) {
  wire(field.name, field.type, field.typing, field.mostly, field.untyped, field.ambiguous_dates);
}
void wire_fields(auto& wire, WireOf<Prefix> auto& prefix) { wire(prefix.name, prefix.iri); }
void wire_fields(auto& wire, WireOf<GraphFacts> auto& facts) {
  wire(facts.prefixes, facts.has_named_graphs, facts.separate_graphs);
}
void wire_fields(auto& wire, WireOf<Shape::File> auto& file) { wire(file.first_id, file.name); }
void wire_fields(auto& wire, WireOf<Shape::Portion> auto& portion) {
  wire(portion.first_id, portion.lines_before, portion.columns, portion.digest);
}

inline void wire_fields(WireWriter& wire, const Shape& shape) {
  wire(shape.name, shape.schema, shape.columns, shape.rows, shape.files, shape.is_view, shape.portions,
       shape.graph ? std::optional(*shape.graph) : std::nullopt);
}
inline void wire_fields(WireReader& wire, Shape& shape) {
  std::optional<GraphFacts> graph;
  wire(shape.name, shape.schema, shape.columns, shape.rows, shape.files, shape.is_view, shape.portions, graph);
  shape.graph = graph ? std::make_shared<const GraphFacts>(std::move(*graph)) : nullptr;
}

}  // namespace limno::cluster
