#include "io/rdf/scan.h"

// Terms are a few dozen bytes long, too short for wider vectors to repay a dispatch.
#define HWY_COMPILE_ONLY_STATIC
#include <hwy/highway.h>

namespace limno::rdf {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::uint8_t, 16> tag;

template <typename Stops>
const char* find_first(const char* at, Stops stops) {
  for (;; at += hn::Lanes(tag)) {
    const auto lane = hn::FindFirstTrue(tag, stops(hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(at))));
    if (lane >= 0) return at + lane;
  }
}

auto all(char c) { return hn::Set(tag, static_cast<std::uint8_t>(c)); }
auto is(hn::Vec<decltype(tag)> bytes, char c) { return hn::Eq(bytes, all(c)); }
auto at_most(hn::Vec<decltype(tag)> bytes, char c) { return hn::Eq(hn::Min(bytes, all(c)), bytes); }

}  // namespace

const char* end_of_plain_iri(const char* at) {
  return find_first(at, [](auto bytes) {
    // < and > differ in one bit, as do \ and ^. {, | and } are neighbours.
    const auto merged = hn::Or(bytes, all(2));
    const auto pairs = hn::Or(is(merged, '>'), is(merged, '^'));
    const auto ranges = hn::Or(at_most(bytes, ' '), at_most(hn::Sub(bytes, all('{')), 2));
    return hn::Or(hn::Or(pairs, ranges), hn::Or(is(bytes, '"'), is(bytes, '`')));
  });
}

const char* end_of_plain_text(const char* at, char quote) {
  return find_first(at, [quote](auto bytes) {
    return hn::Or(hn::Or(is(bytes, quote), is(bytes, '\\')), hn::Or(at_most(bytes, '\x1F'), is(bytes, '\x7F')));
  });
}

}  // namespace limno::rdf
