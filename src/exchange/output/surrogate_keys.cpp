#include "exchange/output/surrogate_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/engine.h"
#include "exchange/core/keyed_facts.h"
#include "exchange/maps.h"
#include "exchange/output/column_classes.h"
#include "exchange/shared_unknowns.h"
#include "table/calendar.h"

namespace limno::warehouse {
namespace {

// The values 1, 2, 3… of one type, less those that are taken.
class Sequence {
 public:
  explicit Sequence(Type type) : type_(type) {}

  void avoid(std::span<const Term> terms) {
    std::ranges::copy_if(terms, std::back_inserter(taken_), [](Term term) { return term > null_term; });
  }
  void finish_avoiding() { std::ranges::sort(taken_); }

  // Null when the type has no more.
  Term next(Constants& constants) {
    while (count_ < capacity()) {
      const Term term = constants.encode(value(++count_));
      if (!std::ranges::binary_search(taken_, term)) return term;
    }
    return null_term;
  }

 private:
  std::int64_t capacity() const {
    constexpr std::int64_t last_day = 2'932'896;  // 9999-12-31
    if (type_.kind == Kind::boolean) return 2;
    if (type_.kind == Kind::time) return seconds_per_day - 1;
    return type_.kind == Kind::date ? last_day : INT64_MAX;
  }

  Value value(std::int64_t number) const {
    if (type_.kind == Kind::text) return Value::of_text(std::to_string(number));
    if (type_.kind == Kind::floating) return Value::floating(static_cast<double>(number));
    return Value::exact({type_.kind}, type_.kind == Kind::boolean ? number - 1 : number);
  }

  Type type_;
  std::vector<Term> taken_;
  std::int64_t count_ = 0;
};

class Assigner {
 public:
  Assigner(const Instance& instance, const ir::Mapping& mapping, Constants& constants, const Context& context)
      : instance_(instance),
        mapping_(mapping),
        constants_(constants),
        context_(context),
        classes_(mapping, ColumnClasses::Through::targets),
        links_(link_columns(mapping)),
        shared_(instance, context),
        values_(Buffer<Term>::zeroed(instance.unknowns)) {}

  Loadable run(std::span<const TablePtr> sources) && {
    start_sequences();
    avoid_compared_values(sources);
    for (auto& [_, sequence] : sequences_) sequence.finish_avoiding();
    for (ir::TargetId target = 0; target < mapping_.targets.size(); ++target) {
      const ir::Target& own = mapping_.targets[target];
      if (own.id || own.key.size() == 1) assign(target, own.id ? *own.id : own.key.front());
    }

    Loadable loadable{.instance = {.targets = std::vector<Facts>(mapping_.targets.size())}};
    for_each_column([&](ir::TargetId target, ColumnId column, std::span<const Term> terms) {
      if (const std::uint64_t cells = assign(target, column)) loadable.placeholders.push_back({target, column, cells});
      Facts& facts = loadable.instance.targets[target];
      facts.size = terms.size();
      std::ranges::transform(terms, facts.columns.emplace_back(terms.size()).begin(),
                             [&](Term term) { return is_unknown(term) ? values_[unknown_of(term)] : term; });
    });
    return loadable;
  }

 private:
  template <typename Use>
  void for_each_column(Use use) const {
    for (ir::TargetId target = 0; target < mapping_.targets.size(); ++target) {
      for (ColumnId column = 0; column < mapping_.targets[target].columns.size(); ++column) {
        context_.check_cancelled();
        use(target, column, std::span<const Term>(instance_.targets[target].columns[column]));
      }
    }
  }

  const Schema& schema(ir::TargetId target) const {
    return mapping_.program.relations[mapping_.targets[target].relation].schema;
  }
  bool is_key(ir::TargetId target, ColumnId column) const {
    return std::ranges::count(mapping_.targets[target].key, column) > 0;
  }
  Sequence* sequence_of(ir::TargetId target, ColumnId column) {
    const auto found = sequences_.find(classes_.of(target, column));
    return found != sequences_.end() ? &found->second : nullptr;
  }

  // Only columns of one class are ever compared, so each class counts for itself.
  void start_sequences() {
    for_each_column([&](ir::TargetId target, ColumnId column, std::span<const Term> terms) {
      if (std::ranges::none_of(terms, is_unknown)) return;
      sequences_.try_emplace(classes_.of(target, column), schema(target)[column].type);
    });
    for_each_column([&](ir::TargetId target, ColumnId column, std::span<const Term> terms) {
      if (Sequence* sequence = sequence_of(target, column)) sequence->avoid(terms);
    });
  }

  // An id that met a literal or a source's value on the left of a map would give that map a new match.
  void avoid_compared_values(std::span<const TablePtr> sources) {
    for (const ir::Map& map : mapping_.maps) {
      for (const ir::ExprPtr& condition : map.left.conditions) {
        for (std::size_t side = 0; condition->op == ir::Op::equal && side < 2; ++side) {
          const ir::Expr& cell = *condition->args[side];
          const ir::ExprPtr& other = condition->args[1 - side];
          if (!is_target_cell(map, cell) || is_target_cell(map, *other)) continue;
          if (Sequence* sequence = sequence_of(*target_of(mapping_, map, cell.var), cell.column)) {
            sequence->avoid(constants_.encode(*all_values(map, other, sources), context_));
          }
        }
      }
    }
  }

