#include <algorithm>
#include <chrono>
#include <iterator>

#include "workspace/compare_rules.h"
#include "workspace/ledger.h"
#include "workspace/row_picks.h"
#include "workspace/workspace_state.h"

namespace limno {
namespace {

// Lists of violations are compared in memory.
constexpr std::size_t most_compared = 1'000'000;

// More than a year on, so that every part of a timestamp differs.
Value much_later(const Value& now) {
  constexpr int seconds = ((400 * 24 + 1) * 60 + 1) * 60 + 1;
  return Value::exact(now.type, now.units + seconds * power_of_ten(now.type.scale));
}

bool count_alike(const RuleState& a, const RuleState& b) {
  return a.violations == b.violations && a.rows == b.rows && a.excess == b.excess;
}

// Calls `use` for each batch of the rule's violations. The engine's views are numbered by their places.
template <typename Use>
void list_numbered(Engine& engine, const ir::Program& program, std::size_t index, const Detection& detection, Use use) {
  const ir::Rule& rule = program.rules[index];
  if (detection.violations == rule.schema_findings.size()) return;
  std::vector<TablePtr> tables(program.relations.size());
  if (rule.premise.atoms.empty()) return use(NumberedViolations(program, index, tables, {.size = 1}));
  for (const ir::Atom& atom : rule.premise.atoms) tables[atom.relation] = engine.table(atom.relation);
  engine.list(rule, detection,
              [&](const ViolationBatch& batch) { use(NumberedViolations(program, index, tables, batch)); });
}

}  // namespace

// One call of `define`. The new rules are checked in full before anything of the old ones is dropped.
class Workspace::State::Rebuild {
 public:
  Rebuild(Workspace& workspace, Definition definition, const TakeRuleChanged& take)
      : workspace_(workspace), s_(*workspace.state_), take_(take), definition_(std::move(definition)) {}

  std::vector<RuleChange> run(const std::map<std::string, TablePtr>& rows, const Inspector& inspector) && {
    // The clock moves on in `apply` alone, where what that changes is counted exactly.
    clock_ = s_.results.reads_clock ? s_.results.clock : s_.now;
    syntax_ = parse_definition(definition_);
    rules_ = bind_definition(definition_, syntax_, clock_, s_.store, s_.context);
    if (rules_.mistake) throw Error(*rules_.mistake);
    compares_ = inspector.compares;
    is_sound_ = compares_ && s_.store.find_damage(false).empty();
    gather_sources(rows);
    count_new_weights(rules_.weights, program(), tables_, s_.store, s_.context);
    compute_views();
    check(inspector);
    if (take_) list_removed();
    old_engine_.reset();
    drop_old();
    adopt();
    write(rows);
    for (NumberedViolations& violations : added_) s_.show(std::move(violations), true, take_);
    return std::move(outcomes_);
  }

 private:
  const ir::Program& program() const { return rules_.bound.program; }

  void gather_sources(const std::map<std::string, TablePtr>& rows) {
    for (auto& [name, frozen] : definition_.sources) {
      const auto given = rows.find(name);
      const auto old = std::ranges::find(s_.sources, name, &Source::name);
      const TablePtr& table = tables_.emplace_back(given != rows.end() ? given->second : workspace_.table(*old));
      if (given != rows.end()) has_other_rows_[name] = std::nullopt;
      frozen.misfits.clear();
      for (const ColumnPtr& column : table->columns) frozen.misfits.push_back(column->misfits);
    }
  }

  void compute_views() {
    Engine engine(rules_.maintained.program, tables_, s_.context);
    tables_.resize(rules_.maintained.program.relations.size());
    for (const ir::RelationId view : rules_.maintained.view_order) {
      tables_[view] = start_view(rules_.maintained, view, engine, s_.context);
    }
  }

