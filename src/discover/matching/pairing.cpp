#include "discover/matching/pairing.h"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "match/text_measures.h"

namespace limno::discovery::matching {
namespace {

constexpr std::size_t most_columns = 24, most_probes = 3000, fewest_probes = 100;
constexpr double fair_pool = 15'000;
constexpr double greatest_collision = 0.25;  // above it, agreement says next to nothing

std::string_view text_at(const Column& column, RowId row) {
  return (*column.dictionary)[static_cast<std::size_t>(column.ints[row])];
}

// Distinct integers that fill much of their range were handed out by a counter, so even a duplicate has its own.
bool numbers_rows(const MinedTable& table, ColumnId column) {
  const CodedColumn& coded = table.sample.columns[column];
  if (table.field(column).type.kind != Kind::integer || coded.commonest > 1) return false;
  const Int128 least = table.value(table.sample, column, 0).units;
  const Int128 greatest = table.value(table.sample, column, static_cast<Code>(coded.distinct() - 1)).units;
  return static_cast<double>(greatest) - static_cast<double>(least) < 4 * static_cast<double>(table.source_rows());
}

bool tells_apart(const MinedTable& table, ColumnId column) {
  const CodedColumn& coded = table.sample.columns[column];
  return coded.distinct() > 1 && coded.collision <= greatest_collision && !numbers_rows(table, column);
}

bool share_a_value(const MinedTable& left, const MinedTable& right, const LikeColumns& like) {
  std::unordered_set<std::uint64_t> keys;
  for (const RowId row : left.sample.columns[like.left].examples)
    keys.insert(key_of(*left.table->columns[like.left], row));
  return std::ranges::any_of(right.sample.columns[like.right].examples,
                             [&](RowId row) { return keys.contains(key_of(*right.table->columns[like.right], row)); });
}

double average_length(const MinedTable& table, ColumnId column) {
  if (table.field(column).type.kind != Kind::text) return 0;
  const std::vector<RowId>& examples = table.sample.columns[column].examples;
  double bytes = 0;
  for (const RowId row : examples) bytes += static_cast<double>(text_at(*table.table->columns[column], row).size());
  return bytes / static_cast<double>(examples.size());
}

std::vector<std::string> distinct_words(std::string_view text) {
  std::vector<std::string> words = words_of(text);
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
  return words;
}

// One edit in four letters, or half of the words in common.
class Closeness {
 public:
  bool operator()(std::string_view a, std::string_view b) {
    constexpr std::size_t long_text = 30;
    if (std::max(a.size(), b.size()) > long_text) return shared_words(a, b) >= 0.5;
    x_.clear();
    y_.clear();
    append_code_points(x_, a);
    append_code_points(y_, b);
    const std::size_t most = std::max(x_.size(), y_.size()) / 4;
    if (levenshtein(x_, y_, most) <= most) return true;
    // A short list in another order.
    return std::ranges::count(a, ' ') > 2 && std::ranges::count(b, ' ') > 2 && shared_words(a, b) > 0.6;
  }

 private:
  static double shared_words(std::string_view a, std::string_view b) {
    constexpr std::size_t longest_text = 1000;
    const auto x = distinct_words(a.substr(0, cut(a, longest_text)));
    const auto y = distinct_words(b.substr(0, cut(b, longest_text)));
    return jaccard(count_shared<std::string>(x, y), x.size(), y.size());
  }
  static std::size_t cut(std::string_view text, std::size_t length) {
    return text.size() <= length ? length : text.rfind(' ', length);
  }

