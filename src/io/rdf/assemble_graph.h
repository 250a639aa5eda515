#pragma once

#include <vector>

#include "io/loaded_file.h"
#include "io/part.h"

namespace limno::rdf {

// Makes one graph (table/graph.h) of files that GraphBuilders made. `notes` come before those of the files.
Source assemble_graph(std::vector<LoadedFile> files, const ReadRequest& request, std::vector<SourceNote> notes);

}  // namespace limno::rdf