  // The rules as they were written, on the views as they will be stored.
  void check(const Inspector& inspector) {
    Engine engine(program(), tables_, s_.context);
    std::vector<const ir::Rule*> all;
    for (const ir::Rule& rule : program().rules) all.push_back(&rule);
    engine.prepare(all);
    carried_over_.resize(s_.results.rules.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      s_.context.progress("checking " + all[i]->name, i, all.size());
      try {
        check_rule(i, engine, inspector);
      } catch (const Error& error) {
        Diagnostic located = error.diagnostic();
        if (!located.where.file) located.where = all[i]->where;
        throw Error(std::move(located));
      }
    }
  }

  void check_rule(std::size_t index, Engine& engine, const Inspector& inspector) {
    const auto start = std::chrono::steady_clock::now();
    const ir::Rule& rule = program().rules[index];
    Detection detection = engine.detect(rule, inspector.examples);
    outcomes_.emplace_back().seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    updates_.push_back(start_rule(rule, program(), detection, engine));
    if (!carry_over(index, engine, detection) && take_) {
      list_numbered(engine, program(), index, detection,
                    [&](NumberedViolations some) { added_.push_back(std::move(some)); });
    }
    RuleChange& outcome = outcomes_[index];
    outcome.singly = (outcome.added > 0 || outcome.removed > 0) &&
                     !(has_only_mirrored_pairs(rule, updates_[index].state) && had_only_mirrored_pairs(rule.name));
    if (inspector.inspect) inspector.inspect(program(), index, engine, std::move(detection));
  }

  // True of a new rule too.
  bool had_only_mirrored_pairs(const std::string& name) const {
    const BoundProgram& bound = s_.rules.bound;
    const auto old =
        static_cast<std::size_t>(std::ranges::find(bound.rules, name, &BoundRule::name) - bound.rules.begin());
    if (old >= std::min(bound.rules.size(), s_.results.rules.size())) return true;
    const auto before = std::ranges::find(bound.program.rules, name, &ir::Rule::name);
    return before != bound.program.rules.end() && has_only_mirrored_pairs(*before, s_.results.rules[old]);
  }

  // Whether an old rule goes on as this one. If not, all the violations of both have changed.
  bool carry_over(std::size_t index, Engine& engine, const Detection& detection) {
    const RuleState& state = updates_[index].state;
    RuleChange& outcome = outcomes_[index];
    const std::vector<BoundRule>& old_rules = s_.rules.bound.rules;
    const auto old = static_cast<std::size_t>(
        std::ranges::find(old_rules, program().rules[index].name, &BoundRule::name) - old_rules.begin());
    if (old < std::min(old_rules.size(), s_.results.rules.size())) {
      const RuleState& before = s_.results.rules[old];
      carried_over_[old] = compares_ && (is_as_it_was(old, index) || compare_violations(old, index, engine, detection));
      if (carried_over_[old]) return true;
      outcome.removed = before.violations;
    }
    outcome.added = state.violations;
    return false;
  }

  // Whether it is sure to have the violations that it had.
  bool is_as_it_was(std::size_t old, std::size_t index) {
    const ir::Rule& rule = program().rules[index];
    const BoundProgram& bound = s_.rules.bound;
    const auto before = std::ranges::find(bound.program.rules, rule.name, &ir::Rule::name);
    return before != bound.program.rules.end() && count_alike(s_.results.rules[old], updates_[index].state) &&
           bound.rules[old].sentence == rules_.bound.rules[index].sentence &&
           read_same_views(s_.syntax, syntax_, rule.name) &&
           signature_of(bound.program, *before) == signature_of(program(), rule) &&
           std::ranges::none_of(relations_beneath(program(), rule),
                                [&](ir::RelationId id) { return has_other_rows(id); });
  }

  // The relation has the types that it had.
  bool has_other_rows(ir::RelationId id) {
    const auto given = has_other_rows_.find(program().relations[id].name);
    if (given == has_other_rows_.end()) return false;
    std::optional<bool>& known = given->second;
    if (!known.has_value()) {
      const auto old = std::ranges::find(s_.sources, given->first, &Source::name);
      known =
          !is_sound_ || old == s_.sources.end() || !have_same_rows(*workspace_.table(*old), *tables_[id], s_.context);
    }
    return *known;
  }

