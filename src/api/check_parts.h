#pragma once

#include <span>
#include <vector>

#include "api/loaded_rules.h"
#include "report/check_report.h"
#include "rules/bind.h"

// What `check` shares with the jobs on workspaces and clusters.
namespace limno {

constexpr std::size_t default_examples = 5;

// With their names and wording, and as yet not run.
std::vector<RuleReport> list_rules(const BoundProgram& bound);

// The columns that say which row of each relation one is. `tables` may have gaps, and is as the relations.
std::vector<std::vector<ColumnId>> shown_keys(const BoundProgram& bound, std::span<const TablePtr> tables);

// Notes the names in the rule's `sparql` views that may be misspelt. It comes after all other notes.
void add_doubts(const BoundRule& rule, const LoadedRules& loaded, RuleReport& report);

}  // namespace limno
