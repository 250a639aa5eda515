#include "cluster/pieces/append_columns.h"

#include <algorithm>
#include <map>
#include <optional>

#include "io/conform.h"
#include "table/merge_dictionaries.h"

namespace limno::cluster {
namespace {

using ColumnParts = std::vector<ColumnPtr>;

class JointTexts {
 public:
  void add(const DictionaryPtr& texts) {
    if (texts && places_.emplace(texts.get(), inputs_.size()).second) inputs_.push_back(texts);
  }
  void merge(const Context& context) { merged_ = merge_dictionaries(inputs_, context); }

  const DictionaryPtr& texts() const { return merged_.dictionary; }
  Int128 last_code() const { return std::max<std::size_t>(texts()->size(), 1) - 1; }
  const std::uint32_t* codes_of(const DictionaryPtr& own) const { return merged_.codes_of(places_.at(own.get())); }

 private:
  std::map<const Dictionary*, std::size_t> places_;
  std::vector<DictionaryPtr> inputs_;
  MergedDictionaries merged_;
};

std::size_t rows_in(const ColumnParts& parts) {
  std::size_t rows = 0;
  for (const ColumnPtr& part : parts) rows += part->size;
  return rows;
}

// `recoder` gives, for each part, the function that its elements go through. Where it has none they are `absent`.
template <typename Recoder>
IntVector append_ints(const ColumnParts& parts, IntVector Column::* member, Int128 min, Int128 max, Int128 absent,
                      Recoder recoder) {
  IntVector all(rows_in(parts), min, max);
  all.visit([&]<typename T>(T* out) {
    for (const ColumnPtr& part : parts) {
      const IntVector& own = (*part).*member;
      const std::size_t rows = part->size;
      if (own.empty()) {
        std::fill_n(out, rows, static_cast<T>(absent));
      } else {
        own.visit([out, rows, recode = recoder(*part)](const auto* in) {
          std::transform(in, in + rows, out, [recode](auto element) { return static_cast<T>(recode(element)); });
        });
      }
      out += rows;
    }
  });
  return all;
}

constexpr auto as_they_are = [](const Column&) { return [](auto element) { return element; }; };

IntVector append_units(const ColumnParts& parts) {
  std::optional<std::pair<Int128, Int128>> bounds;
  for (const ColumnPtr& part : parts) {
    if (part->ints.empty()) continue;
    const auto [min, max] = bounds.value_or(std::pair(part->ints.min(), part->ints.max()));
    bounds = {std::min(min, part->ints.min()), std::max(max, part->ints.max())};
  }
  return bounds ? append_ints(parts, &Column::ints, bounds->first, bounds->second, bounds->first, as_they_are)
                : IntVector();
}

// So that its cells are written as before whatever style the column has.
ColumnPtr spelt_out(const Column& column) {
  Column copy = column.take(rows_below(column.size));
  DictionaryBuilder spellings;
  Buffer<std::int64_t> codes(column.size);
  for (std::size_t row = 0; row < column.size; ++row) {
    const std::string spelling = column.spelling(row);
    codes[row] = spelling.empty() ? -1 : std::int64_t{spellings.intern(spelling)};
  }
  copy.spelling_codes = IntVector::copy_of(std::span<const std::int64_t>(codes));
  copy.spellings = std::move(spellings).finish();
  return share(std::move(copy));
}

std::optional<TimestampStyle> settle_style(ColumnParts& parts) {
  const auto values_in = [](const ColumnPtr& part) { return part->size - part->nulls - part->misfits; };
  const std::optional<TimestampStyle> style = std::ranges::max(parts, {}, values_in)->style;
  for (ColumnPtr& part : parts) {
    if (part->style != style && values_in(part) > 0) part = spelt_out(*part);
  }
  return style;
}

void append_spellings(const ColumnParts& parts, Column& whole, const Context& context) {
  if (std::ranges::all_of(parts, [](const ColumnPtr& part) { return part->spelling_codes.empty(); })) return;
  JointTexts spellings;
  for (const ColumnPtr& part : parts) spellings.add(part->spellings);
  spellings.merge(context);
  whole.spellings = spellings.texts();
  whole.spelling_codes =
      append_ints(parts, &Column::spelling_codes, -1, spellings.last_code(), -1, [&](const Column& part) {
        return [codes = spellings.codes_of(part.spellings)](auto code) {
          return code < 0 ? -1 : std::int64_t{codes[static_cast<std::size_t>(code)]};
        };
      });
}

Column append_parts(ColumnParts parts, const JointTexts* texts, const Context& context);

// A text that no cell of a part has is null in that part's reading, so any other reading of it comes first.
ColumnPtr append_rereads(const ColumnParts& parts, const JointTexts& texts, const Context& context) {
  ColumnParts readings;
  auto chosen = Buffer<RowId>::zeroed(texts.texts()->size());
  RowId start = 0;
  for (const ColumnPtr& part : parts) {
    const Column& own = *readings.emplace_back(part->reread);
    const std::uint32_t* const codes = texts.codes_of(part->dictionary);
    for (RowId code = 0; code < own.size; ++code) {
      if (own.state(code) != State::null || chosen[codes[code]] == 0) chosen[codes[code]] = start + code + 1;
    }
    start += static_cast<RowId>(own.size);
  }
  for (RowId& row : chosen) --row;
  return share(append_parts(std::move(readings), nullptr, context).take(chosen));
}

Column append_parts(ColumnParts parts, const JointTexts* texts, const Context& context) {
  Column whole{.type = parts.front()->type, .size = rows_in(parts), .style = settle_style(parts)};
  if (texts != nullptr) {
    whole.dictionary = texts->texts();
    whole.ints = append_ints(parts, &Column::ints, 0, texts->last_code(), 0, [&](const Column& part) {
      return [codes = texts->codes_of(part.dictionary)](auto code) { return codes[static_cast<std::size_t>(code)]; };
    });
    if (std::ranges::all_of(parts, [](const ColumnPtr& part) { return part->reread != nullptr; })) {
      whole.reread = append_rereads(parts, *texts, context);
    }
  } else if (whole.type.kind == Kind::floating) {
    whole.reals.reserve(whole.size);
    for (const ColumnPtr& part : parts) whole.reals.append(part->reals);
  } else {
    whole.ints = append_units(parts);
  }

  if (std::ranges::any_of(parts, [](const ColumnPtr& part) { return !part->states.empty(); })) {
    whole.states = Buffer<State>::filled(whole.size, State::value);
    State* out = whole.states.data();
    for (const ColumnPtr& part : parts) {
      std::ranges::copy(part->states, out);
      out += part->size;
      whole.nulls += part->nulls;
      whole.misfits += part->misfits;
    }
  }
  if (std::ranges::any_of(parts, [](const ColumnPtr& part) { return !part->places.empty(); })) {
    whole.places = append_ints(parts, &Column::places, 0, whole.type.scale, whole.type.scale, as_they_are);
  }
  append_spellings(parts, whole, context);
  return whole;
}

// Empty if no table has the column.
ColumnParts parts_of_column(std::span<const Table* const> tables, ColumnId id) {
  const auto found = std::ranges::find_if(tables, [id](const Table* table) { return table->columns[id] != nullptr; });
  if (found == tables.end()) return {};
  const Column& model = *(*found)->columns[id];
  const Field field{.type = model.type, .mostly = model.reread ? std::optional(model.reread->type) : std::nullopt};
  ColumnParts parts;
  for (const Table* table : tables) {
    parts.push_back(table->columns[id] ? table->columns[id] : null_column(field, table->rows));
  }
  return parts;
}

}  // namespace

std::vector<ColumnPtr> append_columns(std::span<const Table* const> tables, const Context& context) {
  std::vector<ColumnParts> parts;
  // Columns whose first parts share a dictionary will share one, and so join on their codes.
  std::map<std::pair<const Dictionary*, const Column*>, std::size_t> group_of_texts;
  std::vector<std::vector<ColumnId>> groups;
  for (ColumnId id = 0; id < tables.front()->columns.size(); ++id) {
    if (parts.emplace_back(parts_of_column(tables, id)).empty()) continue;
    const Column& first = *parts.back().front();
    const auto [group, is_new] =
        group_of_texts.emplace(std::pair(first.dictionary.get(), first.reread.get()), groups.size());
    const bool stands_alone = is_new || first.type.kind != Kind::text || first.reread;
    (stands_alone ? groups.emplace_back() : groups[group->second]).push_back(id);
  }

  std::vector<ColumnPtr> columns(parts.size());
  const auto make = [&](std::size_t group, unsigned) {
    std::optional<JointTexts> texts;
    if (parts[groups[group].front()].front()->type.kind == Kind::text) {
      texts.emplace();
      for (const ColumnId id : groups[group]) {
        for (const ColumnPtr& part : parts[id]) texts->add(part->dictionary);
      }
      texts->merge(context);
    }
    for (const ColumnId id : groups[group]) {
      columns[id] = share(append_parts(std::move(parts[id]), texts ? &*texts : nullptr, context));
    }
  };
  parallel_for(context, groups.size(), make);
  return columns;
}

}  // namespace limno::cluster
