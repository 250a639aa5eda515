#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "lake/search.h"

// What the searches for plain, composite and unknown keys share.
namespace limno::lake {

// The keys of a column that keys_of made, in the order of its dictionary. They point into it.
std::vector<QueryKey> query_keys(const Column& keys);

// The fewest of `all` that make up this share.
std::uint64_t least_count(double share, std::uint64_t all);

TablePtr read_table(const Index& index, const std::string& path, const Retrieval& retrieval, const Context& context);

// Exact or fuzzy, whatever the method.
std::vector<Overlap> overlaps_of(const Index& index, std::span<const QueryKey> keys, std::uint64_t least_keys,
                                 const Retrieval& retrieval, const Context& context);

struct KeyMatch {
  ColumnRef column;
  double containment = 0;
  std::optional<Overlap> overlap;  // unless the containment is an estimate
};

// Every column that reaches the threshold by the method, in no order.
std::vector<KeyMatch> match_keys(const Index& index, std::span<const QueryKey> keys, const Retrieval& retrieval,
                                 const Context& context);

// In lower case and without a plural s: player and id for "PlayerIDs".
std::vector<std::string> words_of_name(std::string_view name);

// From 0 to 1. The table's name may supply words: `customer_id` is just like `id` in customers.csv.
double name_likeness(std::string_view name, std::string_view path, std::string_view column);

// The best sorts first.
struct Rank {
  double score = 0;
  double affinity = 0;
  std::string_view path;
  ColumnId column = 0;

  bool operator<(const Rank& other) const {
    return std::tie(other.score, other.affinity, path, column) < std::tie(score, affinity, other.path, other.column);
  }
};

// For a column that has `shared` keys of the query's column `name`.
Rank rank_of(const Index& index, double score, ColumnRef column, double shared, std::string_view name);

// Whether its file has changed or gone since it was indexed.
bool is_stale(const Index& index, std::uint32_t table, const Context& context);

// The first `retrieval.top` of these matches of a plain key, which has so many `keys` in so many `rows`.
std::vector<Candidate> best_candidates(const Index& index, std::vector<KeyMatch> matches, std::uint64_t keys,
                                       std::uint64_t rows, const Retrieval& retrieval, const Context& context);

}  // namespace limno::lake
