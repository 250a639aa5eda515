#include "rules/import/shacl/targets.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "table/term.h"

namespace limno::importer::shacl {
namespace {

// A node that is found many times would multiply the rows of every join after it.
std::string each_once(const std::string& variable, const std::string& pattern) {
  return group(fmt::format("SELECT DISTINCT {} WHERE {}\n", variable, group(pattern))) + '\n';
}

bool is_class_and_shape(const std::string& node, const ShapesGraph& graph) {
  const bool is_class =
      graph.is_instance(node, rdfs("Class")) || graph.is_instance(node, fmt::format("<{}Class>", owl_namespace));
  return is_class && (graph.is_instance(node, sh("NodeShape")) || graph.is_instance(node, sh("PropertyShape")));
}

// A pattern, apart from the variable that it binds.
struct Selector {
  std::string before, after;
  bool operator==(const Selector&) const = default;
};

}  // namespace

bool declares_target(const Triple& clause, const ShapesGraph& graph) {
  return clause.keyword().starts_with("target") ||
         (clause.predicate == rdf_type_term && is_class_and_shape(clause.subject, graph));
}

std::optional<Foci> targets_of(const std::string& shape, const ShapesGraph& graph, Spelling& spelling,
                               const Constraints::OnSkip& on_skip) {
  std::vector<Selector> selectors;
  std::vector<std::string> nodes;
  std::string words;
  bool repeats = false;
  const auto add = [&](Selector selector, std::string description) {
    if (std::ranges::find(selectors, selector) != selectors.end()) return;
    selectors.push_back(std::move(selector));
    words = std::move(description);
  };
  for (const Triple* clause : graph.about(shape)) {
    if (!declares_target(*clause, graph)) continue;
    const std::string_view keyword = clause->keyword();
    try {
      if (keyword == "targetNode") {
        nodes.push_back(spelling.term(clause->object));
        words = spelling.shown(clause->object);
      } else if (keyword == "targetClass" || keyword.empty()) {
        const std::string& type = keyword.empty() ? shape : clause->object;
        add({"", instances("", type, spelling)}, spelling.shown(type));
      } else if (keyword == "targetSubjectsOf") {
        const std::string property = spelling.iri(clause->object);
        add({"", fmt::format(" {} [] .\n", property)}, "a subject of " + property);
        repeats = true;
      } else if (keyword == "targetObjectsOf") {
        const std::string property = spelling.iri(clause->object);
        add({fmt::format("[] {} ", property), " .\n"}, "an object of " + property);
        repeats = true;
      } else {
        refuse("this kind of target is not part of SHACL Core");
      }
    } catch (const Untranslatable& problem) {
      on_skip(*clause, problem.reason);
    }
  }
  if (selectors.size() + nodes.size() > 1) words = is_iri(shape) ? "a target of " + spelling.shown(shape) : "a target";
  if (!nodes.empty()) selectors.push_back({"VALUES ", fmt::format(" {{ {} }}\n", wrapped(nodes, ""))});
  if (selectors.empty()) return std::nullopt;

  const auto pattern = [selectors, repeats](const std::string& variable, int /*level*/) {
    std::vector<std::string> patterns;
    for (const Selector& selector : selectors) patterns.push_back(selector.before + variable + selector.after);
    return repeats || patterns.size() > 1 ? each_once(variable, union_of(patterns)) : patterns.front();
  };
  return Foci{pattern, std::move(nodes), std::move(words)};
}

Foci values_of(const Foci& parents, const Path& path) {
  if (path.text.empty()) return parents;
  const auto pattern = [parents, path](const std::string& variable, int level) {
    const std::string parent = Scope{.steps = level}.variable("parent");
    const Scope scope{.focus = parent, .path = path, .named_nodes = parents.named_nodes};
    return each_once(variable, parents.pattern(parent, level + 1) + scope.link(variable));
  };
  return {pattern, parents.named_nodes, fmt::format("{} of {}", path.text, parents.words)};
}

}  // namespace limno::importer::shacl
