#pragma once

#include "lake/tabulate/lake_writer.h"
#include "lake/tabulate/statements.h"

namespace limno::lake {

// Writes the wide table, side tables and sub-tables of each class, and of the subjects that have none. Gives the number
// of classes that had too many columns for all to be in sub-tables.
std::size_t write_class_tables(const Statements& statements, const TabulateSettings& settings, LakeWriter& writer,
                               const Context& context);

}  // namespace limno::lake