  // Finds what came and went. False if that cannot be told, as for the rows of a view, which are numbered anew.
  bool compare_violations(std::size_t old, std::size_t index, Engine& engine, const Detection& detection) {
    const Count before = s_.results.rules[old].violations, after = detection.violations;
    if (!can_list_old() || std::min(before, after) == 0) return false;
    const ir::Rule &old_rule = s_.rules.bound.program.rules[old], &rule = program().rules[index];
    if (!range_over_same_sources(s_.rules.bound.program, old_rule, program(), rule)) return false;
    if (std::max(before, after) > most_compared) return compare_side_by_side(old, index);
    std::vector<NumberedViolations> gone, come;
    list_old(old, [&](NumberedViolations some) { gone.push_back(std::move(some)); });
    list_numbered(engine, program(), index, detection,
                  [&](NumberedViolations some) { come.push_back(std::move(some)); });
    std::size_t common = cancel_common(gone, come);
    for (const std::string& finding : rule.schema_findings)
      common += std::ranges::count(old_rule.schema_findings, finding) > 0 ? 1 : 0;
    outcomes_[index].removed = before - common;
    outcomes_[index].added = after - common;
    if (!take_) return true;
    for (NumberedViolations& some : gone) s_.show(std::move(some), false, take_);
    std::ranges::move(come, std::back_inserter(added_));
    return true;
  }

  // Holds no list, but needs both rules to read the stored rows of sources, under the same ids.
  bool compare_side_by_side(std::size_t old, std::size_t index) {
    const ir::Rule &before = s_.rules.bound.program.rules[old], &after = program().rules[index];
    const auto name_of = [](const auto& entry) -> const std::string& { return entry.first; };
    const auto is_stored = [&](ir::RelationId id) {
      return id < s_.sources.size() && !has_other_rows_.contains(s_.sources[id].name);
    };
    if (!std::ranges::equal(s_.sources, definition_.sources, {}, &Source::name, name_of) ||
        !std::ranges::all_of(relations_beneath(s_.rules.bound.program, before), is_stored) ||
        !std::ranges::all_of(relations_beneath(program(), after), is_stored)) {
      return false;
    }
    std::vector<const StoredRelation*> stored(program().relations.size());
    for (const Source& source : s_.sources) stored[source.relation] = &workspace_.rows(source.relation);
    const std::vector<const StoredCounts*> counts = s_.counts(old);
    const Changes none(stored.size());
    const RuleInputs inputs{.program = program(),
                            .before = before,
                            .after = after,
                            .state = s_.results.rules[old],
                            .stored = stored,
                            .counts = counts,
                            .changes = none,
                            .written_program = program(),
                            .written = after};
    const auto list = [&](bool added, const std::vector<TablePtr>& tables, const ViolationBatch& batch) {
      if (added) return added_.push_back({program(), index, tables, batch});
      s_.show({s_.program(), old, tables, batch}, false, take_);
    };
    const RuleUpdate update = update_rule(inputs, take_ ? TakeChanged(list) : nullptr, s_.context);
    outcomes_[index].added = update.added;
    outcomes_[index].removed = update.removed;
    return true;
  }

  // Old rules that can no longer be evaluated as they were have nothing to list.
  bool can_list_old() const { return is_sound_ && !s_.rules.mistake && !s_.outdated; }

  template <typename Use>
  void list_old(std::size_t rule, Use use) {
    if (!old_engine_) old_engine_.emplace(s_.program(), old_tables(), s_.context);
    list_numbered(*old_engine_, s_.program(), rule, old_engine_->detect(s_.program().rules[rule], 0), use);
  }

  void list_removed() {
    if (!can_list_old()) return;
    for (std::size_t i = 0; i < carried_over_.size(); ++i) {
      if (carried_over_[i] || s_.results.rules[i].violations == 0) continue;
      list_old(i, [&](NumberedViolations some) { s_.show(std::move(some), false, take_); });
    }
  }

