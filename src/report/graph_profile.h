#pragma once

#include <string>
#include <vector>

#include "report/json_writer.h"
#include "report/markup.h"
#include "report/text_writer.h"
#include "table/graph.h"
#include "table/graph_summary.h"

namespace limno {

struct GraphProfile {
  GraphSummary summary;
  std::vector<Prefix> prefixes;  // those that its files declare
};

// "1,000 triples · 150 subjects · 5 classes · 8 properties"
std::string size_text(const GraphSummary& summary);

void write_graph(JsonWriter& out, const GraphSummary& summary);
// The commonest of everything, on about one screen.
void write_graph(TextWriter& out, const GraphProfile& profile);
void add_graph(Markup& page, const GraphProfile& profile);

}  // namespace limno
