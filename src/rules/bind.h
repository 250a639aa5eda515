#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "rules/program.h"
#include "rules/syntax.h"

namespace limno {
namespace ir {
struct Mapping;
}

// By source name. No schema means that the source could not be read, which the caller reports. A source with no entry
// was given no path, which `bind` reports wherever a rule names it.
using SourceSchemas = std::map<std::string, std::optional<Schema>>;

// Appends to the program the relations that compute a `sparql` view over `sources`, the last of which is the view, with
// its name and schema. Throws Error if it cannot.
using GraphViewMaker =
    std::function<void(const syntax::View& view, std::span<const ir::RelationId> sources, ir::Program& program)>;

enum class RuleOrigin : std::uint8_t {
  rule,
  source_map,  // a map that reads no target
  target_map,  // one that does, and so is a dependency of the real targets too
  target_key,
};

struct BoundRule {
  std::string name, description;
  std::string phrase, sentence;          // its English (english.h); empty after a syntax error
  std::optional<std::size_t> index;      // in Program::rules; none when it cannot be evaluated
  std::vector<Diagnostic> mistakes;      // why not: its own, and a pointer to each source or view of it that failed
  std::set<ir::RelationId> graph_views;  // the `sparql` views that it reads, through other views too
  RuleOrigin origin = RuleOrigin::rule;
};

struct BoundProgram {
  ir::Program program;                      // a relation that `is_source` is the source of that name
  std::vector<BoundRule> rules;             // every rule, in file order
  std::vector<std::vector<ColumnId>> keys;  // as program.relations: the columns of `with key`
  std::vector<Diagnostic> mistakes;         // those outside rules: in sources, models, views, includes and stray text
  // Null where the file has no target, or its targets or maps have mistakes, which are among those above.
  std::shared_ptr<const ir::Mapping> mapping;
};

Diagnostic target_without_data(const syntax::Name& name);

// Resolves names, settles types and lowers to the IR. `now` is a timestamp. Mistakes are returned, never thrown.
// It opens the models that are called, and has the `sparql` views that are read made by `make_graph_view`.
// Only a file with none of those may do without it.
BoundProgram bind(const syntax::File& file, const SourceSchemas& schemas, const Value& now, const Context& context = {},
                  const GraphViewMaker& make_graph_view = {});

}  // namespace limno
