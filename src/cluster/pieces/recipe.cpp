#include "cluster/pieces/recipe.h"

#include <algorithm>

#include "cluster/pieces/shape_wire.h"
#include "cluster/views/lower_graph_view.h"
#include "rules/parse.h"
#include "rules/sparql/graph_view.h"

namespace limno::cluster {

void wire_fields(auto& wire, WireOf<SourceText> auto& text) { wire(text.name, text.text); }
void wire_fields(auto& wire, WireOf<Recipe> auto& r) {
  wire(r.texts, r.folder, r.rules, r.checks_maps, r.now, r.schemas, r.shapes, r.prefixes, r.bound_rules);
}

std::string to_bytes(const Recipe& recipe) { return to_wire(recipe); }

std::shared_ptr<const TaskProgram> rebuild_program(std::string_view bytes, const Context& context) {
  auto recipe = from_wire<Recipe>(bytes);
  syntax::File file = parse_stored_rules(recipe.texts);
  const auto unchosen = [&](const auto& check) { return std::ranges::count(recipe.rules, check.name.text) == 0; };
  std::erase_if(file.rules, unchosen);
  std::erase_if(file.maps, unchosen);
  file.checks_maps = recipe.checks_maps;
  for (syntax::Model& model : file.models) model.spec.folder = recipe.folder / model.spec.folder;

  const auto make_graph_view = [&](const syntax::View& view, std::span<const ir::RelationId> sources,
                                   ir::Program& program) {
    const auto shape = std::ranges::find(recipe.shapes, view.name.text, &Shape::name);
    if (shape == recipe.shapes.end()) throw Error({.code = "view-failed"});
    program.relations[lower_graph_view(view, sources, recipe.shapes, program, recipe.now).view].schema = shape->schema;
  };
  const SourceSchemas schemas(recipe.schemas.begin(), recipe.schemas.end());
  BoundProgram bound = limno::bind(file, schemas, recipe.now, context, make_graph_view);

  if (bound.program.rules.size() != recipe.bound_rules || bound.program.relations.size() != recipe.shapes.size()) {
    const auto of_model =
        std::ranges::find_if(bound.mistakes, [](const Diagnostic& one) { return !one.message.empty(); });
    Diagnostic error = of_model != bound.mistakes.end()
                           ? *of_model
                           : Diagnostic{.code = "cluster-version", .message = "the rules mean something else"};
    error.message = "on an executor, " + error.message;
    error.hint = "give every executor the driver's version of Limno, and its models at the same paths";
    throw Error(std::move(error));
  }
  return std::make_shared<const TaskProgram>(std::move(bound), std::move(recipe.shapes), std::move(recipe.prefixes),
                                             std::move(recipe.now));
}

}  // namespace limno::cluster
