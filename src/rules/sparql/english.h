#pragma once

#include <string>

#include "rules/syntax.h"

namespace limno::sparql {

// Of a `sparql` view with no mistakes: "linked has a row of ?a and ?b for each match in places where ?a has …".
std::string english_sentence(const syntax::View& view);

}  // namespace limno::sparql
