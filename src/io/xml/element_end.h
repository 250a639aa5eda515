#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace limno {

// Where the first element in `text` ends, judged only by the tags that have its name, so that what lies between them
// need not be well-formed. Nothing if it does not end there.
std::optional<std::size_t> end_of_first_element(std::string_view text);

}  // namespace limno
