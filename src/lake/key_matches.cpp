#include "lake/key_matches.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "lake/fuzzy_overlaps.h"
#include "match/text_measures.h"

namespace limno::lake {
namespace {

double share_of(std::uint64_t part, std::uint64_t all) { return static_cast<double>(part) / static_cast<double>(all); }

}  // namespace

std::vector<QueryKey> query_keys(const Column& keys) {
  if (keys.nulls == keys.size) return {};
  std::vector<QueryKey> counted(keys.dictionary->size());
  for (std::size_t code = 0; code < counted.size(); ++code) counted[code].text = (*keys.dictionary)[code];
  keys.ints.visit([&](const auto* codes) {
    for (std::size_t row = 0; row < keys.size; ++row) {
      if (keys.state(row) == State::value) ++counted[static_cast<std::size_t>(codes[row])].rows;
    }
  });
  return counted;
}

std::uint64_t least_count(double share, std::uint64_t all) {
  // The product may be a little off, as 0.07 × 100 is.
  auto count = static_cast<std::uint64_t>(share * static_cast<double>(all));
  if (share_of(count, all) < share) ++count;
  return std::max<std::uint64_t>(count, 1);
}

TablePtr read_table(const Index& index, const std::string& path, const Retrieval& retrieval, const Context& context) {
  return retrieval.read_table ? retrieval.read_table(path) : read_lake_table(index.lake(), path, context).table;
}

std::vector<Overlap> overlaps_of(const Index& index, std::span<const QueryKey> keys, std::uint64_t least_keys,
                                 const Retrieval& retrieval, const Context& context) {
  if (retrieval.fuzzy) return fuzzy_overlaps(index, keys, least_keys, retrieval, context);
  return index.overlaps(keys, retrieval.form, least_keys, context);
}

std::vector<KeyMatch> match_keys(const Index& index, std::span<const QueryKey> keys, const Retrieval& retrieval,
                                 const Context& context) {
  if (keys.empty()) return {};
  const Method method = retrieval.fuzzy ? Method::exact : retrieval.method;
  std::vector<KeyMatch> matches;
  std::set<ColumnRef> pool;
  if (method != Method::exact) {
    for (const Estimate& estimate : index.estimates(keys, retrieval.form, retrieval.threshold, context)) {
      if (method == Method::hybrid) {
        pool.insert(estimate.column);
      } else if (estimate.containment >= retrieval.threshold) {
        matches.push_back({estimate.column, estimate.containment});
      }
    }
    if (pool.empty()) return matches;
  }
  const std::uint64_t least = least_count(retrieval.threshold, keys.size());
  for (const Overlap& overlap : overlaps_of(index, keys, least, retrieval, context)) {
    if (method == Method::hybrid && !pool.contains(overlap.column)) continue;
    matches.push_back({overlap.column, share_of(overlap.keys, keys.size()), overlap});
  }
  return matches;
}

std::vector<std::string> words_of_name(std::string_view name) {
  std::string spaced;
  for (const char c : name) {
    const bool hump = c >= 'A' && c <= 'Z' && !spaced.empty() && spaced.back() >= 'a' && spaced.back() <= 'z';
    if (hump) spaced += ' ';
    spaced += c;
  }
  std::vector<std::string> words = words_of(spaced);
  for (std::string& word : words) {
    if (word.size() > 2 && word.ends_with('s')) word.pop_back();
  }
  return words;
}

double name_likeness(std::string_view name, std::string_view path, std::string_view column) {
  const std::vector<std::string> ours = words_of_name(name), theirs = words_of_name(column);
  const auto joined = [](const std::vector<std::string>& words) {
    std::string text;
    for (const std::string& word : words) text += word;
    return text;
  };
  if (ours.empty() || theirs.empty()) return 0;
  if (joined(ours) == joined(theirs)) return 1;
  const auto count_in = [&](const std::vector<std::string>& words) {
    return static_cast<std::size_t>(std::ranges::count_if(
        ours, [&](const std::string& word) { return std::ranges::find(words, word) != words.end(); }));
  };
  const std::size_t in_column = count_in(theirs);
  if (in_column == 0) return 0;
  const std::size_t shared =
      count_in(words_of_name(std::filesystem::path(path).stem().string().append(" ").append(column)));
  return std::min(1.0, share_of(2 * shared, ours.size() + theirs.size() + shared - in_column));
}

// Any long run of integers holds all of a short one, so containment alone cannot tell a key from a row number. A column
// that is about the same things has few other keys. A name is weaker evidence, as half the lake has an `id`.
Rank rank_of(const Index& index, double score, ColumnRef column, double shared, std::string_view name) {
  const IndexedColumn theirs = index.column(column);
  const std::string& path = index.path_of(column.table);
  const double specificity = shared / std::max(shared, static_cast<double>(theirs.distinct));
  return {score, specificity + name_likeness(name, path, theirs.name) / 2, path, column.column};
}

bool is_stale(const Index& index, std::uint32_t table, const Context& context) {
  return has_changed(index.lake() / index.path_of(table), index.table(table).stamp, context);
}

std::vector<Candidate> best_candidates(const Index& index, std::vector<KeyMatch> matches, std::uint64_t keys,
                                       std::uint64_t rows, const Retrieval& retrieval, const Context& context) {
  const std::size_t count = std::min(retrieval.top, matches.size());
  if (count == 0) return {};
  std::ranges::sort(matches, std::greater(), &KeyMatch::containment);
  const std::string name = retrieval.names.empty() ? "" : retrieval.names.front();
  std::vector<std::pair<Rank, const KeyMatch*>> ranked;
  for (const KeyMatch& match : matches) {
    if (match.containment < matches[count - 1].containment) break;
    context.check_cancelled();
    const double shared = std::round(match.containment * static_cast<double>(keys));
    ranked.emplace_back(rank_of(index, match.containment, match.column, shared, name), &match);
  }
  std::ranges::sort(ranked, [](const auto& a, const auto& b) { return a.first < b.first; });

  std::vector<Candidate> candidates;
  std::map<std::uint32_t, bool> stale;
  for (const auto& [place, match] : std::span(ranked).first(count)) {
    const IndexedColumn column = index.column(match->column);
    const auto [known, is_new] = stale.try_emplace(match->column.table);
    if (is_new) known->second = is_stale(index, match->column.table, context);
    Candidate candidate{.table = match->column.table,
                        .path = std::string(place.path),
                        .columns = {column.name},
                        .containment = match->containment,
                        .distinct = column.distinct,
                        .stale = known->second};
    if (const std::optional<Overlap>& overlap = match->overlap) {
      candidate.coverage = share_of(overlap->query_rows, rows);
      candidate.fan_out = share_of(overlap->lake_rows, overlap->keys);
    }
    candidates.push_back(std::move(candidate));
  }
  return candidates;
}

}  // namespace limno::lake
