#pragma once

#include "io/mapping/documents.h"

namespace limno::mapping {

// Each adds the records of one file.
void add_json(const Input& input, const ReadRequest& request, Documents& documents);
void add_json_lines(const Input& input, const ReadRequest& request, Documents& documents);
// The record is the root element, or each outermost one that the `table` option names.
void add_xml(const Input& input, const ReadRequest& request, Documents& documents);

}  // namespace limno::mapping
