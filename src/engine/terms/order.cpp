#include "engine/terms/order.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

#include <cmath>

#include "engine/expression/grouping.h"
#include "engine/terms/functions.h"

namespace limno {
namespace {

using namespace terms;

// A term in brief, so that most comparisons stay in cache. Where two heads differ, they order their terms.
struct Entry {
  std::int64_t head;
  RowId index;
};

std::int64_t head_of(const TermValue& value) {
  if (value.is_number()) return std::isnan(value.real) ? INT64_MIN : expression::key_of(value.as_double());
  return value.sort < Sort::integer ? INT64_MIN : INT64_MAX;
}

// The codes that rows have, each once. `places` becomes the place of each row's code among them.
Buffer<RowId> codes_in_use(const Column& column, Buffer<std::uint32_t>& places) {
  Buffer<std::uint64_t> pairs;
  column.ints.visit([&](const auto* codes) {
    for (std::size_t row = 0; row < column.size; ++row) {
      if (column.state(row) == State::value) pairs.push_back(static_cast<std::uint64_t>(codes[row]) << 32U | row);
    }
  });
  hwy::VQSort(pairs.data(), pairs.size(), hwy::SortAscending());
  Buffer<RowId> codes;
  for (const std::uint64_t pair : pairs) {
    if (codes.empty() || codes.back() != pair >> 32U) codes.push_back(static_cast<RowId>(pair >> 32U));
    places[static_cast<RowId>(pair)] = static_cast<std::uint32_t>(codes.size());
  }
  return codes;
}

}  // namespace

Buffer<std::uint32_t> rank_terms(const Column& terms, const Context& context) {
  // Places count from 1, which leaves 0 for the unbound.
  auto ranks = Buffer<std::uint32_t>::zeroed(terms.size);
  const Buffer<RowId> codes = codes_in_use(terms, ranks);
  const expression::ScratchScope scope;
  Buffer<TermValue> values(codes.size());
  Buffer<Entry> entries(codes.size());
  for (RowId i = 0; i < codes.size(); ++i) {
    if (i % morsel_rows == 0) context.check_cancelled();
    values[i] = read_term((*terms.dictionary)[codes[i]]);
    entries[i] = {head_of(values[i]), i};
  }
  const auto is_before = [&](const Entry& a, const Entry& b) {
    if (a.head != b.head) return a.head < b.head;
    context.check_cancelled();
    return std::is_lt(order_of(values[a.index], values[b.index]));
  };
  std::sort(entries.begin(), entries.end(), is_before);

  auto rank_of_place = Buffer<std::uint32_t>::zeroed(codes.size() + 1);
  std::uint32_t rank = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (i == 0 || is_before(entries[i - 1], entries[i])) ++rank;
    rank_of_place[entries[i].index + 1] = rank;
  }
  for (std::uint32_t& place : ranks) place = rank_of_place[place];
  return ranks;
}

}  // namespace limno
