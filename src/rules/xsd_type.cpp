#include "rules/xsd_type.h"

#include <array>
#include <limits>

#include "table/term.h"

#define LIMNO_XSD(name) "http://www.w3.org/2001/XMLSchema#" name

namespace limno {
namespace {

using Family = XsdType::Family;

template <typename Integer>
constexpr XsdType sized(std::string_view iri) {
  return {iri, Family::integer, 0, std::numeric_limits<Integer>::min(), std::numeric_limits<Integer>::max()};
}

constexpr unsigned date = XsdType::year | XsdType::month | XsdType::day;

// The common ones come first.
constexpr auto types = std::to_array<XsdType>({
    {LIMNO_XSD("integer"), Family::integer},
    {LIMNO_XSD("decimal"), Family::decimal},
    {LIMNO_XSD("double"), Family::float64},
    {LIMNO_XSD("float"), Family::float32},
    {LIMNO_XSD("date"), Family::moment, date},
    {LIMNO_XSD("dateTime"), Family::moment, date | XsdType::time},
    {LIMNO_XSD("boolean"), Family::boolean},
    {LIMNO_XSD("string"), Family::string},
    sized<std::int32_t>(LIMNO_XSD("int")),
    sized<std::int64_t>(LIMNO_XSD("long")),
    {.iri = LIMNO_XSD("nonNegativeInteger"), .family = Family::integer, .min = 0},
    {.iri = LIMNO_XSD("positiveInteger"), .family = Family::integer, .min = 1},
    {LIMNO_XSD("gYear"), Family::moment, XsdType::year},
    {LIMNO_XSD("gYearMonth"), Family::moment, XsdType::year | XsdType::month},
    {LIMNO_XSD("gMonthDay"), Family::moment, XsdType::month | XsdType::day},
    {LIMNO_XSD("gMonth"), Family::moment, XsdType::month},
    {LIMNO_XSD("gDay"), Family::moment, XsdType::day},
    {LIMNO_XSD("time"), Family::moment, XsdType::time},
    {LIMNO_XSD("dateTimeStamp"), Family::moment, date | XsdType::time | XsdType::required_zone},
    {.iri = LIMNO_XSD("nonPositiveInteger"), .family = Family::integer, .max = 0},
    {.iri = LIMNO_XSD("negativeInteger"), .family = Family::integer, .max = -1},
    sized<std::int16_t>(LIMNO_XSD("short")),
    sized<std::int8_t>(LIMNO_XSD("byte")),
    sized<std::uint64_t>(LIMNO_XSD("unsignedLong")),
    sized<std::uint32_t>(LIMNO_XSD("unsignedInt")),
    sized<std::uint16_t>(LIMNO_XSD("unsignedShort")),
    sized<std::uint8_t>(LIMNO_XSD("unsignedByte")),
});

}  // namespace

const XsdType* xsd_type(std::string_view iri) {
  if (!iri.starts_with(xsd_namespace)) return nullptr;
  const std::string_view name = iri.substr(xsd_namespace.size());
  for (const XsdType& type : types) {
    if (type.iri.size() == iri.size() && type.iri.ends_with(name)) return &type;
  }
  return nullptr;
}

}  // namespace limno
