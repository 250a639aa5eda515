#pragma once

#include "cluster/detect/agenda.h"
#include "cluster/task.h"
#include "rules/bind.h"

namespace limno::cluster::detect {

Agenda agenda_of(const BoundProgram& bound, std::vector<Shape> shapes, std::vector<Prefix> prefixes);

// From a task's next argument, which is Round::subject: the recipe of the program.
Agenda read_agenda(Task& task);

// Makes a kind of task of a function that needs the agenda.
template <void (*Run)(Task&, const Agenda&)>
void with_agenda(Task& task) {
  Run(task, read_agenda(task));
}

}  // namespace limno::cluster::detect
