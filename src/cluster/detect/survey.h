#pragma once

#include <optional>
#include <vector>

#include "cluster/detect/agenda.h"
#include "cluster/task.h"
#include "engine/join/runtime.h"

namespace limno::cluster::detect {

// What each row counts in whatever other rows there are, so that it is counted where the row lies.
struct Survey {
  struct OfRule {
    std::uint64_t skipped = 0, misfit_rows = 0, eligible_rows = 0;
    std::optional<Diagnostic> error;
  };
  struct OfColumn {
    std::uint64_t misfits = 0, reread_misfits = 0;
    Int128 bound = 0;  // of the size of its units, also as it is reread; deleted rows still count
  };
  std::vector<OfRule> rules;
  std::vector<std::vector<OfColumn>> columns;  // by relation

  static Survey of_nothing(const Agenda& agenda);
  void add(const Survey& other);
};

void wire_fields(auto& wire, WireOf<Survey::OfRule> auto& rule) {
  wire(rule.skipped, rule.misfit_rows, rule.eligible_rows, rule.error);
}
void wire_fields(auto& wire, WireOf<Survey::OfColumn> auto& column) {
  wire(column.misfits, column.reread_misfits, column.bound);
}
void wire_fields(auto& wire, WireOf<Survey> auto& survey) { wire(survey.rules, survey.columns); }

// The task. It takes pieces, the rules to survey and whether the rows are deleted ones, whose counts it negates.
void survey_pieces(Task& task, const Agenda& agenda);

// As the relations: tables with no rows, whose columns have the bounds that were found.
std::vector<TablePtr> bounded_tables(const Agenda& agenda, const Survey& survey);

// Throws Error if the rule's rows with misfits depend on which rows meet, as they do where arithmetic on several rows
// can overflow. `runtime` has the bounded tables.
void require_surveyable(const Agenda& agenda, RuleId id, Runtime& runtime);

}  // namespace limno::cluster::detect
