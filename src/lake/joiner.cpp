#include "lake/joiner.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "base/diagnostic.h"
#include "base/text.h"

namespace limno::lake {

Joiner::Joiner(const Index& index, std::vector<ColumnPtr> key, Retrieval retrieval, const Context& context)
    : index_(index), key_(std::move(key)), retrieval_(std::move(retrieval)), context_(context) {
  retrieval_.read_table = [this](const std::string& path) { return table(path); };
}

Joiner::File& Joiner::file(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  return files_[path];
}

TablePtr Joiner::table(const std::string& path) {
  File& kept = file(path);
  const std::scoped_lock lock(kept.mutex);
  if (!kept.table) {
    Context silent = context_;
    silent.on_progress = nullptr;
    const Source source = read_lake_table(index_.lake(), path, silent);
    kept.table = source.table;
    kept.broken_rows = source.broken.size();
  }
  return kept.table;
}

std::vector<std::vector<Candidate>> Joiner::retrieve(std::span<const std::span<const RowId>> samples, Method method) {
  Retrieval retrieval = retrieval_;
  retrieval.method = method;
  std::vector<std::vector<Candidate>> candidates(samples.size());
  std::atomic<std::uint64_t> done = 0;
  parallel_for(context_, samples.size(), [&](std::size_t sample, unsigned) {
    std::vector<ColumnPtr> key;
    key.reserve(key_.size());
    for (const ColumnPtr& part : key_) key.push_back(share(part->take(samples[sample])));
    candidates[sample] = find_candidates(index_, key, retrieval, context_);
    context_.progress("retrieving", ++done, samples.size());
  });
  return candidates;
}

void Joiner::unite_groups(std::span<RowId> groups) {
  Buffer<RowId> parents = rows_below(std::size_t{std::ranges::max(groups)} + 1);
  const auto root_of = [&](RowId group) {
    while (parents[group] != group) group = parents[group] = parents[parents[group]];
    return group;
  };
  for (const Candidate& candidate : find_candidates(index_, key_, retrieval_, context_)) {
    const Join join{candidate.path, {candidate.columns.front()}, retrieval_.form, retrieval_.fuzzy};
    Partners partners;
    try {
      partners = find_partners(std::span(key_).first(1), *table(candidate.path), join, context_);
    } catch (const Error&) {
      if (!candidate.stale) throw;
    }
    auto first_groups = Buffer<RowId>::filled(partners.first_lake_rows.size(), no_row);
    for (std::size_t row = 0; row < partners.group_of_base_row.size(); ++row) {
      if (partners.group_of_base_row[row] == no_row) continue;
      RowId& first = first_groups[partners.group_of_base_row[row]];
      if (first == no_row) first = groups[row];
      const RowId root = root_of(first);
      parents[root_of(groups[row])] = root;
    }
  }
  for (RowId& group : groups) group = root_of(group);
}

void Joiner::merge_all(const std::string& path, Aggregation aggregation) {
  File& kept = file(path);
  for (auto& [how, merged] : kept.merges) {
    if (merged || how.second != aggregation) continue;
    try {
      const TablePtr rows = table(path);
      const Join join{path, how.first, retrieval_.form, retrieval_.fuzzy};
      merged =
          std::make_shared<const Merged>(merge(key_, *rows, join, summaries_of(*rows, join, aggregation), context_));
    } catch (const Error& error) {
      // A table that is as it was indexed can be read, so the cause lies elsewhere: memory, say.
      if (!kept.stale) throw;
      kept.failure = error.what();
    }
  }
  kept.table.reset();
}

std::vector<std::vector<Offer>> Joiner::offer(const std::vector<std::vector<Candidate>>& candidates,
                                              Aggregation aggregation) {
  std::map<std::string, std::uint64_t> sizes;
  for (const auto& sample : candidates) {
    for (const Candidate& candidate : sample) {
      File& kept = file(candidate.path);
      kept.stale = kept.stale || candidate.stale;
      kept.merges.try_emplace({candidate.columns, aggregation});
      if (!sizes.contains(candidate.path)) sizes[candidate.path] = index_.table(candidate.table).stamp.size;
    }
  }
  // The largest go first, so that the threads finish together.
  std::vector<std::pair<std::string, std::uint64_t>> order(sizes.begin(), sizes.end());
  std::ranges::stable_sort(order, std::greater(), [](const auto& entry) { return entry.second; });
  std::atomic<std::uint64_t> done = 0;
  parallel_for(context_, order.size(), [&](std::size_t at, unsigned) {
    merge_all(order[at].first, aggregation);
    context_.progress("merging", ++done, order.size());
  });
  for (auto& [path, kept] : files_) kept.table.reset();

  std::vector<std::vector<Offer>> offers(candidates.size());
  for (std::size_t sample = 0; sample < candidates.size(); ++sample) {
    for (const Candidate& candidate : candidates[sample]) {
      const auto& merged = file(candidate.path).merges.at({candidate.columns, aggregation});
      if (merged) offers[sample].push_back({candidate, merged});
    }
  }
  return offers;
}

std::vector<std::string> Joiner::remarks() const {
  std::vector<std::string> remarks, changed;
  for (const auto& [path, kept] : files_) {
    if (!kept.failure.empty()) {
      remarks.push_back(fmt::format("{} was left out ({}); `limno index` refreshes the index.", path, kept.failure));
    } else if (kept.stale) {
      changed.push_back(path);
    }
  }
  if (changed.empty()) return remarks;
  const std::string others =
      changed.size() > 1 ? " and " + counted(changed.size() - 1, "other table") + " have" : " has";
  remarks.push_back(
      fmt::format("{}{} changed since the lake was indexed, and today's rows were used; "
                  "`limno index` refreshes the index.",
                  changed.front(), others));
  return remarks;
}

}  // namespace limno::lake
