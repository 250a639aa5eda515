#include "cluster/detect/survey.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/detect/summary.h"
#include "cluster/pieces/encoding.h"
#include "engine/delta/rule_query.h"
#include "engine/detect.h"
#include "engine/passed_over.h"

namespace limno::cluster::detect {
namespace {

Int128 bound_of_units(const Column& column) {
  return is_exact(column.type.kind) ? std::max(-column.ints.min(), column.ints.max()) : 0;
}

void survey_column(const Column& column, Survey::OfColumn& found) {
  found.misfits += column.misfits;
  found.bound = std::max(found.bound, bound_of_units(column));
  if (!column.reread) return;
  found.bound = std::max(found.bound, bound_of_units(*column.reread));
  for (RowId row = 0; column.reread->misfits > 0 && row < column.size; ++row) {
    if (column.state(row) != State::value) continue;
    found.reread_misfits += column.reread->state(static_cast<std::size_t>(column.ints[row])) > State::null ? 1 : 0;
  }
}

void survey_rule(const Agenda& agenda, RuleId id, ir::RelationId relation, Runtime& runtime, Survey::OfRule& found) {
  const ir::Rule& rule = agenda.rule(id);
  found.skipped += count_skipped_rows(rule, runtime);
  found.misfit_rows += count_misfit_rows(rule, agenda.program, runtime);
  if (needs_eligible_rows(rule) && agenda.helpers[id].empty()) {
    found.eligible_rows += count_eligible_rows(rule, relation, nullptr, runtime);
  }
}

void negate(Survey& survey) {
  for (Survey::OfRule& rule : survey.rules) {
    for (std::uint64_t* count : {&rule.skipped, &rule.misfit_rows, &rule.eligible_rows}) *count = 0 - *count;
  }
  for (std::vector<Survey::OfColumn>& columns : survey.columns) {
    for (Survey::OfColumn& column : columns) column = {0 - column.misfits, 0 - column.reread_misfits};
  }
}

}  // namespace

Survey Survey::of_nothing(const Agenda& agenda) {
  Survey survey{std::vector<OfRule>(agenda.program.rules.size())};
  for (const ir::Relation& relation : agenda.program.relations) survey.columns.emplace_back(relation.schema.size());
  return survey;
}

void Survey::add(const Survey& other) {
  for (std::size_t id = 0; id < rules.size(); ++id) {
    rules[id].skipped += other.rules[id].skipped;
    rules[id].misfit_rows += other.rules[id].misfit_rows;
    rules[id].eligible_rows += other.rules[id].eligible_rows;
    if (!rules[id].error) rules[id].error = other.rules[id].error;
  }
  for (std::size_t relation = 0; relation < columns.size(); ++relation) {
    for (std::size_t id = 0; id < columns[relation].size(); ++id) {
      OfColumn& own = columns[relation][id];
      const OfColumn& more = other.columns[relation][id];
      own = {own.misfits + more.misfits, own.reread_misfits + more.reread_misfits, std::max(own.bound, more.bound)};
    }
  }
}

void survey_pieces(Task& task, const Agenda& agenda) {
  const auto rules = task.arguments.get<std::vector<RuleId>>();
  const bool are_deleted = task.arguments.get<bool>();
  std::vector<std::vector<bool>> is_read;
  for (const RuleId id : rules) is_read.push_back(relations_beneath(agenda, id));
  const std::vector<TablePtr> blank = without_gaps({}, agenda);

  Survey survey = Survey::of_nothing(agenda);
  for (const RecordView& record : task.input.records) {
    const auto relation = static_cast<ir::RelationId>(record.key);
    Runtime runtime{task.context, {}, blank};
    const TablePtr table = runtime.tables[relation] = decode_piece(record.bytes, agenda.shapes, relation).table;
    for (ColumnId id = 0; id < survey.columns[relation].size(); ++id) {
      if (table->columns[id]) survey_column(*table->columns[id], survey.columns[relation][id]);
    }
    for (std::size_t i = 0; i < rules.size(); ++i) {
      if (!is_read[i][relation]) continue;
      Survey::OfRule& found = survey.rules[rules[i]];
      attempt_rule(found.error, [&] { survey_rule(agenda, rules[i], relation, runtime, found); });
    }
  }
  if (are_deleted) negate(survey);
  task.output.record(survey_key, to_wire(survey));
}

std::vector<TablePtr> bounded_tables(const Agenda& agenda, const Survey& survey) {
  std::vector<TablePtr> tables;
  for (const ir::Relation& relation : agenda.program.relations) {
    Table table{.name = relation.name, .schema = relation.schema};
    for (const Field& field : relation.schema) {
      const Int128 bound = survey.columns[tables.size()][table.columns.size()].bound;
      table.columns.push_back(upkeep::no_rows({.schema = {field}}, {ir::column(0, 0, field.type)}, bound)->columns[0]);
    }
    tables.push_back(std::make_shared<const Table>(std::move(table)));
  }
  return tables;
}

void require_surveyable(const Agenda& agenda, RuleId id, Runtime& runtime) {
  const ir::Rule& rule = agenda.rule(id);
  if (!can_overflow_across_rows(rule, agenda.program, runtime)) return;
  throw Error(
      {.code = "cannot-distribute",
       .where = rule.where,
       .message = fmt::format("rule '{}' cannot be distributed: its arithmetic on several rows may pass {} digits",
                              rule.name, max_digits),
       .hint = "cast those columns to float, or check the rule on one machine"});
}

}  // namespace limno::cluster::detect
