#include "lake/composite_keys.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/diagnostic.h"
#include "lake/key_matches.h"
#include "lake/merge.h"

namespace limno::lake {
namespace {

// The distinct keys of the base table. One that lacks a later part counts for coverage only.
struct Tuples {
  std::vector<ColumnPtr> parts;  // a row for each
  Buffer<RowId> rows;            // of the base table, for each
  Buffer<std::uint8_t> complete;
  std::vector<Column> keys;  // of each part, a row for each complete tuple
  std::size_t base_rows = 0;

  std::size_t count() const { return keys.front().size; }
  double share(std::uint64_t some) const { return static_cast<double>(some) / static_cast<double>(count()); }
};

Tuples distinct_tuples(std::span<const ColumnPtr> key, KeyForm form, const Context& context) {
  std::vector<Column> keys;
  for (const ColumnPtr& part : key) keys.push_back(keys_of(*part, form, context));
  Tuples tuples{.base_rows = keys.front().size};
  DictionaryBuilder seen;
  Buffer<RowId> samples, complete_samples;
  std::vector<std::uint32_t> codes(keys.size());
  for (RowId row = 0; row < tuples.base_rows; ++row) {
    if (row % morsel_rows == 0) context.check_cancelled();
    for (std::size_t part = 0; part < keys.size(); ++part) {
      const bool known = keys[part].state(row) == State::value;
      codes[part] = known ? static_cast<std::uint32_t>(keys[part].ints[row]) : CodedKeys::none;
    }
    if (codes.front() == CodedKeys::none) continue;
    const std::uint32_t tuple =
        seen.intern({reinterpret_cast<const char*>(codes.data()), std::span(codes).size_bytes()});
    if (tuple == samples.size()) {
      const bool complete = std::ranges::find(codes, CodedKeys::none) == codes.end();
      samples.push_back(row);
      if (complete) complete_samples.push_back(row);
      tuples.complete.push_back(complete ? 1 : 0);
      tuples.rows.push_back(0);
    }
    ++tuples.rows[tuple];
  }
  for (const ColumnPtr& part : key) {
    tuples.parts.push_back(share(part->take(samples)));
    tuples.keys.push_back(keys_of(part->take(complete_samples), form, context));
  }
  return tuples;
}

// A column that may hold a later part.
struct Option {
  std::string name;
  Rank bound;  // its score is the share of the tuples whose part it has
};

// A column that holds the first part, and what else its table has.
struct Lead {
  ColumnRef column;
  double containment = 0;                    // by the first part alone
  std::vector<std::vector<Option>> options;  // for each later part, best first
  Rank bound;
};

std::vector<Lead> find_leads(const Index& index, const Tuples& tuples, const Retrieval& retrieval,
                             const Context& context) {
  const std::size_t parts = tuples.keys.size();
  const std::uint64_t least = least_count(retrieval.threshold, tuples.count());
  // A key weighs as much as its tuples, so `query_rows` bounds the tuples that the column's table can have.
  const auto holders_of = [&](std::size_t part) {
    std::vector<Overlap> found = overlaps_of(index, query_keys(tuples.keys[part]), 1, retrieval, context);
    std::erase_if(found, [&](const Overlap& overlap) { return overlap.query_rows < least; });
    return found;
  };
  const auto bound_of = [&](const Overlap& overlap, std::size_t part) {
    return rank_of(index, tuples.share(overlap.query_rows), overlap.column, static_cast<double>(overlap.keys),
                   part < retrieval.names.size() ? retrieval.names[part] : "");
  };

  std::vector<Overlap> firsts = holders_of(0);
  if (retrieval.method != Method::exact) {
    std::set<ColumnRef> pool;
    for (const KeyMatch& match : match_keys(index, query_keys(tuples.keys[0]), retrieval, context)) {
      pool.insert(match.column);
    }
    std::erase_if(firsts, [&](const Overlap& overlap) { return !pool.contains(overlap.column); });
  }
  std::vector<Lead> leads;
  std::multimap<std::uint32_t, std::size_t> leads_of_table;
  for (const Overlap& overlap : firsts) {
    leads_of_table.emplace(overlap.column.table, leads.size());
    leads.push_back({.column = overlap.column,
                     .containment = tuples.share(overlap.query_rows),
                     .options = std::vector<std::vector<Option>>(parts - 1),
                     .bound = bound_of(overlap, 0)});
  }
  for (std::size_t part = 1; part < parts && !leads.empty(); ++part) {
    for (const Overlap& overlap : holders_of(part)) {
      for (auto [at, end] = leads_of_table.equal_range(overlap.column.table); at != end; ++at) {
        Lead& lead = leads[at->second];
        if (lead.column == overlap.column) continue;
        lead.options[part - 1].push_back({index.column(overlap.column).name, bound_of(overlap, part)});
      }
    }
  }
  for (Lead& lead : leads) {
    std::size_t held = 1;
    for (std::vector<Option>& options : lead.options) {
      std::ranges::sort(options, [](const Option& a, const Option& b) { return a.bound < b.bound; });
      held += options.empty() ? 0 : 1;
    }
    lead.bound.score *= static_cast<double>(held) / static_cast<double>(parts);
  }
  std::ranges::sort(leads, [](const Lead& a, const Lead& b) { return a.bound < b.bound; });
  return leads;
}

// By the very join that `augment` would make.
void measure(Candidate& candidate, const Table& table, const Tuples& tuples, const Retrieval& retrieval,
             const Context& context) {
  const Join join{candidate.path, candidate.columns, retrieval.form, retrieval.fuzzy};
  const Merged merged = merge(tuples.parts, table, join, {{.summary = Summary::rows}}, context);
  std::uint64_t found = 0, base_rows = 0, lake_rows = 0;
  for (std::size_t tuple = 0; tuple < tuples.rows.size(); ++tuple) {
    if (merged.matched[tuple] == 0) continue;
    base_rows += tuples.rows[tuple];
    if (tuples.complete[tuple] == 0) continue;
    ++found;
    lake_rows += static_cast<std::uint64_t>(merged.columns.front()->ints[tuple]);
  }
  candidate.containment = tuples.share(found);
  candidate.coverage = static_cast<double>(base_rows) / static_cast<double>(tuples.base_rows);
  candidate.fan_out = static_cast<double>(lake_rows) / static_cast<double>(std::max<std::uint64_t>(found, 1));
}

// Adds each later part in turn, by the column that keeps the most tuples, if that keeps enough of them.
void add_parts(Candidate& best, const Lead& lead, const Table& table, const Tuples& tuples, const Retrieval& retrieval,
               const Context& context) {
  for (std::size_t part = 1; part < best.columns.size(); ++part) {
    const Candidate without = best;
    double to_beat = 0;
    for (const Option& option : lead.options[part - 1]) {
      if (std::min(option.bound.score, without.containment) <= to_beat) break;
      if (std::ranges::find(without.columns, option.name) != without.columns.end()) continue;
      Candidate trial = without;
      trial.columns[part] = option.name;
      measure(trial, table, tuples, retrieval, context);
      if (trial.containment <= to_beat || trial.containment < retrieval.threshold) continue;
      to_beat = trial.containment;
      best = std::move(trial);
    }
  }
  if (!best.coverage) measure(best, table, tuples, retrieval, context);
}

Candidate first_part_of(const Index& index, const Lead& lead) {
  const IndexedColumn column = index.column(lead.column);
  Candidate candidate{.table = lead.column.table,
                      .path = index.path_of(lead.column.table),
                      .columns = std::vector<std::string>(lead.options.size() + 1),
                      .containment = lead.containment,
                      .distinct = column.distinct};
  candidate.columns.front() = column.name;
  return candidate;
}

// The leads are of one table.
std::vector<Candidate> verify(const Index& index, std::span<const Lead* const> leads, const Tuples& tuples,
                              const Retrieval& retrieval, const Context& context) {
  const std::uint32_t number = leads.front()->column.table;
  const bool stale = is_stale(index, number, context);
  std::vector<Candidate> candidates;
  for (const Lead* lead : leads) {
    candidates.push_back(first_part_of(index, *lead));
    candidates.back().stale = stale;
  }
  try {
    const TablePtr table = read_table(index, index.path_of(number), retrieval, context);
    for (std::size_t i = 0; i < leads.size(); ++i) {
      add_parts(candidates[i], *leads[i], *table, tuples, retrieval, context);
    }
  } catch (const Error&) {
    // Of a file that has changed or gone, the index still knows the first part.
    if (!stale) throw;
  }
  return candidates;
}

}  // namespace

std::vector<Candidate> find_composite_candidates(const Index& index, std::span<const ColumnPtr> key,
                                                 const Retrieval& retrieval, const Context& context) {
  const Tuples tuples = distinct_tuples(key, retrieval.form, context);
  if (tuples.count() == 0) return {};
  const std::vector<Lead> leads = find_leads(index, tuples, retrieval, context);

  std::map<Rank, Candidate> best;
  for (std::size_t next = 0; next < leads.size();) {
    // The leads that are verified whatever the others turn out to hold, and a few more to keep the threads busy.
    constexpr std::size_t fewest = 8;
    const std::size_t end = next + std::min(leads.size() - next, std::max(retrieval.top - best.size(), fewest));
    const bool full = best.size() == retrieval.top;
    if (full && best.rbegin()->first < leads[next].bound) break;
    std::vector<std::vector<const Lead*>> tables;
    std::map<std::uint32_t, std::size_t> places;
    for (; next < end; ++next) {
      const auto [place, added] = places.try_emplace(leads[next].column.table, tables.size());
      if (added) tables.emplace_back();
      tables[place->second].push_back(&leads[next]);
    }
    std::vector<std::vector<Candidate>> verified(tables.size());
    parallel_for(context, tables.size(), [&](std::size_t task, unsigned) {
      verified[task] = verify(index, tables[task], tuples, retrieval, context);
    });
    for (std::size_t task = 0; task < tables.size(); ++task) {
      for (std::size_t i = 0; i < tables[task].size(); ++i) {
        Candidate& candidate = verified[task][i];
        if (candidate.containment == 0 || candidate.containment < retrieval.threshold) continue;
        const auto held = key.size() - static_cast<std::size_t>(std::ranges::count(candidate.columns, ""));
        Rank rank = tables[task][i]->bound;
        rank.score = candidate.containment * (static_cast<double>(held) / static_cast<double>(key.size()));
        best.emplace(rank, std::move(candidate));
        if (best.size() > retrieval.top) best.erase(std::prev(best.end()));
      }
    }
  }
  std::vector<Candidate> candidates;
  candidates.reserve(best.size());
  for (auto& [rank, candidate] : best) candidates.push_back(std::move(candidate));
  return candidates;
}

}  // namespace limno::lake
