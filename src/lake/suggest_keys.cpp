#include "lake/suggest_keys.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

#include "lake/key_matches.h"

namespace limno::lake {
namespace {

template <typename Number>
std::optional<Number> read_whole(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// Ids that a program has written as floats end in ".0".
std::optional<std::int64_t> read_id(std::string_view text) {
  return read_whole<std::int64_t>(text.ends_with(".0") ? text.substr(0, text.size() - 2) : text);
}

// Such as 1.5, 12% and $1,200.
bool is_quantity(std::string_view text) {
  std::string bare(text);
  std::erase_if(bare, [](char c) { return c == '%' || c == '$' || c == ',' || c == '+'; });
  const std::optional<double> number = read_whole<double>(bare);
  return number && std::isfinite(*number);
}

enum class Nature : std::uint8_t {
  measure,   // or a flag: never a key
  name,      // texts and dates seldom agree by accident
  code,      // integers that are long and scattered, as postal codes are
  counting,  // other integers: ids, but also years, counts and row numbers
};

Nature nature_of(const Column& column, std::span<const QueryKey> keys) {
  const Kind kind = column.type.kind;
  if (keys.size() < 3 || kind == Kind::boolean || kind == Kind::time || kind == Kind::duration) return Nature::measure;
  std::size_t integers = 0, quantities = 0;
  std::int64_t least = INT64_MAX, most = INT64_MIN;
  for (const QueryKey& key : keys) {
    const std::string_view text = key.text;
    if (const std::optional<std::int64_t> integer = read_id(text)) {
      ++integers;
      least = std::min(least, *integer);
      most = std::max(most, *integer);
    } else if (text.find_first_not_of("0123456789") != std::string_view::npos && is_quantity(text)) {
      ++quantities;
    }
  }
  if (2 * (integers + quantities) <= keys.size()) return Nature::name;
  if (quantities > 0 && (kind != Kind::text || 10 * quantities > integers)) return Nature::measure;
  const double range = static_cast<double>(most) - static_cast<double>(least);
  return least >= 100 && range >= 4 * static_cast<double>(keys.size()) ? Nature::code : Nature::counting;
}

template <std::size_t Size>
bool is_among(const std::array<std::string_view, Size>& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

// As `id`, `row number` and `Unnamed: 0` do not.
bool says_of_what(std::string_view name) {
  static constexpr std::array<std::string_view, 13> empty_words = {
      "id", "index", "idx", "key", "row", "no", "nr", "num", "number", "rank", "unnamed", "column", "field"};
  return std::ranges::any_of(words_of_name(name), [](const std::string& word) {
    return word.size() > 1 && !is_among(empty_words, word) && !read_whole<std::int64_t>(word);
  });
}

bool names_a_key(std::string_view name) {
  static constexpr std::array<std::string_view, 5> key_words = {"id", "key", "code", "year", "zip"};
  return std::ranges::any_of(words_of_name(name), [](const std::string& word) { return is_among(key_words, word); });
}

bool hardly_repeats(std::uint64_t distinct, std::uint64_t values) { return 10 * distinct >= 9 * values; }

// The columns that lack the integers that these keys skip. An unrelated column is as likely to hold the gap after a key
// as the key itself. Round numbers are left out, as all measures favour them.
std::set<ColumnRef> columns_with_same_gaps(const Index& index, std::span<const QueryKey> keys, const Context& context) {
  constexpr std::size_t most_probes = 512, least_hits = 10, least_odds = 4;
  std::vector<std::int64_t> integers, edges;
  for (const QueryKey& key : keys) {
    if (const std::optional<std::int64_t> integer = read_id(key.text)) integers.push_back(*integer);
  }
  std::ranges::sort(integers);
  for (std::size_t i = 0; i + 1 < integers.size(); ++i) {
    if (integers[i] % 5 != 0 && integers[i] < integers[i + 1] && integers[i] + 1 < integers[i + 1])
      edges.push_back(integers[i]);
  }
  const auto hits_at = [&](std::int64_t offset) {
    const std::size_t count = std::min(edges.size(), most_probes);
    std::vector<std::string> texts(count);
    std::vector<QueryKey> probes(count);
    for (std::size_t i = 0; i < count; ++i) {
      texts[i] = std::to_string(edges[i * edges.size() / count] + offset);
      probes[i] = {texts[i], 1};
    }
    std::map<ColumnRef, std::uint64_t> hits;
    for (const Overlap& overlap : index.overlaps(probes, KeyForm::normal, 1, context))
      hits[overlap.column] = overlap.keys;
    return hits;
  };
  std::map<ColumnRef, std::uint64_t> gap_hits = hits_at(1);
  std::set<ColumnRef> columns;
  for (const auto& [column, hits] : hits_at(0)) {
    if (hits >= least_hits && hits >= least_odds * (gap_hits[column] + 1)) columns.insert(column);
  }
  return columns;
}

// One column of the base table.
class Key {
 public:
  Key(const Table& base, ColumnId column, KeyForm form, const Context& context)
      : table_(base.name),
        name_(base.schema[column].name),
        column_(keys_of(*base.columns[column], form, context)),
        keys_(query_keys(column_)),
        nature_(nature_of(*base.columns[column], keys_)) {}

  std::span<const QueryKey> keys() const { return keys_; }
  Nature nature() const { return nature_; }

  bool is_unique() const { return hardly_repeats(keys_.size(), column_.size - column_.nulls); }

  // Among the rows that have both.
  std::uint64_t distinct_pairs_with(const Key& other) const {
    Buffer<std::uint64_t> pairs;
    for (std::size_t row = 0; row < column_.size; ++row) {
      if (column_.state(row) != State::value || other.column_.state(row) != State::value) continue;
      pairs.push_back(static_cast<std::uint64_t>(column_.ints[row]) << 32U |
                      static_cast<std::uint64_t>(other.column_.ints[row]));
    }
    std::sort(pairs.begin(), pairs.end());
    return static_cast<std::uint64_t>(std::unique(pairs.begin(), pairs.end()) - pairs.begin());
  }

  // Integers need more evidence than their overlap.
  bool is_plausible(const KeyMatch& match, const Index& index, bool same_gaps) const {
    const IndexedColumn theirs = index.column(match.column);
    const double shared = match.containment * static_cast<double>(keys_.size());
    if (shared < 2.5) return false;
    if (nature_ == Nature::name) return true;
    const bool unique = is_unique() || hardly_repeats(theirs.distinct, theirs.values);
    if (same_gaps && (unique || shared >= 100)) return true;
    // The `id` of customers.csv is what others call `customer_id`.
    const std::string name = says_of_what(name_) ? name_ : table_ + ' ' + name_;
    const double likeness = name_likeness(name, index.path_of(match.column.table), theirs.name);
    if (nature_ == Nature::counting) return likeness >= 0.8 && says_of_what(name) && (unique || names_a_key(name));
    const bool same_things = shared >= 10 && 2 * shared >= static_cast<double>(theirs.distinct);
    return (likeness >= 0.5 && (unique || names_a_key(name))) || (same_things && (unique || shared >= 100));
  }

 private:
  std::string table_, name_;
  Column column_;
  std::vector<QueryKey> keys_;  // they point into `column_`
  Nature nature_;
};

// A key that repeats, such as a country, may identify the rows together with another column, such as a year.
std::optional<SuggestedKey> suggest_pair(const Index& index, const Table& base, ColumnId first,
                                         std::string_view own_path, Retrieval retrieval, const Context& context) {
  constexpr std::size_t most_tries = 3;
  const Key lead(base, first, retrieval.form, context);
  if (lead.is_unique()) return std::nullopt;
  const std::size_t top = retrieval.top;
  if (top < SIZE_MAX) ++retrieval.top;  // one may be the base table
  for (std::size_t second = 0, tries = 0; second < base.schema.size() && tries < most_tries; ++second) {
    const Key other(base, second, retrieval.form, context);
    if (other.nature() == Nature::measure || 2 * other.keys().size() > base.rows) continue;
    const std::uint64_t pairs = lead.distinct_pairs_with(other);
    if (100 * pairs < 99 * std::uint64_t{base.rows}) continue;
    ++tries;
    retrieval.names = {base.schema[first].name, base.schema[second].name};
    std::vector<Candidate> candidates =
        find_candidates(index, std::array{base.columns[first], base.columns[second]}, retrieval, context);
    std::erase_if(candidates,
                  [&](const Candidate& found) { return found.columns.back().empty() || found.path == own_path; });
    if (candidates.empty()) continue;
    candidates.resize(std::min(candidates.size(), top));
    return SuggestedKey{retrieval.names[0] + ',' + retrieval.names[1], pairs, std::move(candidates)};
  }
  return std::nullopt;
}

}  // namespace

std::vector<SuggestedKey> suggest_keys(const Index& index, const Table& base, std::string_view own_path,
                                       const Retrieval& retrieval, const Context& context) {
  std::vector<SuggestedKey> suggestions;
  for (ColumnId column = 0; column < base.schema.size(); ++column) {
    context.check_cancelled();
    context.progress("searching", column, base.schema.size());
    const Key key(base, column, retrieval.form, context);
    if (key.nature() == Nature::measure) continue;
    Retrieval named = retrieval;
    named.names = {base.schema[column].name};
    std::vector<KeyMatch> matches = match_keys(index, key.keys(), named, context);
    std::set<ColumnRef> same_gaps;
    if (key.nature() != Nature::name && !matches.empty())
      same_gaps = columns_with_same_gaps(index, key.keys(), context);
    std::erase_if(matches, [&](const KeyMatch& match) {
      return index.path_of(match.column.table) == own_path ||
             !key.is_plausible(match, index, same_gaps.contains(match.column));
    });
    if (matches.empty()) continue;
    suggestions.push_back({named.names.front(), key.keys().size(),
                           best_candidates(index, std::move(matches), key.keys().size(), base.rows, named, context)});
  }
  if (suggestions.empty()) return suggestions;
  std::ranges::stable_sort(suggestions, std::greater(), [](const SuggestedKey& suggestion) {
    return suggestion.candidates.front().containment * static_cast<double>(suggestion.distinct);
  });
  const ColumnId best = find_columns(base.schema, suggestions.front().column).front();
  if (std::optional<SuggestedKey> pair = suggest_pair(index, base, best, own_path, retrieval, context)) {
    suggestions.insert(suggestions.begin(), std::move(*pair));
  }
  return suggestions;
}

}  // namespace limno::lake
