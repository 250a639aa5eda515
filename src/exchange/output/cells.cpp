#include "exchange/output/cells.h"

#include <fmt/format.h>

#include <algorithm>

#include "table/ascii.h"

namespace limno::warehouse {
namespace {

constexpr std::string_view unknown_prefix = "_:n";

// With any backslashes before it, so that the escape can be undone.
bool looks_unknown(std::string_view text) {
  while (text.starts_with('\\')) text.remove_prefix(1);
  return text.size() > unknown_prefix.size() && text.starts_with(unknown_prefix) &&
         std::ranges::all_of(text.substr(unknown_prefix.size()), ascii::is_digit);
}

std::string_view text_at(const Column& column, std::size_t row) {
  const State state = column.state(row);
  if (state == State::misfit) return (*column.spellings)[static_cast<std::size_t>(column.spelling_codes[row])];
  if (state != State::value || column.type.kind != Kind::text) return {};
  return (*column.dictionary)[static_cast<std::size_t>(column.ints[row])];
}

// Unknowns and escaped texts become misfits, whose spellings every writer keeps.
void spell_unknowns(Column& column, std::span<const Term> terms, const UnknownNames& names) {
  Dictionary spellings;
  auto codes = Buffer<std::int64_t>::filled(terms.size(), -1);
  for (std::size_t row = 0; row < terms.size(); ++row) {
    if (is_unknown(terms[row])) {
      codes[row] = spellings.append(names.name(unknown_of(terms[row])));
    } else if (const std::string_view text = text_at(column, row); looks_unknown(text)) {
      codes[row] = spellings.append(fmt::format("\\{}", text));
    } else if (column.state(row) == State::misfit) {
      codes[row] = spellings.append(text);
    }
  }
  if (spellings.size() == 0) return;
  if (column.states.empty()) column.states = Buffer<State>::filled(terms.size(), State::value);
  for (std::size_t row = 0; row < terms.size(); ++row) {
    if (codes[row] >= 0) column.states[row] = State::misfit;
  }
  column.spelling_codes = IntVector::copy_of(std::span<const std::int64_t>(codes));
  column.spellings = std::make_shared<const Dictionary>(std::move(spellings));
  column.count_states();
}

}  // namespace

UnknownNames::UnknownNames(const Instance& instance) : numbers_(Buffer<std::uint32_t>::zeroed(instance.unknowns)) {
  for (const Facts& facts : instance.targets) {
    for (std::size_t row = 0; row < facts.size; ++row) {
      for (const Buffer<Term>& column : facts.columns) {
        if (is_unknown(column[row]) && numbers_[unknown_of(column[row])] == 0) {
          numbers_[unknown_of(column[row])] = ++count_;
        }
      }
    }
  }
}

std::string UnknownNames::name(Unknown unknown) const {
  std::string text(unknown_prefix);
  return number(unknown) == 0 ? text + '?' : text += fmt::format_int(number(unknown)).c_str();
}

OutputColumn CellWriter::describe(const Field& field, std::span<const Term> terms) const {
  if (field.type.kind == Kind::text || std::ranges::any_of(terms, is_unknown)) return {.name = field.name};
  return output_column(field.name, constants_.decode(terms, field.type, context_));
}

ColumnPtr CellWriter::cells(std::span<const Term> terms, Type type) const {
  Column column = constants_.decode(terms, type, context_);
  const bool may_need_spelling = type.kind == Kind::text || !column.states.empty();
  if (names_ != nullptr && may_need_spelling) spell_unknowns(column, terms, *names_);
  return share(std::move(column));
}

}  // namespace limno::warehouse
