#include "workspace/storage/join_columns.h"

#include <tuple>

#include "table/calendar.h"
#include "table/merge_dictionaries.h"

namespace limno::storage {
namespace {

bool has_values(const Column& column) { return column.nulls + column.misfits < column.size; }

// A value in a type that is wider as a rule.
Value widened(const Column& column, std::size_t row, Type type) {
  Value value = column.value(row);
  if (value.state != State::value || value.type == type) return value;
  if (type.kind == Kind::text) return Value::of_text(column.spelling(row));
  if (type.kind == Kind::floating && is_number(value.type.kind))
    return Value::floating(to_double(value.units, value.type.scale));
  if (value.type.kind == Kind::date && type.kind == Kind::timestamp) {
    value = Value::exact({Kind::timestamp}, value.units * seconds_per_day);
  }
  const bool alike = value.type.kind == type.kind || (value.type.kind == Kind::integer && type.kind == Kind::decimal);
  if (alike && value.type.scale <= type.scale) {
    const Int128 limit = power_of_ten(max_digits - (type.scale - value.type.scale));
    if (value.units < limit && value.units > -limit) return value;
  }
  return Value::misfit(type, column.spelling(row));
}

// The slow path, for a part whose type or style is not the result's.
ColumnPtr converted(const Column* from, std::size_t size, Type type, std::optional<TimestampStyle> style) {
  ColumnBuilder builder(type);
  for (std::size_t row = 0; row < size; ++row)
    builder.append(from != nullptr ? widened(*from, row, type) : Value::null(type));
  Column column = std::move(builder).finish();
  if (from == nullptr) return share(std::move(column));
  column.style = style;
  column.spelling_codes = {};
  if ((type.kind == Kind::decimal || style) && is_exact(from->type.kind)) {
    column.places = IntVector(size, 0, type.scale);
    for (std::size_t row = 0; row < size; ++row) {
      column.places.set(row, std::min<Int128>(type.scale, from->places.empty() ? from->type.scale : from->places[row]));
    }
  }
  const bool spelt_alike = from->type.kind == type.kind && from->style == style;
  DictionaryBuilder spellings;
  auto codes = Buffer<std::int64_t>::filled(size, -1);
  for (std::size_t row = 0; row < size; ++row) {
    const bool plain = from->spelling_codes.empty() || from->spelling_codes[row] < 0;
    if (plain && spelt_alike && column.state(row) == State::value) continue;
    const std::string spelling = from->spelling(row);
    if (column.state(row) == State::misfit || spelling != column.spelling(row)) codes[row] = spellings.intern(spelling);
  }
  column.spellings = spellings.size() > 0 ? std::move(spellings).finish() : nullptr;
  if (column.spellings) column.spelling_codes = IntVector::copy_of(std::span<const std::int64_t>(codes));
  return share(std::move(column));
}

// The dictionaries of some columns as one.
class JointTexts {
 public:
  void add(const DictionaryPtr& texts) {
    if (texts && std::ranges::count(inputs_, texts) == 0) inputs_.push_back(texts);
  }
  void merge(const Context& context) {
    if (inputs_.size() > 1) {
      merged_ = merge_dictionaries(inputs_, context);
    } else {
      merged_.dictionary = inputs_.empty() ? std::make_shared<const Dictionary>() : inputs_[0];
    }
  }

  const DictionaryPtr& dictionary() const { return merged_.dictionary; }
  Int128 last_code() const { return std::max<std::size_t>(dictionary()->size(), 1) - 1; }
  // Null where codes stay as they are.
  const std::uint32_t* codes_of(const DictionaryPtr& own) const {
    if (inputs_.size() < 2 || !own) return nullptr;
    return merged_.codes_of(static_cast<std::size_t>(std::ranges::find(inputs_, own) - inputs_.begin()));
  }

 private:
  std::vector<DictionaryPtr> inputs_;
  MergedDictionaries merged_;
};

class Joiner {
 public:
  Joiner(const Scatter& scatter, const Context& context) : scatter_(scatter), context_(context) {}

  // Makes every part one of this type, and of one style.
  void conform(std::vector<ColumnPtr>& parts, Type type) const {
    const auto first = std::ranges::find_if(parts, [](const ColumnPtr& part) { return part && has_values(*part); });
    const auto style = first != parts.end() && type.kind == Kind::timestamp ? (*first)->style : std::nullopt;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (parts[i] && parts[i]->type == type && parts[i]->style == style) continue;
      parts[i] = converted(parts[i].get(), size_of(i), type, style);
    }
  }

  Column join(std::span<const ColumnPtr> parts, Type type, const JointTexts* texts) const {
    const std::size_t size = scatter_.rows;
    Column whole{.type = type, .size = size};
    const auto any = [&](auto member) {
      return std::ranges::any_of(parts, [&](const auto& part) { return !((*part).*member).empty(); });
    };
    if (type.kind == Kind::floating) {
      whole.reals = Buffer<double>(size);
    } else if (texts != nullptr) {
      whole.dictionary = texts->dictionary();
      whole.ints = IntVector(size, 0, texts->last_code());
    } else {
      whole.ints = ints_for(parts);
    }
    if (any(&Column::states)) whole.states = Buffer<State>(size);
    if (any(&Column::places)) whole.places = IntVector(size, 0, type.scale);
    JointTexts spellings;
    if (any(&Column::spelling_codes)) {
      for (const ColumnPtr& part : parts) spellings.add(part->spellings);
      spellings.merge(context_);
      whole.spellings = spellings.dictionary();
      whole.spelling_codes = IntVector(size, -1, spellings.last_code());
    }
    for (std::size_t i = 0; i < parts.size() && size > 0; ++i) {
      const Column& part = *parts[i];
      if (part.style) whole.style = part.style;
      move(i, part.reals, whole.reals, 0.0);
      move(i, part.states, whole.states, State::value);
      move(i, part.ints, whole.ints, 0, texts != nullptr ? texts->codes_of(part.dictionary) : nullptr);
      move(i, part.places, whole.places, type.scale, nullptr);
      move(i, part.spelling_codes, whole.spelling_codes, -1, spellings.codes_of(part.spellings));
    }
    whole.count_states();
    return whole;
  }

