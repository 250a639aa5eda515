#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/loaded_file.h"
#include "io/part.h"
#include "table/cell_store.h"

namespace limno {

// The columns of one source, as its files bring them up: what each is called, what the options say of it, and where its
// cells are kept. Names that differ only in letter case are one column, unless one file has both. Safe from any thread.
class ColumnSet {
 public:
  // Throws if an option about types makes no sense.
  explicit ColumnSet(const ReadRequest& request);

  const ReadRequest& request() const { return request_; }

  // The columns of a block of `file`, which calls them `names`.
  std::vector<BlockColumn> enrol(std::span<const std::string> names, const std::string& file);
  // A column that comes from a folder's name.
  BlockColumn enrol_partition(const std::string& name);

  // Frees the cells of a column that is made.
  void release(const std::string& key);

  // Throws if an option names a column that is not among these.
  void check_options_apply_to(const Schema& schema) const;

 private:
  BlockColumn enrol(const std::string& name, std::string folded, bool has_namesake, bool wanted);

  const ReadRequest& request_;
  TypeOptions common_;
  Schema known_columns_;  // of an earlier reading
  std::mutex mutex_;
  std::unordered_map<std::string, std::unique_ptr<CellStore>> stores_;
};

}  // namespace limno
