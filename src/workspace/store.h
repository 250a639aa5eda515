#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/delta/index.h"

namespace limno {

// The durable state of a workspace: relations, counts and small records, each under a name. It knows nothing of rules.
// An open Store sees one committed state and its own writes, whatever other processes do. For one thread at a time.
class Store {
 public:
  enum class Access : std::uint8_t { read, write, create };

  // Throws Error for a folder that is no workspace (or for `create`, is one or is not empty), a newer format, damage,
  // or a second writer.
  Store(const std::filesystem::path& folder, Access access, const Context& context);
  // What was not committed is as if it had never been.
  ~Store();

  std::uint64_t commits() const;

  // Null if there is none. The pointer holds until the next write to that name.
  const StoredRelation* relation(const std::string& name) const;
  const StoredCounts* counts(const std::string& name) const;
  std::optional<std::string> record(const std::string& name) const;
  // In order of name.
  std::vector<std::pair<std::string, std::string>> records(const std::string& prefix) const;

  // Replaces all its rows; their numbers rise, and are below `next_number`.
  void put_relation(const std::string& name, const TablePtr& rows, RowId next_number,
                    std::span<const IndexSpec> indexes);
  // Builds those that are missing or damaged, and drops the others.
  void set_indexes(const std::string& name, std::span<const IndexSpec> indexes);
  // Merges runs where that is due. `indexes` are all of the relation's.
  void apply(const std::string& name, const Change& change, std::span<const IndexSpec> indexes);
  void drop_relation(const std::string& name);

  void add_counts(const std::string& name, const CountChanges& changes);
  void drop_counts(const std::string& name);

  void put_record(const std::string& name, std::string_view value);
  void drop_record(const std::string& name);

  // Atomic, and durable on return. Writing may go on afterwards, in a new transaction. If it throws, `commits` tells
  // whether it took effect all the same.
  void commit();

  struct Damage {
    enum class Part : std::uint8_t { rows, index, counts };
    Part part = Part::rows;
    std::string name;
    Diagnostic error;
  };
  // Reads the files that have been touched since they were written, or with `thorough` all.
  std::vector<Damage> find_damage(bool thorough) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace limno
