#include "cluster/views/type_solutions.h"

#include <map>

#include "cluster/pieces/agreement.h"
#include "cluster/pieces/encoding.h"
#include "engine/derive/term_cells.h"

namespace limno::cluster {
namespace {

// As if the terms' texts were a portion of a CSV file.
Survey survey_terms(std::uint32_t portion, const Table& terms, const Table& typed, const Context& context) {
  const std::vector<ir::Cells::Notation> notations = notations_of(terms, typed, context);
  PortionFindings findings{.source = {.files = {{.rows = terms.rows}}}};
  for (ColumnId id = 0; id < typed.schema.size(); ++id) {
    const Field& field = typed.schema[id];
    const TextReader reader{field.mostly.value_or(field.type), notations[id].decimal_comma ? ',' : '.',
                            notations[id].month_first ? DayOrder::month_first : DayOrder::day_first};
    findings.source.columns.push_back({.key = std::to_string(id),
                                       .reading = {field},
                                       .files = {0},
                                       .is_read = true,
                                       .inference = {.reading = reader, .mostly = field.mostly.has_value()},
                                       .odd_cells = {.misfits = typed.columns[id]->misfits}});
  }
  return survey_portion(portion, typed, std::move(findings), {}, context);
}

}  // namespace

void type_term_portions(Task& task) {
  const auto shapes = task.arguments.get<std::vector<Shape>>();
  const auto solutions = task.arguments.get<ir::RelationId>();
  const auto view = task.arguments.get<ir::RelationId>();
  std::map<std::uint32_t, std::vector<std::string_view>> portions;
  for (const RecordView& record : task.input.records) portions[portion_of(record.bytes)].push_back(record.bytes);
  for (const auto& [portion, records] : portions) {
    const Piece terms = stack_records(records, shapes, solutions, task.context);
    const Table typed = type_terms(*terms.table, task.context);
    encode_portion(renumbered(with_columns(terms, typed.columns), ids_from(0, typed.rows)), portion,
                   [&](std::string bytes) { task.output.record(view, std::move(bytes)); });
    task.output.record(first_survey_key, to_wire(survey_terms(portion, *terms.table, typed, task.context)));
  }
}

TypedSolutions type_solutions(Cluster& cluster, Dataset pieces, const std::vector<Shape>& shapes,
                              ir::RelationId solutions, ir::RelationId view, const Context& context) {
  const SourceSpec spec{.name = shapes[view].name};
  const std::string step = "typing " + spec.name;
  Dataset kept = pieces;
  std::vector<Survey> surveys;
  if (shapes[solutions].rows == 0) {
    const TablePtr none = empty_piece(shapes[solutions]).table;
    surveys.push_back(survey_terms(0, *none, type_terms(*none, context), context));
  } else {
    kept = cluster.keep(cluster.map(pieces, make_task("type-terms", shapes, solutions, view)));
    for (const Record& record : cluster.collect(surveys_in(cluster, kept), step)) {
      surveys.push_back(from_wire<Survey>(record.bytes));
    }
    std::ranges::sort(surveys, {}, &Survey::portion);
  }

  Agreement agreement(spec, std::move(surveys));
  if (const Revision retyping = agreement.retyping(); !retyping.orders.empty()) {
    // Nothing waits for it, so it runs with the first step that reads the view.
    kept = cluster.keep(cluster.map(pieces_in(cluster, kept), revision_task(spec, retyping, first_survey_key, shapes)));
  }
  TypedSolutions typed{.view = {agreement.shape(), pieces_in(cluster, kept)}};
  typed.view.shape.is_view = true;
  for (const ColumnId id : typed.view.shape.columns) typed.is_bound.push_back(agreement.has_values(id));
  return typed;
}

}  // namespace limno::cluster
