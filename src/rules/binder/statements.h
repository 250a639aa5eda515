#pragma once

#include <optional>
#include <vector>

#include "rules/binder/scope.h"

// The catalog has been asked for the relations of the statement. A result means nothing if there is a mistake.
namespace limno::binder {

ir::Relation bind_view(const syntax::View& view, const Catalog& catalog, std::vector<Diagnostic>& mistakes);
ir::Rule bind_rule(const syntax::Rule& rule, const Catalog& catalog, std::vector<Diagnostic>& mistakes);

// Null if there is none, or if it has mistakes, which are added to those of `result`. It asks for the relations itself,
// and comes after all else that does.
std::shared_ptr<const ir::Mapping> bind_mapping(const syntax::File& file, Catalog& catalog, BoundProgram& result);

// Sets the premise and the consequence, and the breaches unless they follow from those.
void expand_shorthand(const syntax::Shorthand& shorthand, Scope& scope, ir::Rule& rule);

// The one breach that follows from the form, the premise and the consequence.
ir::Rule::Breach breach_of(const ir::Rule& rule);

// What the rule says, if it has the shape of `unique` or `determines`.
std::optional<ir::Dependency> find_dependency(const ir::Rule& rule);

}  // namespace limno::binder
