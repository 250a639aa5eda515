#include "cluster/pieces/survey.h"

#include <algorithm>
#include <array>

#include "io/assemble_column.h"

namespace limno::cluster {
namespace {

void tally_codes(const IntVector& codes, const Dictionary& texts, const Buffer<State>& states,
                 const TypeOptions& options, Tally& tally) {
  auto counts = Buffer<std::uint32_t>::zeroed(texts.size());
  codes.visit([&](const auto* own) {
    for (std::size_t row = 0; row < codes.size(); ++row) {
      if (own[row] >= 0 && (states.empty() || states[row] == State::value))
        ++counts[static_cast<std::size_t>(own[row])];
    }
  });
  ShapeFilter filter;
  for (std::size_t code = 0; code < texts.size(); ++code) {
    if (counts[code] == 0) continue;
    const std::string_view text = texts[code];
    if (!options.declared && filter.is_surely_text(text) && !options.is_null(text) && !options.is_usual_marker(text)) {
      tally.values += counts[code];
    } else {
      tally.add(text, counts[code], options);
    }
  }
}

// Cells that are written the canonical way count alike if they have as many places, and either could or could not be
// read with a point between thousands. So the longest of each such sort stands for all.
class CanonicalCells {
 public:
  explicit CanonicalCells(const Column& column) : column_(column) {
    const int scale = column.type.scale;
    const bool drops_zeros = column.type.kind != Kind::decimal && !column.style;
    const Int128 one = power_of_ten(scale);
    column.ints.visit([&]<typename T>(const T* units) {
      using Wide = std::conditional_t<sizeof(T) == sizeof(Int128), Int128, std::int64_t>;
      for (RowId row = 0; row < column.size; ++row) {
        if (column.state(row) != State::value) continue;
        if (!column.spelling_codes.empty() && column.spelling_codes[row] >= 0) continue;
        const Int128 size = units[row] < 0 ? -Int128{units[row]} : Int128{units[row]};
        int places = column.places.empty() ? scale : static_cast<int>(column.places[row]);
        for (Wide rest = units[row]; drops_zeros && places > 0 && rest % 10 == 0; rest /= 10) --places;
        Sort& sort = places == 3 && size >= one && size / 1000 < one ? two_way_ : by_places_[places];
        if (sort.count++ == 0 || size > sort.size) sort = {size, sort.count, row};
      }
    });
  }

  void add_to(Tally& tally, const TypeOptions& options) const {
    const auto add = [&](const Sort& sort) {
      if (sort.count > 0) tally.add(column_.spelling(sort.longest), sort.count, options);
    };
    std::ranges::for_each(by_places_, add);
    add(two_way_);
  }

 private:
  struct Sort {
    Int128 size = 0;
    std::uint64_t count = 0;
    RowId longest = 0;
  };

  const Column& column_;
  std::array<Sort, max_digits + 1> by_places_;
  Sort two_way_;
};

// Only numbers that a float would blur, or that more places would overflow, can keep a column from a wider type.
void find_long_values(const Column& column, ColumnSurvey& survey) {
  const Int128 short_limit = power_of_ten(15);
  if (!is_number(column.type.kind) || std::max(column.ints.max(), -column.ints.min()) < short_limit) return;
  column.ints.visit([&](const auto* units) {
    for (std::size_t row = 0; row < column.size; ++row) {
      if (column.state(row) != State::value) continue;
      survey.least = std::min<Int128>(survey.least, units[row]);
      survey.most = std::max<Int128>(survey.most, units[row]);
    }
  });
}

}  // namespace

Tally tally_column(const Column& column, const TypeOptions& options) {
  Tally tally;
  if (options.is_plain_text() || column.size == 0) return tally;
  if (column.type.kind == Kind::text) {
    tally_codes(column.ints, *column.dictionary, column.states, options, tally);
    return tally;
  }
  if (!column.spelling_codes.empty()) tally_codes(column.spelling_codes, *column.spellings, {}, options, tally);
  if (column.type.kind != Kind::floating) {
    CanonicalCells(column).add_to(tally, options);
    return tally;
  }
  for (std::size_t row = 0; row < column.size; ++row) {
    if (column.spelling_codes.empty() || column.spelling_codes[row] < 0) tally.add(column.spelling(row), 1, options);
  }
  return tally;
}

Survey survey_portion(std::uint32_t portion, const Table& table, PortionFindings findings, const SourceSpec& spec,
                      const Context& context) {
  Survey survey{.portion = portion, .rows = table.rows, .findings = std::move(findings)};
  const std::vector<ColumnFindings>& found = survey.findings.source.columns;
  if (found.empty()) return survey;
  const std::vector<TypeOptions> options = options_of_columns(spec, table.schema);
  survey.columns.resize(found.size());
  parallel_for(context, found.size(), [&](std::size_t id, unsigned) {
    if (!found[id].is_read) return;
    const Column& column = *table.columns[id];
    ColumnSurvey& own = survey.columns[id];
    own.has_spellings = !column.spelling_codes.empty();
    own.is_blank = column.nulls == column.size && !own.has_spellings;
    // With a reading there is nothing to agree on.
    if (spec.reading || own.is_blank) return;
    if (found[id].method.way != CellMethod::Way::kept) {
      own.tally = tally_column(column, options_for(found[id].method, options[id]));
    }
    if (found[id].has_stored_cells && column.type.kind != Kind::floating) find_long_values(column, own);
  });
  return survey;
}

}  // namespace limno::cluster
