#include "lake/tabulate/statements.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/derive/term_cells.h"
#include "lake/tabulate/names.h"
#include "table/term.h"
#include "table/used_texts.h"

namespace limno::lake {
namespace {

struct NumberedTerms {
  Buffer<std::uint32_t> of_row;
  Buffer<std::string_view> terms;
};

NumberedTerms number_by_first_sight(const Column& column) {
  NumberedTerms numbered{.of_row = Buffer<std::uint32_t>(column.size)};
  if (column.size == 0) return numbered;
  auto number_of = Buffer<std::uint32_t>::filled(column.dictionary->size(), no_row);
  column.ints.visit([&](const auto* codes) {
    for (std::size_t row = 0; row < column.size; ++row) {
      const auto code = static_cast<std::size_t>(codes[row]);
      if (number_of[code] == no_row) {
        number_of[code] = static_cast<std::uint32_t>(numbered.terms.size());
        numbered.terms.push_back((*column.dictionary)[code]);
      }
      numbered.of_row[row] = number_of[code];
    }
  });
  return numbered;
}

// `code_of` gives a code in `texts`, or `no_row` for a null.
template <typename CodeOf, typename Texts>
ColumnPtr coded_column(std::span<const RowId> triples, const CodeOf& code_of, const Texts& texts) {
  Column column{.size = triples.size(), .states = Buffer<State>(triples.size())};
  Buffer<std::uint32_t> codes(triples.size());
  for (std::size_t row = 0; row < triples.size(); ++row) {
    const std::uint32_t code = triples[row] == no_row ? no_row : code_of(triples[row]);
    column.states[row] = code == no_row ? State::null : State::value;
    codes[row] = code == no_row ? 0 : code;
  }
  column.count_states();
  set_texts(column, codes, texts());
  return share(std::move(column));
}

ColumnPtr texts_at(const Column& texts, std::span<const RowId> triples) {
  return coded_column(
      triples, [&](RowId triple) { return static_cast<std::uint32_t>(texts.ints[triple]); },
      [&] { return texts.dictionary; });
}

}  // namespace

GroupedRows::GroupedRows(std::span<const RowId> rows, std::span<const std::uint32_t> group_of, std::size_t groups)
    : starts_(Buffer<RowId>::zeroed(groups + 1)), rows_(rows.size()) {
  for (const std::uint32_t group : group_of) ++starts_[group];
  std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
  for (std::size_t i = rows.size(); i-- > 0;) rows_[--starts_[group_of[i]]] = rows[i];
}

Statements::Statements(const Table& graph, const Context& context) : graph_(graph), distinct_(rows_below(graph.rows)) {
  parallel_for(context, 2, [&](std::size_t task, unsigned /*worker*/) {
    (task == 0 ? object_texts_ : subject_texts_) =
        term_texts(*graph.columns[task == 0 ? object_column : subject_column]);
  });

  NumberedTerms predicates = number_by_first_sight(*graph.columns[predicate_column]);
  std::vector<std::string> names = name_terms(predicates.terms, Prefixes(graph.graph->prefixes), subject_heading);
  for (std::size_t i = 0; i < names.size(); ++i) predicates_.push_back({predicates.terms[i], std::move(names[i])});
  predicate_of_ = std::move(predicates.of_row);

  const NumberedTerms subjects = number_by_first_sight(*graph.columns[subject_column]);
  by_subject_ = GroupedRows(distinct_, subjects.of_row, subjects.terms.size());
  if (graph.graph->has_named_graphs) drop_repeats(subjects.of_row, context);
}

void Statements::drop_repeats(std::span<const std::uint32_t> subject_of, const Context& context) {
  const IntVector& objects = graph_.columns[object_column]->ints;
  const auto claim_of = [&](RowId triple) {
    return std::pair(predicate_of_[triple], static_cast<std::uint32_t>(objects[triple]));
  };
  auto repeats = Buffer<bool>::zeroed(graph_.rows);
  parallel_ranges(context, by_subject_.size(), [&](std::size_t begin, std::size_t end, unsigned /*worker*/) {
    Buffer<RowId> triples;
    for (std::size_t subject = begin; subject < end; ++subject) {
      triples.clear();
      triples.append(by_subject_[subject]);
      std::ranges::sort(triples, {}, [&](RowId triple) { return std::pair(claim_of(triple), triple); });
      for (std::size_t i = 1; i < triples.size(); ++i) {
        repeats[triples[i]] = claim_of(triples[i]) == claim_of(triples[i - 1]);
      }
    }
  });
  distinct_.clear();
  Buffer<std::uint32_t> subjects;
  for (RowId triple = 0; triple < graph_.rows; ++triple) {
    if (repeats[triple]) continue;
    distinct_.push_back(triple);
    subjects.push_back(subject_of[triple]);
  }
  by_subject_ = GroupedRows(distinct_, subjects, by_subject_.size());
}

std::string_view Statements::object_of(RowId triple) const {
  const Column& terms = *graph_.columns[object_column];
  return (*terms.dictionary)[static_cast<std::size_t>(terms.ints[triple])];
}

std::string_view Statements::language_of(RowId triple) const {
  const std::string_view term = object_of(triple);
  const bool has_none = !term.starts_with('"') || term.ends_with('"') || term.ends_with('>');
  return has_none ? std::string_view() : split_term(term).language;
}

ColumnPtr Statements::subjects(std::span<const RowId> triples) const { return texts_at(subject_texts_, triples); }

ColumnPtr Statements::objects(std::span<const RowId> triples) const { return texts_at(object_texts_, triples); }

ColumnPtr Statements::languages(std::span<const RowId> triples) const {
  DictionaryBuilder tags;
  const auto code_of = [&](RowId triple) {
    const std::string_view tag = language_of(triple);
    return tag.empty() ? no_row : tags.intern(tag);
  };
  return coded_column(triples, code_of, [&] { return std::move(tags).finish(); });
}

std::string bare_term(std::string_view term) {
  return std::string(term.starts_with('<') ? split_term(term).body : term);
}

}  // namespace limno::lake
