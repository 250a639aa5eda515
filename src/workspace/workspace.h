#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "engine/delta/rule_delta.h"
#include "rules/bind.h"
#include "workspace/store.h"

namespace limno {

// A store with its rules bound to the frozen schemas, and the results kept up to date. Opening it reads no source.
class Workspace {
 public:
  // A source of the workspace.
  struct Source {
    std::string name;
    ir::RelationId relation = 0;
    Schema schema;
    std::vector<ColumnId> key;  // the declared one; may be empty
    IndexSpec finder;           // finds rows by the key, or with none by all their values
  };

  Workspace(const std::filesystem::path& folder, Store::Access access, const Value& now, const Context& context);
  ~Workspace();

  Store& store();
  const BoundProgram& bound() const;
  std::span<const Source> sources() const;
  const StoredRelation& rows(ir::RelationId relation) const;

  struct RuleChange {
    Count added = 0, removed = 0;
  };
  using TakeRuleChanged = std::function<void(const ir::Rule& rule, bool added, const std::vector<TablePtr>& tables,
                                             const ViolationBatch& batch)>;
  // Applies the changes of sources, and brings views and rules up to date, in the store's open transaction.
  // The result is as the program's rules. `take` may be empty.
  std::vector<RuleChange> apply(Changes changes, const TakeRuleChanged& take);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace limno
