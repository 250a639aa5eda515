#include "api/cluster/agendas.h"

#include <algorithm>

#include "api/aggregate_values.h"
#include "api/check_parts.h"
#include "api/cluster/tallies.h"
#include "cluster/pieces/recipe.h"
#include "rules/match_call.h"

namespace limno::cluster::detect {

Agenda agenda_of(const BoundProgram& bound, std::vector<Shape> shapes, std::vector<Prefix> prefixes) {
  Agenda agenda{.program = bound.program, .shapes = std::move(shapes), .prefixes = std::move(prefixes)};
  agenda.keys = shown_keys(bound, without_gaps({}, agenda));
  for (const ir::Rule& rule : agenda.program.rules) {
    ir::Exprs& shown = agenda.shown_values.emplace_back(shown_aggregates(rule));
    std::ranges::copy(ir::scores_of(rule), std::back_inserter(shown));
  }
  add_helpers(agenda);
  return agenda;
}

Agenda read_agenda(Task& task) {
  const auto subject = task.arguments.get<std::string_view>();
  const bool scoped = subject.starts_with(scoped_subject_mark);
  const auto rebuilt = rebuild_program(subject.substr(scoped ? scoped_subject_mark.size() : 0), task.context);
  return agenda_of(scoped ? with_scopes(rebuilt->bound) : rebuilt->bound, rebuilt->shapes, rebuilt->prefixes);
}

}  // namespace limno::cluster::detect
