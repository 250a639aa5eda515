#include "discover/sample.h"

#include <algorithm>
#include <numeric>

namespace limno::discovery {
namespace {

// Gives each place the rank of its key among the distinct keys.
template <typename Key>
void rank_keys(std::vector<std::pair<Key, std::uint32_t>>& keyed, std::span<const RowId> rows, CodedColumn& coded) {
  std::ranges::sort(keyed);
  for (std::size_t at = 0; at < keyed.size(); ++at) {
    const std::uint32_t place = keyed[at].second;
    if (at == 0 || keyed[at].first != keyed[at - 1].first) {
      coded.counts.push_back(0);
      coded.examples.push_back(rows[place]);
    }
    ++coded.counts.back();
    coded.codes[place] = static_cast<Code>(coded.counts.size() - 1);
  }
}

template <typename Key, typename Values>
void rank_cells(const Values& values, std::span<const RowId> rows, CodedColumn& coded) {
  std::vector<std::pair<Key, std::uint32_t>> keyed;
  keyed.reserve(coded.values());
  for (std::uint32_t place = 0; place < rows.size(); ++place) {
    if (coded.codes[place] >= 0) keyed.emplace_back(values[rows[place]], place);
  }
  rank_keys(keyed, rows, coded);
}

// Texts were ranked by their dictionary codes, so that only the distinct ones are compared here.
void order_texts(const Column& column, CodedColumn& coded) {
  std::vector<std::pair<std::string_view, Code>> texts;
  for (const RowId row : coded.examples) {
    texts.emplace_back((*column.dictionary)[static_cast<std::size_t>(column.ints[row])],
                       static_cast<Code>(texts.size()));
  }
  std::ranges::sort(texts);
  const std::vector<std::uint32_t> counts = coded.counts;
  const std::vector<RowId> examples = coded.examples;
  std::vector<Code> rank(texts.size());
  for (std::size_t at = 0; at < texts.size(); ++at) {
    const Code old = texts[at].second;
    rank[old] = static_cast<Code>(at);
    coded.counts[at] = counts[old];
    coded.examples[at] = examples[old];
  }
  for (Code& code : coded.codes) {
    if (code >= 0) code = rank[code];
  }
}

void summarise(CodedColumn& coded) {
  double equal_pairs = 0;
  for (const std::uint32_t count : coded.counts) {
    coded.commonest = std::max<std::size_t>(coded.commonest, count);
    if (count == 1) ++coded.singletons;
    equal_pairs += count * (count - 1.0);
  }
  const auto values = static_cast<double>(coded.values());
  if (values > 1) coded.collision = equal_pairs / (values * (values - 1));
}

}  // namespace

CodedColumn code_column(const Table& table, ColumnId column, std::span<const RowId> rows, const AsideCells& aside) {
  CodedColumn coded;
  const ColumnPtr& cells = table.columns[column];
  const std::span<const RowId> hidden = column < aside.size() ? std::span(aside[column]) : std::span<const RowId>();
  coded.codes.reserve(rows.size());
  for (const RowId row : rows) {
    const State state = cells ? cells->state(row) : State::null;
    if (std::ranges::binary_search(hidden, row)) {
      coded.codes.push_back(aside_code);
      ++coded.set_aside;
    } else if (state == State::value) {
      coded.codes.push_back(0);
    } else {
      coded.codes.push_back(state == State::null ? null_code : misfit_code);
      ++(state == State::null ? coded.nulls : coded.misfits);
    }
  }
  if (coded.values() == 0) return coded;

  if (cells->type.kind == Kind::floating) {
    rank_cells<double>(cells->reals, rows, coded);
  } else if (cells->ints.wide()) {
    rank_cells<Int128>(cells->ints, rows, coded);
  } else {
    cells->ints.visit([&](const auto* values) { rank_cells<std::int64_t>(values, rows, coded); });
  }
  if (cells->type.kind == Kind::text) order_texts(*cells, coded);
  summarise(coded);
  return coded;
}

Sample code_rows(const Table& table, std::vector<RowId> rows, const AsideCells& aside, const Context& context) {
  Sample sample{.rows = std::move(rows)};
  sample.columns.resize(table.schema.size());
  parallel_for(context, sample.columns.size(), [&](std::size_t column, unsigned) {
    sample.columns[column] = code_column(table, static_cast<ColumnId>(column), sample.rows, aside);
  });
  return sample;
}

std::vector<RowId> draw_rows(std::size_t rows, std::size_t wanted, Random& random) {
  std::vector<RowId> drawn;
  if (wanted < rows / 2) {
    std::vector<bool> taken(rows);
    while (drawn.size() < wanted) {
      const RowId row = random.below(rows);
      if (!taken[row]) drawn.push_back(row);
      taken[row] = true;
    }
    return drawn;
  }
  drawn.resize(rows);
  std::iota(drawn.begin(), drawn.end(), RowId{0});
  wanted = std::min(wanted, rows);
  for (std::size_t at = 0; at < wanted; ++at) std::swap(drawn[at], drawn[at + random.below(rows - at)]);
  drawn.resize(wanted);
  return drawn;
}

}  // namespace limno::discovery
