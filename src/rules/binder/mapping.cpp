#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rules/binder/column_type.h"
#include "rules/binder/map_draft.h"
#include "rules/binder/operators.h"
#include "rules/binder/statements.h"

namespace limno::binder {
namespace {

using ir::Op;

// Returns whether all that the maps name can be used. The targets that have no data need not be, unless they are to be
// checked.
bool require_relations(const syntax::File& file, Catalog& catalog, std::vector<Diagnostic>& mistakes) {
  const auto needs_no_data = [&](const syntax::Name& name) {
    const syntax::Source* source = catalog.target(name.text);
    return !file.checks_maps && source != nullptr && !source->target->columns.empty();
  };
  std::vector<Diagnostic> found;
  bool parsed = true;
  for (const syntax::Map& map : file.maps) {
    parsed = parsed && map.mistakes.empty();
    if (!map.mistakes.empty()) continue;
    syntax::Names names = syntax::relations_named(map);
    std::erase_if(names, needs_no_data);
    catalog.require(names, found);
  }
  // A source or view that failed has been told of.
  std::ranges::copy_if(found, std::back_inserter(mistakes),
                       [](const Diagnostic& mistake) { return !mistake.code.ends_with("-failed"); });
  return parsed && found.empty();
}

class MappingBinder {
 public:
  MappingBinder(const syntax::File& file, const Catalog& real, BoundProgram& chased)
      : file_(file),
        chased_(chased),
        catalog_(real, chased),
        targets_(file, real, catalog_, mistakes_),
        unset_by_(targets_.columns().size()),
        given_values_(targets_.columns().size()) {}

  // Null if there is a mistake.
  std::shared_ptr<const ir::Mapping> run(std::vector<Diagnostic>& mistakes) {
    for (const syntax::Map& map : file_.maps) refuse_hidden_targets(map);
    draft_all();
    // A value may be computed from a column that another map fills. In a cycle of those the digits may grow for ever.
    std::vector<Diagnostic> clashes;
    for (std::size_t round = 0; settle_types(clashes); ++round) {
      draft_all();
      if (round > targets_.columns().size() + max_digits) break;
    }
    std::ranges::move(clashes, std::back_inserter(mistakes_));

    auto mapping = std::make_shared<ir::Mapping>();
    bool complete = targets_.all_usable();
    for (const MapDraft& draft : drafts_) {
      mistakes_.insert(mistakes_.end(), draft.mistakes.begin(), draft.mistakes.end());
      complete = complete && draft.complete;
      mapping->maps.push_back(lower(draft));
    }
    for (Position position = 0; position < unset_by_.size(); ++position) {
      if (!clashing_.contains(position)) targets_.finish(position, is_open(position), given_values_[position]);
    }
    // The models that only maps call.
    mistakes.insert(mistakes.end(), chased_.mistakes.begin(), chased_.mistakes.end());
    std::ranges::copy_if(mistakes_, std::back_inserter(mistakes),
                         [](const Diagnostic& mistake) { return !mistake.code.ends_with("-failed"); });
    if (!complete || !mistakes_.empty()) return nullptr;
    mapping->cycle = find_cycle(drafts_, targets_);
    mapping->targets = targets_.release();
    mapping->program = std::move(chased_.program);
    return mapping;
  }

 private:
  // Where the unknowns of a column come from.
  struct Unset {
    const syntax::Map* map = nullptr;
    Position position = 0;
  };

  bool is_open(std::optional<Position> position) const { return position && unset_by_[*position].map != nullptr; }
  const std::string& name_of(Position position) const { return targets_.columns()[position].name; }

  Field& field_at(Position position) {
    const Targets::Column& column = targets_.columns()[position];
    return chased_.program.relations[targets_[column.target].relation].schema[column.id];
  }

  std::optional<std::string> target_under(const std::string& relation, std::set<std::string>& seen) const {
    if (catalog_.target(relation) != nullptr) return relation;
    const auto view = std::ranges::find(file_.views, relation, [](const syntax::View& v) { return v.name.text; });
    if (view == file_.views.end() || catalog_.find(relation) == nullptr || !seen.insert(relation).second) return {};
    for (const syntax::Name& name : syntax::relations_named(*view)) {
      if (auto target = target_under(name.text, seen)) return target;
    }
    return std::nullopt;
  }