 private:
  std::size_t size_of(std::size_t part) const {
    return scatter_.is_identity ? scatter_.rows : scatter_.targets[part].size();
  }

  IntVector ints_for(std::span<const ColumnPtr> parts) const {
    std::optional<std::pair<Int128, Int128>> bounds;
    for (const ColumnPtr& part : parts) {
      const Int128 min = part->ints.min(), max = part->ints.max();
      if (part->size == 0) continue;
      bounds = bounds ? std::pair(std::min(bounds->first, min), std::max(bounds->second, max)) : std::pair(min, max);
    }
    return {scatter_.rows, bounds ? bounds->first : 0, bounds ? bounds->second : 0};
  }

  template <typename T, typename Cell>
  void spread(std::size_t part, T* out, Cell cell) const {
    const RowId* const targets = scatter_.is_identity ? nullptr : scatter_.targets[part].data();
    parallel_ranges(context_, size_of(part), [=](std::size_t begin, std::size_t end, unsigned) {
      // Copies, which a store of bytes cannot be taken to change.
      const auto [to, places, value] = std::tuple(out, targets, cell);
      for (std::size_t row = begin; row < end; ++row) {
        const std::size_t target = places != nullptr ? places[row] : row;
        if (target != no_row) to[target] = static_cast<T>(value(row));
      }
    });
  }

  template <typename T>
  void move(std::size_t part, const Buffer<T>& from, Buffer<T>& to, T absent) const {
    if (to.empty()) return;
    spread(part, to.data(), [in = from.empty() ? nullptr : from.data(), absent](std::size_t row) {
      return in != nullptr ? in[row] : absent;
    });
  }

  void move(std::size_t part, const IntVector& from, IntVector& to, int absent, const std::uint32_t* codes) const {
    if (to.empty()) return;
    to.visit([&]<typename T>(T* out) {
      from.visit([&](const auto* values) {
        spread(part, out, [in = from.empty() ? nullptr : values, absent, codes](std::size_t row) {
          if (in == nullptr) return static_cast<T>(absent);
          return codes == nullptr || in[row] < 0 ? static_cast<T>(in[row])
                                                 : static_cast<T>(codes[static_cast<std::size_t>(in[row])]);
        });
      });
    });
  }

  const Scatter& scatter_;
  const Context& context_;
};

// A row for each joint code. A part's reading of a text that none of its rows has may be null, so others' come first.
ColumnPtr join_rereads(std::span<const ColumnPtr> parts, Type type, const JointTexts& texts, const Context& context) {
  const std::size_t size = texts.dictionary()->size();
  if (parts.size() == 1 && parts[0]->reread && parts[0]->reread->type == type &&
      parts[0]->dictionary == texts.dictionary()) {
    return parts[0]->reread;
  }
  Scatter scatter{.rows = size};
  std::vector<ColumnPtr> rereads;
  auto is_read = Buffer<bool>::zeroed(size);
  for (const ColumnPtr& part : parts) {
    if (!part->reread) continue;
    const std::uint32_t* const codes = texts.codes_of(part->dictionary);
    auto targets = Buffer<RowId>::filled(part->reread->size, no_row);
    for (RowId code = 0; code < targets.size(); ++code) {
      const RowId target = codes != nullptr ? codes[code] : code;
      if (part->reread->state(code) != State::null && !std::exchange(is_read[target], true)) targets[code] = target;
    }
    rereads.push_back(part->reread);
    scatter.targets.push_back(std::move(targets));
  }
  Buffer<RowId> unread;
  for (RowId code = 0; code < size; ++code) {
    if (!is_read[code]) unread.push_back(code);
  }
  rereads.emplace_back();
  scatter.targets.push_back(std::move(unread));
  const Joiner joiner(scatter, context);
  joiner.conform(rereads, type);
  return share(joiner.join(rereads, type, nullptr));
}

}  // namespace

void join_columns(std::vector<ColumnParts> columns, const Scatter& scatter, const Context& context) {
  const Joiner joiner(scatter, context);
  JointTexts texts;
  for (ColumnParts& column : columns) {
    joiner.conform(column.parts, column.field->type);
    for (const ColumnPtr& part : column.parts) texts.add(part->dictionary);
  }
  texts.merge(context);
  for (const ColumnParts& column : columns) {
    const Field& field = *column.field;
    const bool is_text = field.type.kind == Kind::text;
    const ColumnPtr reread =
        is_text && field.mostly ? join_rereads(column.parts, *field.mostly, texts, context) : nullptr;
    if (scatter.is_identity &&
        (!is_text || (column.parts[0]->dictionary == texts.dictionary() && column.parts[0]->reread == reread))) {
      *column.result = column.parts[0];
      continue;
    }
    Column whole = joiner.join(column.parts, field.type, is_text ? &texts : nullptr);
    whole.reread = reread;
    *column.result = share(std::move(whole));
  }
}

}  // namespace limno::storage
