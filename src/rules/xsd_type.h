#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/integers.h"

namespace limno {

// A datatype of XML Schema whose values expressions know.
struct XsdType {
  enum class Family : std::uint8_t { string, boolean, integer, decimal, float32, float64, moment };
  // The parts of a moment.
  static constexpr unsigned year = 1, month = 2, day = 4, time = 8, required_zone = 16;

  std::string_view iri;
  Family family = Family::string;
  unsigned parts = 0;
  std::optional<Int128> min, max;  // of an integer
};

// Null for any other IRI.
const XsdType* xsd_type(std::string_view iri);

}  // namespace limno
