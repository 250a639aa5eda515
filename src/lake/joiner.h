#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lake/selector.h"

namespace limno::lake {

// Retrieves and merges for several samples of a base table's rows, making each join once. It never sees a target.
class Joiner {
 public:
  // The index and the context must outlive it.
  Joiner(const Index& index, std::vector<ColumnPtr> key, Retrieval retrieval, const Context& context);

  // For each sample, the candidates that the keys of its rows find.
  std::vector<std::vector<Candidate>> retrieve(std::span<const std::span<const RowId>> samples, Method method);

  // Makes one group of all whose keys find the same partner in some table, as fuzzy spellings of one name do.
  // Otherwise a model could be tested on the very row of the lake that it has learnt by heart.
  void unite_groups(std::span<RowId> groups);

  // The same candidates, merged for every row. One whose table can no longer be read or joined is left out.
  std::vector<std::vector<Offer>> offer(const std::vector<std::vector<Candidate>>& candidates, Aggregation aggregation);

  // Of the tables that have changed or were left out.
  std::vector<std::string> remarks() const;
  // Of a table that has been merged.
  std::size_t broken_rows(const std::string& path) const { return files_.at(path).broken_rows; }

 private:
  struct File {
    std::mutex mutex;
    TablePtr table;  // let go once it is merged, so that only small summaries pile up
    std::size_t broken_rows = 0;
    bool stale = false;
    std::string failure;
    std::map<std::pair<std::vector<std::string>, Aggregation>, std::shared_ptr<const Merged>> merges;
  };

  File& file(const std::string& path);
  TablePtr table(const std::string& path);
  void merge_all(const std::string& path, Aggregation aggregation);

  const Index& index_;
  std::vector<ColumnPtr> key_;
  Retrieval retrieval_;
  const Context& context_;
  std::mutex mutex_;  // of the map itself
  std::map<std::string, File> files_;
};

}  // namespace limno::lake
