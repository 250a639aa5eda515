#include "api/explain_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "base/text.h"
#include "engine/derive/derive.h"
#include "engine/view.h"
#include "rules/derivation.h"
#include "rules/print.h"
#include "rules/vocabulary.h"

namespace limno {
namespace {

class ViewExplainer {
 public:
  ViewExplainer(const ir::Program& program, Engine& engine) : program_(program), engine_(engine) {}

  std::vector<std::string> run(ir::RelationId view) && {
    // A relation reads only earlier ones.
    std::set<ir::RelationId> steps{view};
    for (ir::RelationId id = view; id > 0; --id) {
      if (!steps.contains(id)) continue;
      const auto add = [&](const std::vector<ir::RelationId>& inputs) { steps.insert(inputs.begin(), inputs.end()); };
      const ir::Relation& relation = program_.relations[id];
      if (relation.derivation) add(relations_read(relation));
      for (const ir::Select& select : relation.selects) {
        add(relations_read(select.from, select.outputs));
        add(relations_read({}, select.group_by));
      }
    }
    for (const ir::RelationId id : steps) explain(id);
    return std::move(lines_);
  }

 private:
  void explain(ir::RelationId id) {
    const ir::Relation& relation = program_.relations[id];
    names_[id] = relation.name.empty() ? fmt::format("step{}", ++steps_) : relation.name;
    if (relation.is_source()) return;
    lines_.push_back(fmt::format("compute {}: {}", names_[id], counted(engine_.table(id)->rows, "row")));
    if (relation.derivation) {
      lines_.push_back("  " + std::visit([&](const auto& step) { return describe(step); }, relation.derivation->step));
    }
    for (const ir::Select& select : relation.selects) explain(select, &select == relation.selects.data());
  }

  void explain(const ir::Select& select, bool first) {
    ir::Naming naming = ir::naming_of(program_, select);
    naming.relation = [this](ir::RelationId id) { return names_.at(id); };
    naming.variable = [](ir::VarId var) { return fmt::format("t{}", var); };
    naming.column = [named = naming.column](ir::VarId var, ColumnId column) {
      const std::string name = named(var, column);
      return name.empty() ? fmt::format("c{}", column + 1) : name;
    };
    std::vector<std::string> atoms;
    for (const ir::Atom& atom : select.from.atoms) {
      atoms.push_back(fmt::format("{}({})", names_.at(atom.relation), naming.variable(atom.var)));
    }
    lines_.push_back(
        fmt::format("  {}{} {}", first ? "" : "and also ", atoms.size() > 1 ? "join" : "scan", fmt::join(atoms, ", ")));
    for (const ir::ExprPtr& condition : select.from.conditions) {
      lines_.push_back("    keep " + ir::print(*condition, naming));
    }
    if (!select.group_by.empty()) lines_.push_back("    group by " + ir::print(select.group_by, naming));
    if (select.outputs.empty()) return;
    lines_.push_back(
        fmt::format("    give {}{}", select.distinct ? "distinct " : "", ir::print(select.outputs, naming)));
  }

  static std::string describe(const ir::Constants& /*unused*/) { return "listed in the query"; }

  std::string describe(const ir::Closure& closure) const {
    return fmt::format("follow the edges in {}{}{}", names_.at(closure.edges),
                       closure.starts ? ", from the nodes in " + names_.at(*closure.starts) : "",
                       closure.ends ? ", to the nodes in " + names_.at(*closure.ends) : "");
  }

  std::string describe(const ir::Slice& slice) const {
    return fmt::format("{} {}{}{}{}", slice.order.empty() ? "read" : "sort", names_.at(slice.input),
                       slice.distinct ? ", drop repeats" : "",
                       slice.offset > 0 ? ", skip " + counted(slice.offset, "row") : "",
                       slice.limit ? ", take up to " + counted(*slice.limit, "row") : "");
  }

  std::string describe(const ir::Cells& cells) const {
    return fmt::format("type the columns of {} from their values", names_.at(cells.input));
  }

  std::string describe(const ir::GraphUnion& united) const {
    std::vector<std::string> graphs;
    for (const ir::RelationId id : united.graphs) graphs.push_back(names_.at(id));
    return "unite " + listed(graphs);
  }

  const ir::Program& program_;
  Engine& engine_;
  std::map<ir::RelationId, std::string> names_;
  std::size_t steps_ = 0;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> explain_graph_view(ir::RelationId view, const ir::Program& program, Engine& engine) {
  return ViewExplainer(program, engine).run(view);
}

}  // namespace limno
