#pragma once

#include <vector>

#include "io/findings.h"
#include "io/loaded_file.h"
#include "io/part.h"

namespace limno::rdf {

// Makes one graph (table/graph.h) of files that GraphBuilders made. `notes` come before those of the files.
Source assemble_graph(std::vector<LoadedFile> files, const ReadRequest& request, std::vector<SourceNote> notes);

// Only its table, for files that are some of a source's. `findings` are those of the files.
TablePtr assemble_graph_portion(std::span<LoadedFile> files, const ReadRequest& request, SourceFindings& findings);

}  // namespace limno::rdf
