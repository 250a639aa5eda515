#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.h"
#include "limno/job.h"
#include "report/check_report.h"
#include "rules/program.h"

// For the jobs that take graphs with no rules file.
namespace limno {

// How messages speak of the job.
struct GraphJobWords {
  std::string_view verb;     // "there is no data to query"
  std::string_view noun;     // "a query needs a graph"
  std::string_view outcome;  // "so the query was not run"
};

// `with` are source options for all of them.
std::vector<SourceSpec> graph_specs(std::span<const Data> data, std::span<const std::string> with,
                                    const GraphJobWords& words);

// Describes each in `sources`, and adds its notes to the report's remarks. Throws Error for a table or a broken row.
std::vector<TablePtr> read_graphs(std::span<const SourceSpec> specs, const GraphJobWords& words, const Context& context,
                                  std::vector<SourceReport>& sources, Report& report);

// Adds the graphs to an empty program, and gives the relation that is their union.
ir::RelationId add_graph_union(std::span<const TablePtr> graphs, ir::Program& program);

}  // namespace limno
