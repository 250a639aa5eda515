#pragma once

#include "engine/expression/node.h"

// The nodes that read tables.
namespace limno::expression {

Cells cells_of(ColumnPtr column, ir::VarId var);

NodePtr cell_node(const Cells& cells);
NodePtr written_node(const Cells& cells);
NodePtr reread_node(const Cells& cells);
NodePtr row_node(ir::VarId var, std::size_t rows);
NodePtr row_number_node(ir::VarId var, TablePtr table);

// The least width at which `run_at_width` can give the units of a narrow node, or the codes of stored text.
unsigned least_width(const Node& node);
// Stored values are not copied if they lie in order at that width.
Vector run_at_width(const Node& node, const Batch& batch, unsigned width);

// The canonical spelling, in scratch space.
std::string_view spell(const Vector& vector, Type type, std::size_t i);

}  // namespace limno::expression