  // Views and subqueries need all their rows at once, and the maps are still making them.
  void refuse_hidden_targets(const syntax::Map& map) {
    if (!map.mistakes.empty()) return;
    for (const syntax::Name& name : syntax::relations_named(map)) {
      std::set<std::string> seen;
      const std::optional<std::string> target = target_under(name.text, seen);
      const auto is_this = [&](const syntax::Atom& atom) { return atom.relation.where.begin == name.where.begin; };
      const bool is_atom =
          std::ranges::any_of(map.left.atoms, is_this) || std::ranges::any_of(map.right.atoms, is_this);
      if (!target || (is_atom && target == name.text)) continue;
      const std::string through =
          target == name.text ? "in a subquery" : fmt::format("through the view '{}'", name.text);
      mistakes_.push_back(
          {.code = "bad-map",
           .where = name.where,
           .message = fmt::format("a map cannot read the target '{}' {}", *target, through),
           .hint = fmt::format("join {} before '->'; or, to look up the rows that it really has, declare its data as a "
                               "source too",
                               *target)});
    }
  }

  void draft_all() {
    drafts_.clear();
    for (const syntax::Map& map : file_.maps) {
      if (map.mistakes.empty()) drafts_.push_back(draft_map(map, catalog_, targets_));
    }
    find_open_columns();
  }

  void find_open_columns() {
    for (bool grew = true; grew;) {
      grew = false;
      for (const MapDraft& draft : drafts_) {
        for (const MapDraft::Filling& filling : draft.fillings) {
          const auto copied = filling.value ? draft.position_of(*filling.value) : std::nullopt;
          if (filling.value ? !is_open(copied) : !draft.complete) continue;
          for (const MapDraft::Cell& cell : filling.cells) {
            if (is_open(cell.position)) continue;
            unset_by_[cell.position] = copied ? unset_by_[*copied] : Unset{draft.written, cell.position};
            grew = true;
          }
        }
      }
    }
  }

  bool joins_unknowns(const MapDraft& draft, const MapDraft::Equality& join) const {
    return is_open(draft.position_of(join.left)) || is_open(draft.position_of(join.right));
  }

  // By the least position of each.
  std::map<Position, ColumnGroup> group_columns(Classes& classes) const {
    std::vector<std::pair<Position, Operand>> values;
    for (const MapDraft& draft : drafts_) {
      const auto equate = [&](const MapDraft::Equality& equality) {
        const Position left = draft.position_of(equality.left).value_or(0);
        if (const auto right = draft.position_of(equality.right)) return classes.unite(left, *right);
        values.emplace_back(left, equality.right);
      };
      std::ranges::for_each(draft.equations, equate);
      for (const MapDraft::Equality& join : draft.joins) {
        if (joins_unknowns(draft, join)) equate(join);
      }
      for (const MapDraft::Filling& filling : draft.fillings) {
        const auto copied = filling.value ? draft.position_of(*filling.value) : std::nullopt;
        for (const MapDraft::Cell& cell : filling.cells) {
          if (filling.value && !is_open(copied)) {
            values.emplace_back(cell.position, *filling.value);
          } else {
            classes.unite(cell.position, copied.value_or(filling.cells.front().position));
          }
        }
      }
    }
    std::map<Position, ColumnGroup> groups;
    for (Position position = 0; position < unset_by_.size(); ++position) {
      groups[classes.of(position)].columns.push_back(&targets_.columns()[position]);
    }
    for (auto& [position, value] : values) groups[classes.of(position)].values.push_back(std::move(value));
    return groups;
  }

  // Returns whether any type has changed.
  bool settle_types(std::vector<Diagnostic>& clashes) {
    clashes.clear();
    clashing_.clear();
    Classes classes(unset_by_.size());
    bool changed = false;
    for (const auto& [first, group] : group_columns(classes)) {
      std::optional<Type> type;
      const std::size_t earlier = clashes.size();
      try {
        type = settle_type(group);
      } catch (const Error& error) {
        clashes.push_back(error.diagnostic());
      }
      for (const Targets::Column* column : group.columns) {
        const Position position = targets_.position(column->target, column->id);
        given_values_[position] = !group.values.empty();
        if (clashes.size() > earlier) {
          clashing_.insert(position);
          continue;
        }
        Field& field = field_at(position);
        const Typing typing = column->declared ? Typing::declared : Typing::inferred;
        changed = changed || field.untyped == type.has_value() || field.type != type.value_or(Type{});
        field = {.name = field.name, .type = type.value_or(Type{}), .typing = typing, .untyped = !type};
      }
    }
    return changed;
  }

  void refuse_use_of_unknowns(const MapDraft& draft, const ir::Expr& expr) {
    ir::walk(expr, [&](const ir::Expr& node) {
      Scope scope(catalog_, mistakes_);
      if (node.op == Op::row && draft.first_positions.contains(node.var)) {
        scope.record({.code = "bad-map",
                      .where = draft.written->name.where,
                      .message = "a map cannot compare whole rows of a target, since two may turn out to be one",
                      .hint = "compare their columns"});
      }
      const Position position = draft.position_of(node).value_or(0);
      if (!is_open(draft.position_of(node))) return;
      const Unset& unset = unset_by_[position];
      scope.record({.code = "open-column",
                    .where = node.where,
                    .message = fmt::format("{} can hold unknowns, so a map can only copy it or compare it with =",
                                           name_of(position)),
                    .hint = fmt::format("the map '{}' leaves {} unset; set it there, or use the source's value here",
                                        unset.map->name.text, name_of(unset.position))});
    });
  }

