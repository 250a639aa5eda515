#include "table/concatenate.h"

#include <algorithm>
#include <vector>

#include "table/used_texts.h"

namespace limno {
namespace {

// Calls cell(part, row) for every row, and keeps the results in the narrowest width.
template <typename Cell>
IntVector collect(std::span<const ColumnPtr> parts, std::size_t size, Int128 min, Int128 max, Cell cell) {
  IntVector all(size, min, max);
  all.visit([&]<typename T>(T* out) {
    for (std::size_t part = 0; part < parts.size(); ++part) {
      for (std::size_t row = 0; row < parts[part]->size; ++row) *out++ = static_cast<T>(cell(part, row));
    }
  });
  return all;
}

bool has_values(const Column& column) { return column.nulls < column.size; }

// The dictionary of every part that has a value, if that is one and the same.
DictionaryPtr shared_dictionary(std::span<const ColumnPtr> parts) {
  DictionaryPtr shared;
  for (const ColumnPtr& part : parts) {
    if (!has_values(*part)) continue;
    if (shared && shared != part->dictionary) return nullptr;
    shared = part->dictionary;
  }
  return shared;
}

// A dictionary may be far larger than the columns that use it, so none is copied or walked.
void unite_texts(std::span<const ColumnPtr> parts, Column& whole) {
  Buffer<std::uint32_t> codes;
  codes.reserve(whole.size);
  DictionaryPtr texts = shared_dictionary(parts);
  DictionaryBuilder builder;
  for (const ColumnPtr& part : parts) {
    if (texts && part->dictionary == texts) {
      part->ints.visit([&](const auto* own) {
        for (std::size_t row = 0; row < part->size; ++row) codes.push_back(static_cast<std::uint32_t>(own[row]));
      });
    } else {
      codes.append(recode_texts(*part, [&](std::string_view text) { return builder.intern(text); }));
    }
  }
  set_texts(whole, codes, texts ? texts : std::move(builder).finish());
}

// A row with no spelling gets -1.
void unite_spellings(std::span<const ColumnPtr> parts, Column& whole) {
  DictionaryBuilder builder;
  std::vector<Buffer<std::uint32_t>> new_codes(parts.size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const DictionaryPtr& own = parts[part]->spellings;
    for (std::size_t code = 0; own && code < own->size(); ++code)
      new_codes[part].push_back(builder.intern((*own)[code]));
  }
  const Int128 last = std::max<Int128>(0, Int128{builder.size()} - 1);
  whole.spellings = std::move(builder).finish();
  whole.spelling_codes = collect(parts, whole.size, -1, last, [&](std::size_t part, std::size_t row) -> Int128 {
    const IntVector& own = parts[part]->spelling_codes;
    return own.empty() || own[row] < 0 ? -1 : Int128{new_codes[part][static_cast<std::size_t>(own[row])]};
  });
}

}  // namespace

ColumnPtr concatenate(std::span<const ColumnPtr> parts) {
  if (parts.size() == 1) return parts.front();
  Column whole{.type = parts.front()->type};
  const bool has_states = std::ranges::any_of(parts, [](const ColumnPtr& part) { return !part->states.empty(); });
  Int128 min = 0, max = 0;
  for (const ColumnPtr& part : parts) {
    whole.size += part->size;
    whole.reals.append(part->reals);
    for (std::size_t row = 0; has_states && row < part->size; ++row) whole.states.push_back(part->state(row));
    min = std::min(min, part->ints.min());
    max = std::max(max, part->ints.max());
  }
  whole.count_states();
  if (whole.type.kind == Kind::text) {
    unite_texts(parts, whole);
  } else if (is_exact(whole.type.kind)) {
    whole.ints = collect(parts, whole.size, min, max, [&](auto part, auto row) { return parts[part]->ints[row]; });
  }
  if (std::ranges::any_of(parts, [](const ColumnPtr& part) { return !part->places.empty(); })) {
    whole.places = collect(parts, whole.size, 0, whole.type.scale, [&](auto part, auto row) {
      return parts[part]->places.empty() ? whole.type.scale : parts[part]->places[row];
    });
  }
  if (std::ranges::any_of(parts, [](const ColumnPtr& part) { return !part->spelling_codes.empty(); })) {
    unite_spellings(parts, whole);
  }
  return share(std::move(whole));
}

}  // namespace limno
