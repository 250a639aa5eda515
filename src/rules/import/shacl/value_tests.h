#pragma once

#include <optional>
#include <string>

#include "rules/import/shacl/condition.h"
#include "rules/import/shacl/shapes_graph.h"
#include "rules/import/shacl/spelling.h"

namespace limno::importer::shacl {

// What a constraint asks of each value.
struct ValueTest {
  Condition holds;
  std::string words;  // "is at least 5"
};

// For the components that look at one value and at no other shape; nothing for any other.
std::optional<ValueTest> value_test(const Triple& clause, const std::string& variable, const ShapesGraph& graph,
                                    Spelling& spelling);

// The pattern for the instances of a class and of its subclasses.
std::string instances(const std::string& variable, const std::string& type, Spelling& spelling);

// These refuse a term of another kind.
std::uint64_t as_count(const std::string& term);
bool is_switched_on(const std::string& term);

// "a, b or c", shortened if there are many.
std::string listed(const std::vector<std::string>& terms, std::string_view conjunction, const Spelling& spelling);

}  // namespace limno::importer::shacl
