#include "discover/denial/quantities.h"

#include <algorithm>

namespace limno::discovery::denial {
namespace {

constexpr std::size_t rows_to_judge_by = 2'000;

// Nobody writes an amount as 007.
bool is_padded(const MinedTable& table, ColumnId column) {
  const std::vector<RowId>& examples = table.sample.columns[column].examples;
  const auto padded = [&](RowId row) {
    const std::string text = table.table->columns[column]->spelling(row);
    return text.size() > 1 && text[0] == '0';
  };
  // The least values need it most, and one alone may be a slip.
  return examples.size() > 2 && padded(examples[1]) && padded(examples[2]);
}

// Different in nearly every row, and either without gaps or rising through the file.
bool is_serial(const MinedTable& table, ColumnId column) {
  const CodedColumn& coded = table.sample.columns[column];
  if (coded.distinct() < 0.95 * static_cast<double>(coded.values())) return false;
  const auto value = [&](std::size_t code) {
    return to_double(table.value(table.sample, column, static_cast<Code>(code)).units, 0);
  };
  // The middle half is safe from stray values. Its values may be near each other by chance in a sparse sample, but
  // then a sample has repeats.
  const double span = 2 * (value(coded.distinct() * 3 / 4) - value(coded.distinct() / 4));
  const bool repeats = coded.distinct() < 0.999 * static_cast<double>(coded.values());
  if (span <= 1.25 * static_cast<double>(table.source_rows()) && (table.is_whole() || !repeats)) return true;
  std::size_t falls = 0;
  Code last = 0;
  for (const Code code : coded.codes) {
    if (code < 0) continue;
    if (code < last) ++falls;
    last = code;
  }
  return falls <= coded.values() / 20;
}

// The number stands for the text: rows with the same number have the same text, and a text has few numbers.
bool stands_for(const Search& search, ColumnId number, ColumnId text) {
  const CodedColumn& numbers = search.table.sample.columns[number];
  const double collision = search.table.sample.columns[text].collision;
  if (collision > 0.5 || collision > 3 * numbers.collision) return false;
  std::vector<Code> last(numbers.distinct(), null_code);
  std::size_t repeats = 0, agreed = 0;
  for (Place place = 0; place < std::min(search.sample.size, rows_to_judge_by); ++place) {
    const Code code = search.sample.codes[number][place], label = search.sample.codes[text][place];
    if (code < 0 || label < 0) continue;
    if (last[code] >= 0) ++repeats;
    if (last[code] == label) ++agreed;
    last[code] = label;
  }
  return repeats >= 10 && agreed >= 0.8 * static_cast<double>(repeats);
}

bool is_code(Search& search, ColumnId column) {
  if (is_padded(search.table, column) || is_serial(search.table, column)) return true;
  for (ColumnId text = 0; text < search.sample.codes.size(); ++text) {
    if (search.kind(text) == Kind::text && search.spend(rows_to_judge_by) && stands_for(search, column, text))
      return true;
  }
  return false;
}

}  // namespace

std::vector<ColumnId> find_quantities(Search& search) {
  std::vector<ColumnId> quantities;
  for (ColumnId column = 0; column < search.sample.codes.size(); ++column) {
    const Kind kind = search.kind(column);
    if (!(is_number(kind) || is_temporal(kind)) || search.table.sample.columns[column].distinct() < 3) continue;
    if (kind != Kind::integer || !is_code(search, column)) quantities.push_back(column);
  }
  return quantities;
}

}  // namespace limno::discovery::denial
