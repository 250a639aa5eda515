#pragma once

#include <span>
#include <string>
#include <vector>

#include "api/loaded_rules.h"
#include "cluster/detect/agenda.h"
#include "cluster/task.h"
#include "discover/discovery.h"

// Support and confidence, counted on a cluster.
namespace limno::cluster {

// As `rules`, which are names in `file`. One exchange serves them all, with the queries that count their support.
// Throws Error if a source cannot be read.
std::vector<discovery::Measured> measure_on_cluster(Cluster& cluster, const RulesFile& file,
                                                    std::span<const std::string> rules, const Job& job);

// A Round::subject that starts so is of a program with_scopes.
constexpr std::string_view scoped_subject_mark = "with scopes: ";

// Appends, once each, the rules whose violations hold the rows that its rules cover.
BoundProgram with_scopes(BoundProgram bound);

// Takes the parcels of a home, and some rules. Gives the DegreeCounts of each.
void count_degrees(Task& task, const detect::Agenda& agenda);

// Takes a stage, its Assignment and some rules. Gives the ids of the rows in each of their violations.
void list_violating_ids(Task& task, const detect::Agenda& agenda);

}  // namespace limno::cluster
