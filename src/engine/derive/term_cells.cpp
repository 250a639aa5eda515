#include "engine/derive/term_cells.h"

#include <deque>
#include <utility>

#include "table/term.h"
#include "table/type_cells.h"
#include "table/used_texts.h"

namespace limno {
namespace {

std::string_view text_of(std::string_view term, std::string& scratch) {
  return term.starts_with('_') ? term : split_term(term).text(scratch);
}

// Whether it has values, and they are all IRIs and blank nodes with texts of their own.
bool has_only_names(const Column& terms) {
  if (terms.nulls == terms.size) return false;
  return terms.ints.visit([&](const auto* codes) {
    for (std::size_t row = 0; row < terms.size; ++row) {
      if (terms.state(row) == State::null) continue;
      const std::string_view term = (*terms.dictionary)[static_cast<std::size_t>(codes[row])];
      if (term.starts_with('"') || term.starts_with("<_")) return false;
    }
    return true;
  });
}

// Names stay distinct without their brackets, so nothing is hashed.
Column name_texts(const Column& terms, const Context& context) {
  std::string unused;
  return compact_texts(terms, [&](std::string_view term) { return text_of(term, unused); }, context);
}

// The cells go the way that those of a CSV file do. Most are read where they lie in the dictionary.
TypedColumn type_literals(const Column& terms, TypeOptions options, const Context& context) {
  constexpr std::size_t segment_rows = 8192;
  const std::string padding(cell_padding, '\0');
  CellStore store(std::move(options), context.threads);
  std::vector<Segment> segments((terms.size + segment_rows - 1) / segment_rows);
  std::vector<CellScratch> scratch(context.threads);
  parallel_for(context, segments.size(), [&](std::size_t task, unsigned worker) {
    const std::size_t begin = task * segment_rows;
    std::vector<std::string_view> cells(std::min(segment_rows, terms.size - begin),
                                        std::string_view(padding).substr(0, 0));
    terms.ints.visit([&](const auto* codes) {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (terms.state(begin + i) == State::null) continue;
        cells[i] = (*terms.dictionary)[static_cast<std::size_t>(codes[begin + i])];
        __builtin_prefetch(cells[i].data());
      }
    });
    std::deque<std::string> unescaped;
    std::string text;
    for (std::string_view& cell : cells) {
      if (cell.empty()) continue;
      cell = text_of(cell, text);
      if (cell.data() != text.data()) continue;
      cell = {unescaped.emplace_back(text + padding).data(), text.size()};
    }
    scratch[worker].worker = worker;
    segments[task] = store.add(cells, scratch[worker]);
  });
  return type_cells(store, std::move(segments), false, context);
}

TypeOptions frozen_options(const Field& field, ir::Cells::Notation notation, bool widens) {
  return {.decimal_mark = notation.decimal_comma ? ',' : '.',
          .day_order = notation.month_first ? DayOrder::month_first : DayOrder::day_first,
          .frozen = FrozenType{.type = field.mostly.value_or(field.type),
                               .mostly = field.mostly.has_value(),
                               .integer_may_widen = widens,
                               .keeps_scale = !widens}};
}

}  // namespace

Table type_terms(const Table& terms, const Context& context) {
  Table table{.rows = terms.rows};
  for (ColumnId id = 0; id < terms.columns.size(); ++id) {
    context.check_cancelled();
    const Column& column = *terms.columns[id];
    TypedColumn typed =
        has_only_names(column) ? TypedColumn{name_texts(column, context)} : type_literals(column, {}, context);
    const Inference& inference = typed.inference;
    table.schema.push_back({.name = terms.schema[id].name,
                            .type = typed.column.type,
                            .typing = Typing::inferred,
                            .mostly = inference.mostly ? std::optional(inference.reading.type) : std::nullopt,
                            .untyped = inference.untyped,
                            .ambiguous_dates = inference.ambiguous_dates});
    table.columns.push_back(share(std::move(typed.column)));
  }
  return table;
}

std::vector<ir::Cells::Notation> notations_of(const Table& terms, const Table& typed, const Context& context) {
  std::vector<ir::Cells::Notation> notations(typed.columns.size());
  for (ColumnId id = 0; id < notations.size(); ++id) {
    // Canonical spellings are read alike in any notation.
    if (typed.columns[id]->spelling_codes.empty() && !typed.columns[id]->reread) continue;
    const TextReader reader = type_literals(*terms.columns[id], {}, context).inference.reading;
    notations[id] = {reader.decimal_mark == ',', reader.day_order == DayOrder::month_first};
  }
  return notations;
}

Table type_terms_as(const Table& terms, const Schema& schema, std::span<const ir::Cells::Notation> notations,
                    const Context& context) {
  Table table{.rows = terms.rows, .schema = schema};
  for (ColumnId id = 0; id < schema.size(); ++id) {
    context.check_cancelled();
    const Column& column = *terms.columns[id];
    const TypeOptions options = frozen_options(schema[id], notations[id], false);
    const bool names = options.frozen->type.kind == Kind::text && has_only_names(column);
    table.columns.push_back(
        share(names ? name_texts(column, context) : type_literals(column, options, context).column));
  }
  return table;
}

bool widen_for_terms(const Table& terms, Schema& schema, std::span<ir::Cells::Notation> notations,
                     const Context& context) {
  bool widened = false;
  for (ColumnId id = 0; id < schema.size(); ++id) {
    Field& field = schema[id];
    const ColumnPtr& column = terms.columns[id];
    if (column->nulls == column->size) continue;
    if (field.untyped) {
      const Table first{.rows = terms.rows, .schema = {field}, .columns = {column}};
      const Table typed = type_terms(first, context);
      if (typed.schema.front().untyped) continue;
      field = typed.schema.front();
      notations[id] = notations_of(first, typed, context).front();
      widened = true;
    } else if (Type& type = field.mostly ? *field.mostly : field.type; type.kind != Kind::text) {
      const Type wider =
          type_literals(*column, frozen_options(field, notations[id], true), context).inference.reading.type;
      if (std::exchange(type, wider) != wider) widened = true;
    }
  }
  return widened;
}

Column term_texts(const Column& terms) {
  DictionaryBuilder texts;
  std::string scratch;
  const Buffer<std::uint32_t> codes =
      recode_texts(terms, [&](std::string_view term) { return texts.intern(text_of(term, scratch)); });
  return with_texts(terms, codes, std::move(texts).finish());
}

}  // namespace limno
