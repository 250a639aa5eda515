#pragma once

#include <vector>

#include "lake/select/training.h"

namespace limno::lake {

// Screens the columns, fits them all at once, and keeps the offers without which the validation rows fare worse.
// The number of fits does not depend on the number of offers.
Choice choose_automatically(const Training& training, const Choice& usable, std::vector<SetAside>& set_aside);

}  // namespace limno::lake
