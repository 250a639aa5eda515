#include "discover/families.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "rules/vocabulary.h"

namespace limno::discovery {
namespace {

constexpr auto names =
    std::to_array<std::string_view>({"key", "dependency", "conditional", "reference", "across", "order", "denial",
                                     "matching", "required", "type", "values", "range", "format", "graph"});
static_assert(names.size() == static_cast<std::size_t>(Family::graph) + 1);

}  // namespace

std::string_view family_name(Family family) { return names[static_cast<std::size_t>(family)]; }

Family family_named(std::string_view name) {
  const auto* const found = std::ranges::find(names, ascii_lower(name));
  if (found != names.end()) return static_cast<Family>(found - names.begin());
  const std::vector<std::string> all(names.begin(), names.end());
  throw Error({.code = "unknown-kind",
               .message = "there is no kind of rule called '" + std::string(name) + "'",
               .hint = "the kinds are " + listed(all)});
}

}  // namespace limno::discovery
