#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "learn/sqlite.h"

namespace limno::storage {

// Named values in a SQLite file, all of which are held in memory. Its commit is the workspace's commit point.
// Each entry has a checksum, and the head has their sum, so that a lost entry is noticed too.
class Catalogue {
 public:
  using Entries = std::map<std::string, std::string, std::less<>>;

  explicit Catalogue(std::filesystem::path workspace) : workspace_(std::move(workspace)) {}

  // No writer can commit until `while_current` returns, and so none can remove a file that the entries name.
  void load(const std::function<void()>& while_current);

  std::uint64_t commits() const { return commits_; }
  const Entries& entries() const { return entries_; }
  void put(const std::string& name, std::string value);
  void drop(const std::string& name);

  // If nothing was loaded, the first one writes the file that NewFolder publishes.
  void commit();

 private:
  std::filesystem::path file() const;
  void open();
  void read_entries();
  void write_entries();
  bool has_committed();
  [[noreturn]] void throw_damaged(const std::string& cause) const;
  [[noreturn]] void fail(const sqlite::Failure& failure, std::string_view action) const;

  std::filesystem::path workspace_;
  std::optional<sqlite::Database> database_;
  Entries entries_;
  std::map<std::string, bool> changed_;  // and whether it is still there
  std::uint64_t commits_ = 0, sum_ = 0;
};

}  // namespace limno::storage
