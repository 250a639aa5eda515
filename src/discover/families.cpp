#include "discover/families.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "rules/vocabulary.h"

namespace limno::discovery {
namespace {

constexpr auto family_names =
    std::to_array<std::string_view>({"key", "dependency", "conditional", "reference", "across", "order", "denial",
                                     "matching", "required", "type", "values", "range", "format", "graph"});
static_assert(family_names.size() == static_cast<std::size_t>(Family::graph) + 1);

}  // namespace

std::string_view family_name(Family family) { return family_names[static_cast<std::size_t>(family)]; }

Family family_named(std::string_view name) {
  const auto* const found = std::ranges::find(family_names, ascii_lower(name));
  if (found != family_names.end()) return static_cast<Family>(found - family_names.begin());
  const std::vector<std::string> all(family_names.begin(), family_names.end());
  throw Error({.code = "unknown-kind",
               .message = "there is no kind of rule called '" + std::string(name) + "'",
               .hint = "the kinds are " + listed(all)});
}

}  // namespace limno::discovery
