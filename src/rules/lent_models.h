#pragma once

#include <vector>

#include "rules/syntax.h"

namespace limno {

// The file's models and the caller's classifiers, each of which takes the place of a statement of its name.
// `mistakes`, if given, gets one for each classifier that no rule could call.
std::vector<syntax::Model> models_in_force(const syntax::File& file, const Loans* loans,
                                           std::vector<Diagnostic>* mistakes = nullptr);

}  // namespace limno
