#pragma once

#include <span>

#include "base/context.h"
#include "table/column.h"

// For columns of one size that are nothing but codes.
namespace limno::rdf {

// The rows that equal an earlier one, in rising order.
Buffer<RowId> find_repeated_rows(std::span<const Column> columns, const Context& context);

// `rows` are in rising order.
void drop_rows(std::span<Column> columns, std::span<const RowId> rows, const Context& context);

}  // namespace limno::rdf
