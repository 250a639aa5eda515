#include "lake/fuzzy_overlaps.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "lake/fuzzy.h"
#include "lake/key_matches.h"
#include "match/text_measures.h"

namespace limno::lake {
namespace {

// Retrieval tries the near spellings of so many keys, and then reads at most so many columns.
constexpr std::size_t keys_sampled = 128, columns_read = 100, longest_respelt = 64;

void add_near_spellings(const std::string& key, DictionaryBuilder& spellings) {
  const auto add = [&](std::string_view spelling) {
    std::string normal;
    append_normal_key(normal, spelling);
    if (!normal.empty()) spellings.intern(normal);
  };
  add(key);
  add(without_accents(key));
  const std::vector<std::string> words = words_of(without_accents(key));
  for (const std::string_view gap : {"", " ", "-", "_", "."}) {
    std::string joined;
    for (const std::string& word : words) joined.append(joined.empty() ? "" : gap).append(word);
    add(joined);
  }
  if (key.size() > longest_respelt) return;

  std::vector<std::string_view> characters;
  constexpr std::string_view alphabet = "abcdefghijklmnopqrstuvwxyz .,-'áãäåçćčéèíñóôöøšúüž";
  const auto character_at = [](std::string_view text, std::size_t at) {
    std::size_t end = std::min(at + 1, text.size());
    while (end < text.size() && is_continuation_byte(text[end])) ++end;
    return text.substr(at, end - at);
  };
  for (std::size_t at = 0; at < alphabet.size(); at += characters.back().size()) {
    characters.push_back(character_at(alphabet, at));
  }
  const auto add_changed = [&](std::size_t at, std::size_t size, std::string_view by) {
    add(std::string(key).replace(at, size, by));
  };
  for (std::size_t at = 0; at <= key.size();) {
    const std::string_view own = character_at(key, at), next = character_at(key, at + own.size());
    add_changed(at, own.size(), "");
    add_changed(at, own.size() + next.size(), std::string(next).append(own));
    for (const std::string_view character : characters) {
      add_changed(at, 0, character);
      add_changed(at, own.size(), character);
    }
    at += std::max<std::size_t>(own.size(), 1);
  }
}

// The columns that hold the keys or near spellings of them, those that seem to hold the most first.
std::vector<ColumnRef> promising_columns(const Index& index, std::span<const QueryKey> keys,
                                         std::span<const Overlap> exact, std::uint64_t least_keys,
                                         const Context& context) {
  std::vector<std::string> names;
  for (const QueryKey& key : keys) {
    if (may_match_fuzzily(key.text)) append_normal_key(names.emplace_back(), key.text);
  }
  if (names.empty()) return {};
  std::ranges::sort(names);
  const std::size_t sampled = std::min(names.size(), keys_sampled);
  DictionaryBuilder spellings;
  for (std::size_t i = 0; i < sampled; ++i) add_near_spellings(names[i * names.size() / sampled], spellings);
  std::vector<QueryKey> probes;
  for (std::size_t code = 0; code < spellings.size(); ++code) probes.push_back({spellings[code], 1});

  std::map<ColumnRef, std::uint64_t> guesses;
  for (const Overlap& overlap : index.overlaps(probes, KeyForm::normal, 1, context)) {
    guesses[overlap.column] = overlap.keys * names.size() / sampled;
  }
  for (const Overlap& overlap : exact) {
    guesses[overlap.column] = std::max(guesses[overlap.column], overlap.keys);
    if (overlap.keys == keys.size()) guesses.erase(overlap.column);
  }
  // A guess is rough, and counts no key that is spelt further off.
  constexpr std::uint64_t leeway = 10;
  std::vector<ColumnRef> columns;
  for (const auto& [column, guess] : guesses) {
    if (guess * leeway >= least_keys) columns.push_back(column);
  }
  std::ranges::stable_sort(columns, std::greater(), [&](ColumnRef column) { return guesses.at(column); });
  columns.resize(std::min(columns.size(), columns_read));
  return columns;
}

Overlap measure_overlap(std::span<const QueryKey> keys, const Column& lake_keys, const Context& context) {
  Overlap overlap;
  if (lake_keys.nulls == lake_keys.size) return overlap;
  std::vector<std::string_view> texts;
  for (const QueryKey& key : keys) texts.push_back(key.text);
  const Buffer<RowId> partners = partners_among(texts, lake_keys, context);
  auto rows = Buffer<std::uint32_t>::zeroed(lake_keys.dictionary->size());
  for (std::size_t row = 0; row < lake_keys.size; ++row) {
    if (lake_keys.state(row) == State::value) ++rows[static_cast<std::size_t>(lake_keys.ints[row])];
  }
  for (std::size_t place = 0; place < keys.size(); ++place) {
    if (partners[place] == no_row) continue;
    ++overlap.keys;
    overlap.query_rows += keys[place].rows;
    overlap.lake_rows += rows[partners[place]];
  }
  return overlap;
}

// The columns are of one table. If its file has changed, they keep the index's counts.
std::vector<Overlap> measure_columns(const Index& index, std::span<const ColumnRef> columns,
                                     std::span<const QueryKey> keys, const Retrieval& retrieval,
                                     const Context& context) {
  const std::uint32_t number = columns.front().table;
  if (is_stale(index, number, context)) return {};
  const TablePtr table = read_table(index, index.path_of(number), retrieval, context);
  std::vector<Overlap> overlaps;
  for (const ColumnRef column : columns) {
    const std::vector<ColumnId> ids = find_columns(table->schema, index.column(column).name);
    if (ids.size() != 1) continue;
    overlaps.push_back(measure_overlap(keys, keys_of(*table->columns[ids.front()], retrieval.form, context), context));
    overlaps.back().column = column;
  }
  return overlaps;
}

}  // namespace

std::vector<Overlap> fuzzy_overlaps(const Index& index, std::span<const QueryKey> keys, std::uint64_t least_keys,
                                    const Retrieval& retrieval, const Context& context) {
  const std::vector<Overlap> exact = index.overlaps(keys, retrieval.form, 1, context);
  std::map<ColumnRef, Overlap> found;
  for (const Overlap& overlap : exact) found[overlap.column] = overlap;

  std::vector<ColumnRef> columns = promising_columns(index, keys, exact, least_keys, context);
  std::ranges::sort(columns);
  std::vector<std::vector<ColumnRef>> tables;
  for (const ColumnRef column : columns) {
    if (tables.empty() || tables.back().front().table != column.table) tables.emplace_back();
    tables.back().push_back(column);
  }
  std::vector<std::vector<Overlap>> measured(tables.size());
  parallel_for(context, tables.size(), [&](std::size_t task, unsigned /*worker*/) {
    measured[task] = measure_columns(index, tables[task], keys, retrieval, context);
  });
  for (const std::vector<Overlap>& overlaps : measured) {
    for (const Overlap& overlap : overlaps) found[overlap.column] = overlap;
  }

  std::vector<Overlap> overlaps;
  for (const auto& [column, overlap] : found) {
    if (overlap.keys >= std::max<std::uint64_t>(least_keys, 1)) overlaps.push_back(overlap);
  }
  return overlaps;
}

}  // namespace limno::lake
