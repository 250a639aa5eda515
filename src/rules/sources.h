#pragma once

#include <optional>
#include <vector>

#include "io/source.h"
#include "rules/syntax.h"

namespace limno {

// A source that a rules file declares, or that a rule names with no statement for it.
struct SourceNeed {
  SourceSpec spec;       // with ${…} replaced; `location` is empty where the command line must give it
  ColumnChoice columns;  // what the rules read, through views too, and the source's key
  bool used = false;     // by one of the file's rules or maps, directly or through a view
  bool broken = false;   // its statement has a mistake, which `bind` reports; do not read it
  // `location` names a variable that is not set. Unless the command line gives a path, the source fails with this.
  std::optional<Diagnostic> unset_variable;
  bool is_target = false;
  std::vector<std::string> target_columns;  // its column list, to be found in the data by name, or else by position
};

// Declared sources in file order, then the others as they are first named.
std::vector<SourceNeed> find_sources(const syntax::File& file);

}  // namespace limno