  bool is_target_cell(const ir::Map& map, const ir::Expr& expr) const {
    return expr.op == ir::Op::column && target_of(mapping_, map, expr.var);
  }

  // Over the variables that it reads, as far as the conditions on those alone allow.
  ColumnPtr all_values(const ir::Map& map, const ir::ExprPtr& expr, std::span<const TablePtr> sources) const {
    std::vector<ir::VarId> variables = ir::free_variables(*expr);
    if (variables.empty()) variables.push_back(map.left.atoms.front().var);
    std::vector<TablePtr> tables(sources.begin(), sources.end());
    ir::Select select{.outputs = {expr}, .distinct = true};
    for (const ir::Atom& atom : map.left.atoms) {
      if (!std::ranges::binary_search(variables, atom.var)) continue;
      select.from.atoms.push_back(atom);
      if (const auto target = target_of(mapping_, map, atom.var)) tables[atom.relation] = constants_of(*target);
    }
    for (const ir::ExprPtr& condition : map.left.conditions) {
      const auto is_open = [&](const ir::ExprPtr& side) {
        return is_target_cell(map, *side) &&
               mapping_.targets[*target_of(mapping_, map, side->var)].columns[side->column].open;
      };
      if (std::ranges::includes(variables, ir::free_variables(*condition)) &&
          std::ranges::none_of(condition->args, is_open)) {
        select.from.conditions.push_back(condition);
      }
    }
    ir::Program program = mapping_.program;
    program.relations.push_back({.name = map.name, .schema = {{.type = expr->type}}, .selects = {std::move(select)}});
    tables.resize(program.relations.size());
    const auto view = static_cast<ir::RelationId>(tables.size() - 1);
    return Engine(program, std::move(tables), context_).table(view)->columns.front();
  }

  TablePtr constants_of(ir::TargetId target) const {
    const Facts& facts = instance_.targets[target];
    Table table{.name = mapping_.targets[target].name, .rows = facts.size, .schema = schema(target)};
    for (ColumnId column = 0; column < table.schema.size(); ++column) {
      table.columns.push_back(share(constants_.decode(facts.columns[column], table.schema[column].type, context_)));
    }
    return std::make_shared<const Table>(std::move(table));
  }

  // Whether a key, of constants and of unknowns that such keys lead to, leaves the fact only one possible partner.
  bool is_pinned(ir::TargetId target, RowId row) {
    if (pinned_.empty()) {
      pinned_ = Buffer<std::uint8_t>::zeroed(instance_.unknowns);
      freeze_keyed_facts(instance_, mapping_, pinned_, context_);
    }
    return has_rigid_key(instance_.targets[target], row, mapping_.targets[target].key,
                         [&](Unknown unknown) { return pinned_[unknown] != 0; });
  }

  // Returns the number of unknowns that got a value here.
  std::uint64_t assign(ir::TargetId target, ColumnId column) {
    const Buffer<Term>& terms = instance_.targets[target].columns[column];
    Sequence* const sequence = sequence_of(target, column);
    // A link needs a value even where the core has made one cell of its two.
    const bool needs_value =
        mapping_.targets[target].id == column || is_key(target, column) || links_.contains({target, column});
    // A new null could be taken for the partner of a null or of a shared unknown, unless the fact is pinned.
    const bool nulls_mislead =
        std::ranges::any_of(terms, [&](Term term) { return term == null_term || shared_.contains(term); });
    std::uint64_t assigned = 0;
    for (RowId row = 0; row < terms.size(); ++row) {
      if (row % morsel_rows == 0) context_.check_cancelled();
      if (!is_unknown(terms[row]) || values_[unknown_of(terms[row])] != null_term) continue;
      const Unknown unknown = unknown_of(terms[row]);
      if (!needs_value && !shared_.contains(terms[row]) && (!nulls_mislead || is_pinned(target, row))) continue;
      values_[unknown] = sequence->next(constants_);
      if (values_[unknown] == null_term) refuse(target, schema(target)[column]);
      ++assigned;
    }
    return assigned;
  }

  [[noreturn]] void refuse(ir::TargetId target, const Field& field) const {
    throw Error({.code = "too-few-values",
                 .where = mapping_.targets[target].where,
                 .message = fmt::format("{}.{} has more unknowns that must differ than the type {} has values",
                                        mapping_.targets[target].name, field.name, kind_name(field.type.kind)),
                 .hint = "set that column in a map, or leave out --surrogate-keys"});
  }

  const Instance& instance_;
  const ir::Mapping& mapping_;
  Constants& constants_;
  const Context& context_;
  ColumnClasses classes_;
  TargetColumns links_;
  SharedUnknowns shared_;
  std::map<std::size_t, Sequence> sequences_;  // by class, for those with unknowns
  // By unknown.
  Buffer<std::uint8_t> pinned_;  // empty until it is needed
  Buffer<Term> values_;
};

}  // namespace

Loadable assign_surrogate_keys(const Instance& instance, const ir::Mapping& mapping, std::span<const TablePtr> sources,
                               Constants& constants, const Context& context) {
  return Assigner(instance, mapping, constants, context).run(sources);
}

}  // namespace limno::warehouse