  std::u32string x_, y_;
};

}  // namespace

std::uint64_t key_of(const Column& column, RowId row) {
  if (column.type.kind == Kind::text) return std::hash<std::string_view>()(text_at(column, row));
  if (column.type.kind == Kind::floating) return std::bit_cast<std::uint64_t>(column.reals[row]);
  return static_cast<std::uint64_t>(column.ints[row]);
}

Pairing::Pairing(const MinedTable& left_table, const MinedTable& right_table, std::uint64_t seed)
    : left(left_table), right(right_table), seed_(seed) {
  for (ColumnId column = 0; column < left.table->schema.size() && columns.size() < most_columns; ++column) {
    if (!tells_apart(left, column)) continue;
    LikeColumns like{.left = column, .right = column};
    if (!is_self()) {
      const std::vector<ColumnId> named = find_columns(right.table->schema, left.field(column).name);
      if (named.size() != 1) continue;
      like.right = named.front();
      if (right.field(like.right).type != left.field(column).type || !tells_apart(right, like.right)) continue;
      if (!share_a_value(left, right, like)) continue;
    }
    like.collision = std::max(left.sample.columns[column].collision, right.sample.columns[like.right].collision);
    like.length = average_length(left, column);
    columns.push_back(like);
  }
  Random random(seed);
  if (columns.size() > 1) probes = draw_rows(left.table->rows, most_probes, random);
}

std::size_t Pairing::probes_for(double chance) const {
  const double partners = chance * static_cast<double>(right.table->rows) / (is_self() ? 2 : 1);
  if (partners * static_cast<double>(probes.size()) <= fair_pool) return probes.size();
  const auto count = static_cast<std::size_t>(fair_pool / partners);
  return count < fewest_probes ? 0 : count;
}

RowPair Pairing::compare(RowId left_row, RowId right_row) const {
  RowPair pair{.left = left_row, .right = right_row};
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const Column &a = left_column(column), &b = right_column(column);
    if (a.state(left_row) != State::value || b.state(right_row) != State::value) continue;
    pair.compared |= bit(column);
    const bool by_code = a.type.kind == Kind::text && a.dictionary == b.dictionary;
    if (by_code ? a.ints[left_row] == b.ints[right_row] : key_of(a, left_row) == key_of(b, right_row))
      pair.equal |= bit(column);
  }
  pair.close = pair.equal;
  return pair;
}

void Pairing::mark_close(std::span<RowPair> pairs, ColumnBits wanted) const {
  Closeness is_close;
  for (RowPair& pair : pairs) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (columns[column].length == 0 || (wanted & pair.compared & ~pair.close & bit(column)) == 0) continue;
      if (is_close(text_at(left_column(column), pair.left), text_at(right_column(column), pair.right)))
        pair.close |= bit(column);
    }
  }
}

Pool Pairing::equal_pairs(std::size_t column) const {
  Pool pool{.probes = probes_for(columns[column].collision)};
  const Column &ours = left_column(column), &theirs = right_column(column);
  // Within one table the stored numbers will do, and save hashing each text.
  const auto key = [&](const Column& cells, RowId row) {
    return is_self() && cells.type.kind == Kind::text ? static_cast<std::uint64_t>(cells.ints[row])
                                                      : key_of(cells, row);
  };
  std::unordered_map<std::uint64_t, std::vector<RowId>> probes_by_key;
  for (const RowId probe : std::span(probes).first(pool.probes)) {
    if (ours.state(probe) == State::value) probes_by_key[key(ours, probe)].push_back(probe);
  }
  for (RowId row = 0; row < theirs.size && !probes_by_key.empty(); ++row) {
    if (theirs.state(row) != State::value) continue;
    const auto found = probes_by_key.find(key(theirs, row));
    if (found == probes_by_key.end()) continue;
    for (const RowId probe : found->second) {
      if (!is_self() || probe < row) pool.pairs.push_back(compare(probe, row));
    }
    if (pool.pairs.size() > most_pairs) return {};
  }
  return pool;
}

Pool Pairing::random_pairs() const {
  Pool pool{.probes = probes.size()};
  Random random(~seed_);
  for (std::size_t i = 0; i < most_probes / 3; ++i) {
    const RowId probe = probes[i % probes.size()], row = random.below(right.table->rows);
    if (!is_self() || probe != row) pool.pairs.push_back(compare(probe, row));
  }

  return pool;
}

}  // namespace limno::discovery::matching