  // A fact has no spellings, only values.
  ir::ExprPtr on_facts(const MapDraft& draft, const ir::ExprPtr& expr) {
    refuse_use_of_unknowns(draft, *expr);
    return ir::rewrite(expr, [&](const ir::ExprPtr& node) -> ir::ExprPtr {
      const auto position = node->op == Op::written ? draft.position_of(*node) : std::nullopt;
      if (!position) return nullptr;
      return ir::call(Op::cast, node->type, {ir::column(node->var, node->column, field_at(*position).type)});
    });
  }

  // Null after a mistake.
  ir::ExprPtr value_for(const MapDraft& draft, const Operand& value, Position column) {
    if (is_open(draft.position_of(value))) return value.expr;
    ir::ExprPtr result;
    if (clashing_.contains(column)) return result;
    Scope(catalog_, mistakes_).attempt([&] { result = on_facts(draft, fit(value, field_at(column).type).expr); });
    return result;
  }

  ir::ExprPtr lower_join(const MapDraft& draft, const MapDraft::Equality& join) {
    const auto& [left, right, where] = join;
    if (!joins_unknowns(draft, join)) return on_facts(draft, compare(Op::equal, left, right, where).expr);
    const Position column = draft.position_of(left).value_or(0);
    const Type type = field_at(column).type;
    const bool converts = type.kind == Kind::text || right.kind() == Kind::text || clashing_.contains(column);
    if (!converts && !right.untyped && wider(type, right.type()).value_or(Type{}).kind != type.kind) {
      clash(where, fmt::format("cannot compare these: {}, and {}", describe(left), describe(right)),
            fmt::format("write cast({} as {})", excerpt(right), kind_name(type.kind)));
    }
    const ir::ExprPtr value = value_for(draft, right, column);
    return value ? ir::condition(Op::equal, {left.expr, value}) : nullptr;
  }

  ir::Map lower(const MapDraft& draft) {
    ir::Map map{.name = draft.written->name.text,
                .where = draft.written->name.where,
                .left = draft.left,
                .reads_targets = !draft.first_positions.empty()};
    for (ir::ExprPtr& condition : map.left.conditions) condition = on_facts(draft, condition);
    for (const MapDraft::Equality& join : draft.joins) {
      Scope(catalog_, mistakes_).attempt([&] { map.left.conditions.push_back(lower_join(draft, join)); });
    }
    for (const MapDraft::Equality& equation : draft.equations) {
      const Position column = draft.position_of(equation.left).value_or(0);
      map.equations.push_back({equation.left.expr, value_for(draft, equation.right, column)});
    }
    for (const ir::TargetId target : draft.facts) {
      map.facts.push_back({.target = target, .slots = std::vector<ir::Slot>(targets_[target].columns.size())});
    }
    for (const MapDraft::Filling& filling : draft.fillings) {
      for (const auto& [fact, position] : filling.cells) {
        ir::Slot& slot = map.facts[fact].slots[targets_.columns()[position].id];
        slot = filling.value ? ir::Slot{.value = value_for(draft, *filling.value, position)}
                             : ir::Slot{.unknown = map.unknowns};
      }
      if (!filling.value) ++map.unknowns;
    }
    return map;
  }

  const syntax::File& file_;
  BoundProgram& chased_;
  std::vector<Diagnostic> mistakes_;
  Catalog catalog_;
  Targets targets_;
  std::vector<MapDraft> drafts_;
  std::vector<Unset> unset_by_;     // by position; has no map where the column is closed
  std::vector<bool> given_values_;  // by position
  std::set<Position> clashing_;     // columns that have no type because of a mistake
};

}  // namespace

std::shared_ptr<const ir::Mapping> bind_mapping(const syntax::File& file, Catalog& catalog, BoundProgram& result) {
  const auto is_target = [](const syntax::Source& source) { return source.target.has_value(); };
  if (file.maps.empty() && std::ranges::none_of(file.sources, is_target)) return nullptr;
  std::vector<Diagnostic> mistakes;
  const bool usable = require_relations(file, catalog, mistakes);
  BoundProgram chased{.program = {.relations = result.program.relations}, .keys = result.keys};
  const auto mapping = MappingBinder(file, catalog, chased).run(mistakes);
  result.mistakes.insert(result.mistakes.end(), mistakes.begin(), mistakes.end());
  return usable ? mapping : nullptr;
}

}  // namespace limno::binder
