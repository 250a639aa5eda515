#pragma once

#include <span>
#include <string>

#include "rules/syntax.h"

namespace limno {

// A few words for a line of a report: "zip determines city".
std::string english_phrase(const syntax::Rule& rule);

// "Rows of tax that have the same zip must have the same city."
std::string english_sentence(const syntax::Rule& rule);

// Of a map as a check: "every row of orders has its row in fact".
std::string english_phrase(const syntax::Map& map);
// `leeway` says how far columns may differ, each as in "fact.price may differ by 0.01".
std::string english_sentence(const syntax::Map& map, std::span<const std::string> leeway);

}  // namespace limno
