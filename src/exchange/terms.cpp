#include "exchange/terms.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>

#include "exchange/text_ids.h"

// The bits of a constant, from bit 62 down:
//   1 sign exponent:9 fraction:52    a float of ordinary size
//   0 family:3 scale:4 units:55      an exact value, without trailing zeros
//   0 family:3 id:59                 a text, or a number too long for the forms above
namespace limno::warehouse {
namespace {

enum class Family : std::uint8_t { long_number, text, number, boolean, date, time, timestamp, duration, floating };

constexpr unsigned float_bit = 62, family_shift = 59, scale_shift = 55, fraction_bits = 52, exponent_bits = 9;
constexpr int most_short_scale = 15;
constexpr std::int64_t short_limit = std::int64_t{1} << (scale_shift - 1);
constexpr std::uint64_t lowest_exponent = 1023 - 256;  // stands for zero
constexpr Term first_long_term = spoilt_term + 1;
// What a parallel pass leaves where the pool is needed.
constexpr Term pending = -1;

constexpr std::uint64_t low_bits(std::uint64_t bits, unsigned count) {
  return bits & ((std::uint64_t{1} << count) - 1);
}

// As Kind, and as Family.
constexpr std::array families = {Family::text, Family::number, Family::number,    Family::floating, Family::boolean,
                                 Family::date, Family::time,   Family::timestamp, Family::duration};
constexpr std::array kinds = {Kind::decimal, Kind::text,      Kind::decimal,  Kind::boolean, Kind::date,
                              Kind::time,    Kind::timestamp, Kind::duration, Kind::floating};

constexpr Family family_of(Kind kind) { return families[static_cast<std::size_t>(kind)]; }
constexpr Family family_of(Term term) {
  return std::min(static_cast<Family>(static_cast<std::uint64_t>(term) >> family_shift), Family::floating);
}
constexpr Term term_of(Family family, std::uint64_t payload) {
  return static_cast<Term>(static_cast<std::uint64_t>(family) << family_shift | payload);
}
constexpr TextId text_id_of(Term term) { return low_bits(term, family_shift); }
constexpr int short_scale(Term term) { return static_cast<int>(low_bits(term, family_shift) >> scale_shift); }
constexpr std::int64_t short_units(Term term) {
  return static_cast<std::int64_t>(low_bits(term, scale_shift)) - short_limit;
}

template <typename Units>
void drop_trailing_zeros(Units& units, int& scale) {
  for (; scale > 0 && units % 10 == 0; --scale) units /= 10;
}

template <typename Units>
Term short_exact(Family family, Units units, int scale) {
  drop_trailing_zeros(units, scale);
  if (scale > most_short_scale || units < -short_limit || units >= short_limit) return pending;
  return term_of(family,
                 static_cast<std::uint64_t>(scale) << scale_shift | static_cast<std::uint64_t>(units + short_limit));
}

Term short_float(double real) {
  constexpr std::uint64_t mark = std::uint64_t{1} << float_bit;
  if (real == 0) return static_cast<Term>(mark);
  const auto bits = std::bit_cast<std::uint64_t>(real);
  const std::uint64_t exponent = (low_bits(bits, 63) >> fraction_bits) - lowest_exponent;
  if (exponent == 0 || exponent >> exponent_bits != 0) return pending;
  return static_cast<Term>(mark | bits >> 63U << (float_bit - 1) | exponent << fraction_bits |
                           low_bits(bits, fraction_bits));
}

double float_of(Term term) {
  const std::uint64_t size = low_bits(term, float_bit - 1), sign = low_bits(term, float_bit) >> (float_bit - 1);
  return size == 0 ? 0 : std::bit_cast<double>(sign << 63U | (size + (lowest_exponent << fraction_bits)));
}

// It is pooled by its bytes.
struct [[gnu::packed]] LongNumber {
  Int128 units;  // or a float's bits
  Family family;
  std::uint8_t scale;
};

Term long_term(const Value& value, DictionaryBuilder& pool) {
  Int128 units = value.type.kind == Kind::floating ? std::bit_cast<std::int64_t>(value.real) : value.units;
  int scale = value.type.scale;
  drop_trailing_zeros(units, scale);
  const auto bytes = std::bit_cast<std::array<char, sizeof(LongNumber)>>(
      LongNumber{units, family_of(value.type.kind), static_cast<std::uint8_t>(scale)});
  return first_long_term + pool.intern({bytes.data(), bytes.size()});
}

Value exact_value(Family family, Int128 units, int scale) {
  return Value::exact({kinds[static_cast<std::size_t>(family)], static_cast<std::uint8_t>(scale)}, units);
}

Value long_value(Term term, const DictionaryBuilder& pool) {
  LongNumber number{};
  std::memcpy(&number, pool[term - first_long_term].data(), sizeof number);
  if (number.family != Family::floating) return exact_value(number.family, number.units, number.scale);
  return Value::floating(std::bit_cast<double>(static_cast<std::int64_t>(number.units)));
}

bool holds(Type type, const Value& value) {
  if (family_of(type.kind) != family_of(value.type.kind) || value.type.scale > type.scale) return false;
  const Int128 limit = power_of_ten(max_digits - (type.scale - value.type.scale));
  return value.units > -limit && value.units < limit;
}

void encode_values(const Column& column, const TextId* text_ids, std::size_t begin, std::size_t end, Term* terms) {
  if (column.type.kind == Kind::floating) {
    for (std::size_t row = begin; row < end; ++row) terms[row] = short_float(column.reals[row]);
    return;
  }
  const Family family = family_of(column.type.kind);
  const int scale = column.type.scale;
  column.ints.visit([&]<typename T>(const T* ints) {
    using Units = std::common_type_t<T, std::int64_t>;
    if (family == Family::text) {
      for (std::size_t row = begin; row < end; ++row) terms[row] = term_of(Family::text, text_ids[ints[row]]);
    } else if (scale == 0) {
      for (std::size_t row = begin; row < end; ++row) terms[row] = short_exact<Units>(family, ints[row], 0);
    } else {
      for (std::size_t row = begin; row < end; ++row) terms[row] = short_exact<Units>(family, ints[row], scale);
    }
  });
}

// Sets the states of `column`, and gives `store` each constant. False if one is of another family or `store` refuses
// it.
template <typename Store>
bool decode_each(std::span<const Term> terms, Column& column, const Context& context, Store store) {
  const Family family = family_of(column.type.kind);
  column.states = Buffer<State>(terms.size());
  std::atomic<bool> plain = true;
  parallel_ranges(context, terms.size(), [&](std::size_t begin, std::size_t end, unsigned) {
    bool fits = true;
    for (std::size_t row = begin; row < end; ++row) {
      const Term term = terms[row];
      column.states[row] = term > null_term ? State::value : State::null;
      if (term > null_term) fits = fits && family_of(term) == family && store(row, term);
    }
    if (!fits) plain = false;
  });
  column.count_states();
  return plain;
}

bool decode_floats(std::span<const Term> terms, Column& column, const Context& context) {
  column.reals = Buffer<double>::zeroed(terms.size());
  return decode_each(terms, column, context, [&](std::size_t row, Term term) {
    column.reals[row] = float_of(term);
    return true;
  });
}

bool decode_exact(std::span<const Term> terms, Column& column, const Context& context) {
  std::array<std::int64_t, most_short_scale + 1> factors{};  // by the term's scale; 0 where there is none
  for (int scale = 0; scale <= std::min<int>(column.type.scale, most_short_scale); ++scale) {
    const Int128 factor = power_of_ten(column.type.scale - scale);
    factors[scale] = factor <= INT64_MAX ? static_cast<std::int64_t>(factor) : 0;
  }
  auto units = Buffer<std::int64_t>::zeroed(terms.size());
  const bool plain = decode_each(terms, column, context, [&](std::size_t row, Term term) {
    const std::int64_t factor = factors[short_scale(term)];
    return factor != 0 && !__builtin_mul_overflow(short_units(term), factor, &units[row]);
  });
  column.ints = IntVector::copy_of(std::span<const std::int64_t>(units));
  return plain;
}

// For texts that were first seen in several dictionaries.
DictionaryPtr gather_texts(std::span<const Term> terms, const TextIds& texts, std::span<std::int64_t> codes) {
  struct Slot {
    Term term;
    std::int64_t code;
  };
  auto slots = Buffer<Slot>::zeroed(std::bit_ceil(terms.size() + terms.size() / 2 + 2));
  const int shift = std::countl_zero(slots.size()) + 1;
  Dictionary gathered;
  for (std::size_t row = 0; row < terms.size(); ++row) {
    const Term term = terms[row];
    if (term <= null_term) continue;
    std::size_t index = static_cast<std::uint64_t>(term) * 0x9E3779B97F4A7C15U >> shift;
    while (slots[index].term != term && slots[index].term != null_term) index = (index + 1) & (slots.size() - 1);
    if (slots[index].term == null_term) slots[index] = {term, gathered.append(texts.text(text_id_of(term)))};
    codes[row] = slots[index].code;
  }
  if (gathered.size() == 0) gathered.append({});
  return std::make_shared<const Dictionary>(std::move(gathered));
}

bool decode_texts(std::span<const Term> terms, const TextIds& texts, Column& column, const Context& context) {
  const auto first = std::ranges::find_if(terms, [](Term term) { return family_of(term) == Family::text; });
  const TextId sample = first != terms.end() ? text_id_of(*first) : 0;
  auto codes = Buffer<std::int64_t>::zeroed(terms.size());
  std::atomic<bool> scattered = false;
  const bool plain = decode_each(terms, column, context, [&](std::size_t row, Term term) {
    codes[row] = TextIds::code_of(text_id_of(term));
    const bool elsewhere = TextIds::home_of(text_id_of(term)) != TextIds::home_of(sample);
    if (elsewhere && !scattered.load(std::memory_order_relaxed)) scattered = true;
    return true;
  });
  if (!plain) return false;
  column.dictionary = scattered ? nullptr : texts.home(sample);
  if (!column.dictionary) column.dictionary = gather_texts(terms, texts, codes);
  column.ints = IntVector::copy_of(std::span<const std::int64_t>(codes));
  return true;
}

}  // namespace

struct Constants::State {
  TextIds texts;
  DictionaryBuilder long_numbers;

