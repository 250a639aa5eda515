#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "base/context.h"
#include "table/column.h"

namespace limno::warehouse {

// A cell of a fact: a constant, a null or an unknown. Constants are equal exactly when their terms are, whatever
// their scales: 1.50 and 1.5 are one term. A misfit is the constant that its spelling is as a text.
// The order of terms means nothing, and no result may depend on it.
using Term = std::int64_t;
using Unknown = std::uint32_t;

// It is copied and compared as a constant is, but joins nothing and makes a key void.
constexpr Term null_term = 0;
// What is computed from a misfit, or overflows. No real cell equals it.
constexpr Term spoilt_term = 1;

constexpr bool is_unknown(Term term) { return term < 0; }
constexpr Term unknown_term(Unknown unknown) { return -1 - Term{unknown}; }
constexpr Unknown unknown_of(Term term) { return static_cast<Unknown>(-1 - term); }

constexpr std::uint64_t hash_term(std::uint64_t seed, Term term) {
  const std::uint64_t product = (seed ^ static_cast<std::uint64_t>(term)) * 0x9E3779B97F4A7C15U;
  return (product ^ (product >> 32U)) * 0xD6E8FEB86659FD93U + 1;
}
constexpr std::uint32_t short_hash(std::uint64_t hash) { return static_cast<std::uint32_t>(hash >> 32U); }

// The constants of one job. Short exact values are held in the term itself, so most are never looked up.
class Constants {
 public:
  Constants();
  ~Constants();

  // One thread at a time may call these two, and none may decode meanwhile.
  Buffer<Term> encode(const Column& column, const Context& context);
  Term encode(const Value& value);

  // An unknown becomes a null, and a constant that `type` cannot hold a misfit.
  Column decode(std::span<const Term> terms, Type type, const Context& context) const;
  Value decode(Term term, Type type) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace limno::warehouse
