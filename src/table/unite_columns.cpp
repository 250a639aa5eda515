#include "table/unite_columns.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "table/calendar.h"
#include "table/merge_dictionaries.h"

namespace limno {
namespace {

bool has_values(const Stretch& stretch) {
  return stretch.cells && stretch.cells->size > stretch.cells->nulls + stretch.cells->misfits;
}

std::optional<Type> wider_type(Type a, Type b) {
  const auto scale = std::max(a.scale, b.scale);
  if (a.kind == b.kind) return Type{a.kind, scale};
  const auto either = [&](Kind kind) { return a.kind == kind || b.kind == kind; };
  if (is_number(a.kind) && is_number(b.kind)) {
    return either(Kind::floating) ? Type{Kind::floating} : Type{Kind::decimal, scale};
  }
  if (either(Kind::date) && either(Kind::timestamp)) return Type{Kind::timestamp, scale};
  return std::nullopt;
}

// What the units of `from` are multiplied by.
Int128 factor(Type from, Type to) {
  return power_of_ten(to.scale - from.scale) * (from.kind == Kind::date && to.kind != Kind::date ? seconds_per_day : 1);
}

// The dictionaries of many columns, some of which may share one, as a single one.
class JointDictionary {
 public:
  JointDictionary(std::span<const Stretch> stretches, DictionaryPtr Column::* member, const Context& context) {
    std::vector<DictionaryPtr> inputs;
    for (const Stretch& stretch : stretches) {
      const DictionaryPtr own = stretch.cells ? (*stretch.cells).*member : nullptr;
      if (own && places_.emplace(own.get(), inputs.size()).second) inputs.push_back(own);
    }
    merged_ = merge_dictionaries(std::move(inputs), context);
  }

  const DictionaryPtr& dictionary() const { return merged_.dictionary; }
  const std::uint32_t* codes_of(const DictionaryPtr& own) const { return merged_.codes_of(places_.at(own.get())); }

 private:
  std::unordered_map<const Dictionary*, std::size_t> places_;
  MergedDictionaries merged_;
};

class Uniter {
 public:
  Uniter(std::span<const Stretch> stretches, Type type, const JointDictionary& texts, const Context& context)
      : stretches_(stretches),
        texts_(texts),
        spellings_(stretches, &Column::spellings, context),
        united_{.type = type} {
    bool places_vary = false;
    for (const Stretch& stretch : stretches) {
      for (std::size_t begin = 0; begin < stretch.rows; begin += piece_rows) {
        pieces_.push_back({&stretch, united_.size, begin, std::min(begin + piece_rows, stretch.rows)});
      }
      united_.size += stretch.rows;
      united_.nulls += stretch.cells ? stretch.cells->nulls : stretch.rows;
      united_.misfits += stretch.cells ? stretch.cells->misfits : 0;
      places_vary = places_vary ||
                    (has_values(stretch) && (stretch.cells->type.scale < type.scale || !stretch.cells->places.empty()));
    }
    const std::size_t size = united_.size;
    if (type.kind == Kind::floating) {
      united_.reals = Buffer<double>(size);
    } else if (type.kind == Kind::text) {
      united_.dictionary = texts_.dictionary()->size() > 0 ? texts_.dictionary() : only_empty_text();
      united_.ints = IntVector(size, 0, static_cast<Int128>(united_.dictionary->size()) - 1);
    } else {
      united_.ints = exact_vector();
    }
    if (united_.nulls + united_.misfits > 0) united_.states = Buffer<State>(size);
    if (places_vary && type.kind == Kind::decimal) united_.places = IntVector(size, 0, type.scale);
    if (spellings_.dictionary()->size() > 0) {
      united_.spellings = spellings_.dictionary();
      united_.spelling_codes = IntVector(size, -1, static_cast<Int128>(united_.spellings->size()) - 1);
    }
  }

  Column run(const Context& context) && {
    parallel_for(context, pieces_.size(), [&](std::size_t i, unsigned) { fill(pieces_[i]); });
    return std::move(united_);
  }

 private:
  static constexpr std::size_t piece_rows = 8 * morsel_rows;

  static DictionaryPtr only_empty_text() {
    auto texts = std::make_shared<Dictionary>();
    texts->append("");
    return texts;
  }

  IntVector exact_vector() const {
    std::optional<std::pair<Int128, Int128>> bounds;
    for (const Stretch& stretch : stretches_) {
      if (!has_values(stretch)) continue;
      const Int128 unit = factor(stretch.cells->type, united_.type);
      const Int128 limit = power_of_ten(max_digits) / unit;
      const Int128 min = std::max(stretch.cells->ints.min(), -limit) * unit;
      const Int128 max = std::min(stretch.cells->ints.max(), limit) * unit;
      bounds = bounds ? std::pair(std::min(bounds->first, min), std::max(bounds->second, max)) : std::pair(min, max);
    }
    return {united_.size, bounds ? bounds->first : 0, bounds ? bounds->second : 0};
  }

  // Rows `begin` up to `end` of a stretch, whose row 0 is row `start` of the result.
  struct Piece {
    const Stretch* stretch;
    std::size_t start, begin, end;
  };

