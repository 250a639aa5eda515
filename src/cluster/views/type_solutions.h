#pragma once

#include "cluster/pieces/relation.h"
#include "cluster/task.h"

namespace limno::cluster {

struct TypedSolutions {
  Relation view;
  std::vector<bool> is_bound;  // whether each column has a value somewhere
};

// ir::Cells on a cluster: the terms of shapes[solutions] as rules see them, typed by all their values together.
// The view is shapes[view], which has only its name yet.
TypedSolutions type_solutions(Cluster& cluster, Dataset pieces, const std::vector<Shape>& shapes,
                              ir::RelationId solutions, ir::RelationId view, const Context& context);

void type_term_portions(Task& task);

}  // namespace limno::cluster
