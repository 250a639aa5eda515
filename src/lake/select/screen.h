#pragma once

#include <vector>

#include "lake/select/training.h"

namespace limno::lake {

// Leaves out, without fitting a model, joined columns that are all but empty or repeat an earlier one, and offers
// whose keys overlap by accident. Of the rest it keeps the `most` that say most about the target on their own.
Choice screen(const Training& training, const Choice& choice, std::size_t most, std::vector<SetAside>& set_aside);

}  // namespace limno::lake
