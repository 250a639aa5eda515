#pragma once

#include <string_view>

#include "io/rdf/graph_builder.h"

// The readers of RDF's text syntaxes. Each is a GraphReader.
namespace limno::rdf {

void read_ntriples(const Input& input, const ReadRequest& request, GraphBuilder& graph);
void read_nquads(const Input& input, const ReadRequest& request, GraphBuilder& graph);
void read_turtle(const Input& input, const ReadRequest& request, GraphBuilder& graph);
void read_trig(const Input& input, const ReadRequest& request, GraphBuilder& graph);
// As much of Notation3 as is Turtle.
void read_n3(const Input& input, const ReadRequest& request, GraphBuilder& graph);

// N-Quads includes N-Triples, and TriG includes Turtle.
bool resembles_nquads(std::string_view head);
bool resembles_trig(std::string_view head);

}  // namespace limno::rdf
