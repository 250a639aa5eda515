#include "rules/import/shacl/path.h"

#include <fmt/format.h>

namespace limno::importer::shacl {
namespace {

using Binding = Path::Binding;

constexpr int max_path_depth = 32;
constexpr int max_steps = 1000;  // blank nodes may be shared, so a small graph can spell a huge path

std::string operand(const Path& path, Binding least) {
  return path.binding < least ? "(" + path.text + ")" : path.text;
}

class PathReader {
 public:
  PathReader(const ShapesGraph& graph, Spelling& spelling) : graph_(graph), spelling_(spelling) {}

  Path read(const std::string& node, int depth) {
    if (depth > max_path_depth)
      refuse(fmt::format("the path contains itself, or is nested more than {} deep", max_path_depth));
    if (++steps_ > max_steps) refuse(fmt::format("the path has more than {} steps", max_steps));
    if (node == rdf("nil")) refuse("the path is an empty list");
    if (is_iri(node)) return {.text = spelling_.iri(node), .label = local_name(node)};
    if (!graph_.objects(node, rdf("first")).empty()) return series(node, Binding::sequence, depth);

    Triples forms;
    for (const Triple* triple : graph_.about(node)) {
      if (triple->keyword().ends_with("Path")) forms.push_back(triple);
    }
    if (forms.size() != 1) refuse("a path is an IRI, a list, or a blank node with one property such as sh:inversePath");
    const std::string_view form = forms.front()->keyword();
    const std::string& inner = forms.front()->object;
    if (form == "alternativePath") return series(inner, Binding::alternative, depth);
    if (form == "zeroOrMorePath") return repeated(inner, '*', depth);
    if (form == "oneOrMorePath") return repeated(inner, '+', depth);
    if (form == "zeroOrOnePath") return repeated(inner, '?', depth);
    if (form != "inversePath") refuse(fmt::format("sh:{} is no kind of path", form));
    const Path path = read(inner, depth + 1);
    return {"^" + operand(path, Binding::repeated), "inverse_" + path.label, Binding::inverse, path.may_stay};
  }

 private:
  Path repeated(const std::string& node, char mark, int depth) {
    const Path path = read(node, depth + 1);
    return {operand(path, Binding::primary) + mark, path.label, Binding::repeated, path.may_stay || mark != '+'};
  }

  Path series(const std::string& list, Binding binding, int depth) {
    const bool is_sequence = binding == Binding::sequence;
    Path path{.binding = binding, .may_stay = is_sequence};
    for (const std::string& member : graph_.list(list)) {
      const Path step = read(member, depth + 1);
      if (!path.text.empty()) {
        path.text += is_sequence ? '/' : '|';
        path.label += is_sequence ? "_" : "_or_";
      }
      path.text += operand(step, binding);
      path.label += step.label;
      path.may_stay = is_sequence ? path.may_stay && step.may_stay : path.may_stay || step.may_stay;
    }
    if (path.text.empty()) refuse("the path is an empty list");
    return path;
  }

  const ShapesGraph& graph_;
  Spelling& spelling_;
  int steps_ = 0;
};

}  // namespace

Path path_of(const std::string& shape, const ShapesGraph& graph, Spelling& spelling) {
  const std::string node = graph.only_object(shape, "path");
  return node.empty() ? Path() : PathReader(graph, spelling).read(node, 0);
}

}  // namespace limno::importer::shacl