  static void fill_reals(Piece piece, double* out) {
    if (!has_values(*piece.stretch)) {
      std::fill(out + piece.begin, out + piece.end, 0.0);
    } else if (const Column& from = *piece.stretch->cells; from.type.kind == Kind::floating) {
      std::copy(from.reals.data() + piece.begin, from.reals.data() + piece.end, out + piece.begin);
    } else {
      for (std::size_t row = piece.begin; row < piece.end; ++row) {
        out[row] = from.state(row) == State::value ? to_double(from.ints[row], from.type.scale) : 0;
      }
    }
  }

  template <typename T>
  void fill_ints(Piece piece, T* __restrict out) const {
    const auto filler = static_cast<T>(united_.ints.min());
    if (!has_values(*piece.stretch)) {
      std::fill(out + piece.begin, out + piece.end, filler);
      return;
    }
    const Column& from = *piece.stretch->cells;
    from.ints.visit([&](const auto* __restrict in) {
      if (from.type.kind == Kind::text) {
        const std::uint32_t* const codes = texts_.codes_of(from.dictionary);
        for (std::size_t row = piece.begin; row < piece.end; ++row) {
          out[row] = static_cast<T>(codes[static_cast<std::size_t>(in[row])]);
        }
      } else if (from.type == united_.type) {
        for (std::size_t row = piece.begin; row < piece.end; ++row) out[row] = static_cast<T>(in[row]);
      } else {
        const Int128 unit = factor(from.type, united_.type);
        for (std::size_t row = piece.begin; row < piece.end; ++row) {
          out[row] = from.state(row) == State::value ? static_cast<T>(in[row] * unit) : filler;
        }
      }
    });
  }

  static void fill_states(Piece piece, State* out) {
    const Column* const from = piece.stretch->cells.get();
    if (from != nullptr && !from->states.empty()) {
      std::copy(from->states.data() + piece.begin, from->states.data() + piece.end, out + piece.begin);
    } else {
      std::fill(out + piece.begin, out + piece.end, from != nullptr ? State::value : State::null);
    }
  }

  void fill_places(Piece piece) {
    const Column* const from = has_values(*piece.stretch) ? piece.stretch->cells.get() : nullptr;
    const int scale = from != nullptr ? from->type.scale : 0;
    const bool own = from != nullptr && !from->places.empty();
    for (std::size_t row = piece.begin; row < piece.end; ++row) {
      united_.places.set(piece.start + row, own ? from->places[row] : scale);
    }
  }

  void fill_spellings(Piece piece) {
    const Column* const from = piece.stretch->cells.get();
    const bool own = from != nullptr && !from->spelling_codes.empty();
    const std::uint32_t* const codes = own ? spellings_.codes_of(from->spellings) : nullptr;
    for (std::size_t row = piece.begin; row < piece.end; ++row) {
      const Int128 code = own ? from->spelling_codes[row] : -1;
      united_.spelling_codes.set(piece.start + row, code < 0 ? code : codes[static_cast<std::size_t>(code)]);
    }
  }

  void fill(Piece piece) {
    if (united_.type.kind == Kind::floating) {
      fill_reals(piece, united_.reals.data() + piece.start);
    } else {
      united_.ints.visit([&](auto* out) { fill_ints(piece, out + piece.start); });
    }
    if (!united_.states.empty()) fill_states(piece, united_.states.data() + piece.start);
    if (!united_.places.empty()) fill_places(piece);
    if (united_.spellings) fill_spellings(piece);
  }

  std::span<const Stretch> stretches_;
  const JointDictionary& texts_;
  JointDictionary spellings_;
  Column united_;
  std::vector<Piece> pieces_;
};

}  // namespace

bool holds(Type type, const Column& column) {
  if (!is_exact(column.type.kind)) return true;
  // Any 15 digits come back from a float unchanged.
  const Int128 limit =
      type.kind == Kind::floating ? power_of_ten(15) : power_of_ten(max_digits) / factor(column.type, type);
  const auto fits = [limit](Int128 units) { return units < limit && units > -limit; };
  if (fits(column.ints.min()) && fits(column.ints.max())) return true;
  for (std::size_t row = 0; row < column.size; ++row) {
    if (column.state(row) == State::value && !fits(column.ints[row])) return false;
  }
  return true;
}

std::optional<Type> common_type(std::span<const Stretch> stretches) {
  // A writer that saw only nulls had to make up a type.
  const auto counts = [](const Stretch& stretch) { return stretch.cells && stretch.cells->nulls < stretch.rows; };
  std::optional<Type> common;
  for (const Stretch& stretch : stretches) {
    if (!counts(stretch)) continue;
    common = common ? wider_type(*common, stretch.cells->type) : stretch.cells->type;
    if (!common) return std::nullopt;
  }
  for (const Stretch& stretch : stretches) {
    if (!common && stretch.cells) return stretch.cells->type;
    if (has_values(stretch) && stretch.cells->type != common && !holds(*common, *stretch.cells)) return std::nullopt;
  }
  return common.value_or(Type());
}

ColumnPtr unite_columns(std::span<const Stretch> stretches, Type type, const Context& context) {
  // Text goes through the merge even alone, as a reader's dictionary may repeat itself.
  const JointDictionary texts(stretches, &Column::dictionary, context);
  ColumnPtr lone = stretches.size() == 1 ? stretches[0].cells : nullptr;
  if (lone && lone->type == type && (!lone->dictionary || lone->dictionary->size() == texts.dictionary()->size()))
    return lone;
  return share(Uniter(stretches, type, texts, context).run(context));
}

}  // namespace limno