  std::vector<TablePtr> old_tables() const {
    std::vector<TablePtr> tables;
    for (const StoredRelation* stored : s_.relations()) {
      const auto id = static_cast<ir::RelationId>(tables.size());
      TablePtr& table = tables.emplace_back();
      if (stored == nullptr) continue;
      const std::vector<ColumnId> columns = every_column(s_.program().relations[id].schema);
      table = std::make_shared<const Table>(s_.dressed(id, stored->all(columns, s_.context)));
    }
    return tables;
  }

  void drop_old() {
    for (const Source& source : s_.sources) {
      if (definition_.sources.contains(source.name)) continue;
      s_.store.drop_relation(s_.relation_name(source.relation));
      drop_ledger(s_.store, source.name);
    }
    drop_other_weights(rules_.weights, s_.store);
    const DerivedNames derived = load_derived_names(s_.store);
    for (const std::string& name : derived.views) s_.store.drop_relation(name);
    for (const std::string& name : derived.counts) s_.store.drop_counts(name);
  }

  void adopt() {
    const FrozenRules later = bind_definition(definition_, syntax_, much_later(clock_), s_.store, s_.context);
    s_.results = {.clock = clock_,
                  .reads_clock = !are_alike(rules_.bound.program, later.bound.program),
                  .layout = layout_of(rules_.maintained)};
    s_.definition = std::move(definition_);
    s_.syntax = std::move(syntax_);
    s_.rules = std::move(rules_);
    s_.sources = sources_of(s_.definition, s_.syntax, s_.rules.bound);
    s_.outdated = false;
  }

  void write(const std::map<std::string, TablePtr>& rows) {
    for (const Source& source : s_.sources) {
      const ir::RelationId id = source.relation;
      const std::string name = s_.relation_name(id);
      s_.context.progress("storing " + source.name, id, s_.sources.size());
      if (rows.contains(source.name)) {
        const StoredRelation* const old = s_.store.relation(name);
        const RowId next = std::max(old != nullptr ? old->next_number() : 0, number_after(*tables_[id]));
        s_.store.put_relation(name, tables_[id], next, s_.indexes(id));
      } else {
        s_.store.set_indexes(name, s_.indexes(id));
      }
      tables_[id].reset();
    }
    DerivedNames derived;
    for (const ir::RelationId id : s_.rules.maintained.view_order) {
      const TablePtr view = std::move(tables_[id]);
      s_.store.put_relation(derived.views.emplace_back(s_.relation_name(id)), view, number_after(*view),
                            s_.indexes(id));
    }
    for (std::size_t rule = 0; rule < updates_.size(); ++rule) {
      for (const ir::RelationId id : counted_relations(s_.program().rules[rule])) {
        s_.store.add_counts(derived.counts.emplace_back(counts_name(rule, id)), {});
      }
      s_.add_counts(rule, updates_[rule]);
      s_.results.rules.push_back(std::move(updates_[rule].state));
    }
    save_derived_names(s_.store, derived);
    save_definition(s_.store, s_.folder, s_.definition);
    save_results(s_.store, s_.results);
  }

  Workspace& workspace_;
  State& s_;
  const TakeRuleChanged& take_;
  Definition definition_;
  Value clock_;
  syntax::File syntax_;
  FrozenRules rules_;
  std::vector<TablePtr> tables_;
  std::vector<RuleUpdate> updates_;
  std::vector<RuleChange> outcomes_;
  std::vector<bool> carried_over_;  // as the old rules
  std::vector<NumberedViolations> added_;
  std::optional<Engine> old_engine_;
  bool compares_ = false;
  bool is_sound_ = false;                                      // what is stored can be read, to compare with
  std::map<std::string, std::optional<bool>> has_other_rows_;  // for the sources whose rows are given, once it is known
};

std::vector<Workspace::RuleChange> Workspace::define(Definition definition, const std::map<std::string, TablePtr>& rows,
                                                     const TakeRuleChanged& take, const Inspector& inspector) {
  return State::Rebuild(*this, std::move(definition), take).run(rows, inspector);
}

}  // namespace limno