  // In the type that spells it most briefly.
  Value value_of(Term term) const {
    switch (const Family family = family_of(term)) {
      case Family::long_number:
        return long_value(term, long_numbers);
      case Family::text:
        return Value::of_text(std::string(texts.text(text_id_of(term))));
      case Family::floating:
        return Value::floating(float_of(term));
      default:
        return exact_value(family, short_units(term), short_scale(term));
    }
  }
};

Constants::Constants() : state_(std::make_unique<State>()) {}
Constants::~Constants() = default;

Buffer<Term> Constants::encode(const Column& column, const Context& context) {
  if (column.nulls == column.size) return Buffer<Term>::zeroed(column.size);
  const bool is_text = column.type.kind == Kind::text;
  const TextId* const text_ids = is_text ? state_->texts.ids_of(column.dictionary, context).data() : nullptr;
  Buffer<Term> terms(column.size);
  std::atomic<bool> needs_pool = false;
  parallel_ranges(context, column.size, [&](std::size_t begin, std::size_t end, unsigned) {
    encode_values(column, text_ids, begin, end, terms.data());
    for (std::size_t row = begin; !column.states.empty() && row < end; ++row) {
      const limno::State state = column.states[row];
      if (state != limno::State::value) terms[row] = state == limno::State::null ? null_term : pending;
    }
    if (std::find(terms.data() + begin, terms.data() + end, pending) != terms.data() + end) needs_pool = true;
  });
  if (!needs_pool) return terms;
  for (std::size_t row = 0; row < column.size; ++row) {
    if (row % morsel_rows == 0) context.check_cancelled();
    if (terms[row] == pending) terms[row] = encode(column.value(row));
  }
  return terms;
}

Term Constants::encode(const Value& value) {
  if (value.state == limno::State::null) return null_term;
  if (value.state == limno::State::spoilt) return spoilt_term;
  if (value.state == limno::State::misfit || value.type.kind == Kind::text) {
    return term_of(Family::text, state_->texts.id_of(value.text));
  }
  const Term term = value.type.kind == Kind::floating
                        ? short_float(value.real)
                        : short_exact(family_of(value.type.kind), value.units, value.type.scale);
  return term != pending ? term : long_term(value, state_->long_numbers);
}

Column Constants::decode(std::span<const Term> terms, Type type, const Context& context) const {
  Column column{.type = type, .size = terms.size()};
  const bool plain = type.kind == Kind::text       ? decode_texts(terms, state_->texts, column, context)
                     : type.kind == Kind::floating ? decode_floats(terms, column, context)
                                                   : decode_exact(terms, column, context);
  if (plain) return column;
  ColumnBuilder builder(type);
  for (std::size_t row = 0; row < terms.size(); ++row) {
    if (row % morsel_rows == 0) context.check_cancelled();
    builder.append(decode(terms[row], type));
  }
  return std::move(builder).finish();
}

Value Constants::decode(Term term, Type type) const {
  if (term <= null_term) return Value::null(type);
  if (term == spoilt_term) return {.type = type, .state = limno::State::spoilt};
  Value value = state_->value_of(term);
  if (!holds(type, value)) return Value::misfit(type, to_text(value));
  value.units *= power_of_ten(type.scale - value.type.scale);
  value.type = type;
  return value;
}

}  // namespace limno::warehouse
