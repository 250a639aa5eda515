#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rules/bind.h"

namespace limno::binder {

// The sources, models and views by name. It adds each view to the program when it is first needed, after those that it
// reads.
class Catalog {
 public:
  struct Entry {
    std::optional<ir::RelationId> relation;  // none if it failed
    std::optional<ColumnId> entity;
    bool declares_entity = false;
    bool open = false;                     // a view that is being bound
    std::set<ir::RelationId> graph_views;  // the `sparql` views that it is or reads
  };

  struct Model {
    std::string name;
    MatcherPtr matcher;  // null if it failed
    double threshold = 0;
  };

  Catalog(const syntax::File& file, const SourceSchemas& schemas, BoundProgram& result, Value now,
          const Context& context, const GraphViewMaker& make_graph_view);

  // A copy that works on `result`, which has the same relations.
  Catalog(const Catalog& other, BoundProgram& result);

  // Gives the source of that name another schema, or adds one.
  ir::RelationId put(const std::string& name, Schema schema);

  // Makes these ready for `find`, and adds to `mistakes` why any cannot be used. Doing this before a statement is bound
  // keeps the recursion through views apart from that through expressions.
  void require(const syntax::Names& names, std::vector<Diagnostic>& mistakes);

  // Null if it cannot be used.
  const Entry* find(const std::string& name) const;

  // Whether the source was to be read, even if that failed.
  bool was_read(const std::string& name) const { return schemas_.contains(name); }
  // Null unless a `target` statement has that name.
  const syntax::Source* target(const std::string& name) const;

  // Each of `names` can be used.
  std::set<ir::RelationId> graph_views_under(const syntax::Names& names) const;

  // The model that a call names, opened when it is first called; null if there is none. Throws Error if it failed.
  const Model* model(const syntax::Name& called) const;
  std::vector<std::string> model_names() const;

  const ir::Relation& relation(ir::RelationId id) const { return result_.program.relations[id]; }
  const Value& now() const { return now_; }

 private:
  void add_source(const std::string& name, const Schema& schema);
  void add_view(const syntax::View& view);
  void add_graph_view(const syntax::View& view, std::vector<Diagnostic>& mistakes);
  Model open(const syntax::Model& model) const;
  void add(ir::Relation relation, std::vector<ColumnId> key);
  void enter_last(std::vector<ColumnId> key);
  Diagnostic why_unusable(const syntax::Name& name) const;

  const syntax::File& file_;
  const SourceSchemas& schemas_;
  BoundProgram& result_;
  Value now_;
  const Context& context_;
  const GraphViewMaker& make_graph_view_;
  std::vector<syntax::Model> model_statements_;  // with those that the caller's classifiers stand for
  mutable std::map<std::string, Model> models_;
  std::map<std::string, Entry> entries_;
  std::size_t open_views_ = 0;
};

// Throws an Error that suggests the nearest name.
ColumnId resolve_column(const ir::Relation& relation, const syntax::Name& name);

}  // namespace limno::binder
