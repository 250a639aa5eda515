#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/delta/rule_delta.h"
#include "rules/bind.h"
#include "workspace/definition.h"
#include "workspace/store.h"

namespace limno {

struct MaintainedProgram;

// A store with its rules bound to the frozen schemas, and the results kept up to date. Opening it reads no source.
// Changes go into the store's open transaction. After a method that changes it has thrown, it can only be destroyed.
class Workspace {
 public:
  // A source of the workspace.
  struct Source {
    std::string name;
    ir::RelationId relation = 0;
    Schema schema;
    std::vector<ColumnId> key;  // the declared one; may be empty
    IndexSpec finder;           // finds rows by the key, or with none by all their values
    SourceSpec spec;            // with ${…} replaced, an absolute base and the frozen reading
    // Why `spec.location` cannot be used, if so: a variable is not set, or it held a password.
    std::optional<Diagnostic> unreachable;
  };

  // With Access::create it has no sources and no rules until `define`. `context` must outlive it.
  Workspace(const std::filesystem::path& folder, Store::Access access, const Value& now, const Context& context);
  ~Workspace();

  Store& store();
  const Store& store() const;
  const Definition& definition() const;
  // The stored rules, with paths that work from any folder.
  const syntax::File& syntax() const;
  // Throws Error if the rules no longer bind, as when a model has gone. The reference holds until the next change.
  const BoundProgram& bound() const;
  // In order of name. They are the first relations of the program.
  std::span<const Source> sources() const;
  const StoredRelation& rows(ir::RelationId relation) const;
  // All the rows of a source, with all columns, their origins and numbers, and its name, schema and graph facts.
  TablePtr table(const Source& source) const;
  // `source.spec`. Throws Error if it is unreachable.
  SourceSpec spec(const Source& source) const;

  struct RuleChange {
    Count added = 0, removed = 0;
    double seconds = 0;
    bool singly = false;  // some came or went, and not all of the rule's violations have or had a mirror image
  };
  // `tables` is as RuleRows takes it for bound().program. Calls come one at a time.
  using TakeRuleChanged = std::function<void(const ir::Rule& rule, bool added, const std::vector<TablePtr>& tables,
                                             const ViolationBatch& batch)>;
  // Applies the changes of sources, and brings views and rules up to date, those that read the clock too.
  // `changes` need only reach to the last source that has one. The result is as the program's rules. `take` may be
  // empty.
  // Unless they are `from_files`, the files' versions of the rows are set aside for a later sync.
  std::vector<RuleChange> apply(Changes changes, const TakeRuleChanged& take, bool from_files = false);

  // What the clock reads for later changes.
  void set_clock(const Value& now);

  // Is given the full check of each rule, by its index, with the engine that made it.
  struct Inspector {
    std::size_t examples = 0;
    std::function<void(const ir::Program& program, std::size_t rule, Engine& engine, Detection detection)> inspect;
    bool compares = false;  // the new violations with the old; `take` needs that
  };
  // Replaces the rules, and the rows of the sources in `rows`, whose numbers rise. Sources that `definition` lacks are
  // dropped. All that is derived is built afresh, so it also mends damage to that. The result is as the new rules. One
  // whose violations were not compared with the old has all of those removed and all its new ones added.
  std::vector<RuleChange> define(Definition definition, const std::map<std::string, TablePtr>& rows,
                                 const TakeRuleChanged& take, const Inspector& inspector);

  // After a source was read again with the same schema. Its misfit counts stay.
  void set_source(const std::string& name, FrozenSource source);

  // Adds the rules' counts to the history, and commits the store.
  void commit();

  // The first of the rules files that is no longer as it is stored, if any.
  std::optional<std::string> edited_rules_file() const;
  // With which to read the rules as they are now. Those that were in memory, and are not lent now, are as they were.
  const Loans& loans() const;

  // The stored result of a rule. Its tables hold the surroundings of its examples.
  StoredDetection result(std::size_t rule, std::size_t examples) const;
  // The program whose relations those tables are.
  const MaintainedProgram& maintained() const;
  // The same result with tables as RuleRows takes them for bound().program. If it has none, its rows are numbers.
  StoredDetection for_report(std::size_t rule, StoredDetection found) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace limno
