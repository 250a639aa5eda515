#pragma once

#include <optional>
#include <string>
#include <vector>

#include "limno/discover.h"
#include "rules/sources.h"

// What `discover` reads, and how the file that it writes will name that.
namespace limno {

struct SourceToSearch {
  SourceSpec spec;
  std::string statement;  // empty if the known rules declare it
  std::string argument;   // NAME=PATH, where the rules cannot say where it is
  bool from_folder = false;
  std::optional<Diagnostic> error;
};

// Those of the known rules, and then the data. Throws Error if the output would be written over one of them.
// `seen_from` is for path_from.
std::vector<SourceToSearch> sources_to_search(const DiscoverOptions& options, const std::filesystem::path& seen_from,
                                              const syntax::File& known, const Context& context);

// A path from the working folder, as the rules file `output` has to write it. With no `output` it is absolute.
std::string path_from(const std::filesystem::path& output, const std::filesystem::path& path);

}  // namespace limno
