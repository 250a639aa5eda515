#pragma once

#include "limno/decide.h"

namespace limno {

// `options` with its words turned into what they say. Throws Error unless it then asks for just one thing.
DecideOptions with_words_read(DecideOptions options);

}  // namespace limno
