#pragma once

#include "cluster/wire.h"
#include "rules/expr.h"

// Lets expressions cross to a task that has no program. They may hold subqueries but no similarity, and lose their
// places in the rules' text.
namespace limno::ir {

void wire_fields(cluster::WireWriter& wire, const ExprPtr& expr);
void wire_fields(cluster::WireReader& wire, ExprPtr& expr);

void wire_fields(auto& wire, cluster::WireOf<Atom> auto& atom) { wire(atom.var, atom.relation, atom.name); }
void wire_fields(auto& wire, cluster::WireOf<Query> auto& query) { wire(query.atoms, query.conditions); }

}  // namespace limno::ir
