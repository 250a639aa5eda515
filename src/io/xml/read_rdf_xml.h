#pragma once

#include <string_view>

#include "io/rdf/graph_builder.h"

namespace limno {

// Streams RDF/XML. A description (an element just inside rdf:RDF) that breaks the grammar is a broken row, and gives
// none of its triples.
void read_rdf_xml(const Input& input, const ReadRequest& request, rdf::GraphBuilder& graph);

// Whether the file is XML whose root is rdf:RDF.
bool has_rdf_root(const Input& input);

}  // namespace limno
