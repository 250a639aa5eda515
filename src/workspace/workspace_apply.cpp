#include <algorithm>
#include <chrono>

#include "engine/delta/rule_parts.h"
#include "engine/derive/term_cells.h"
#include "workspace/compare_rules.h"
#include "workspace/ledger.h"
#include "workspace/workspace_state.h"

namespace limno {
namespace {

std::size_t rows_of(const TablePtr& table) { return table ? table->rows : 0; }

bool names_a_graph(const TablePtr& triples) { return triples && triples->columns[graph_column]->nulls < triples->rows; }

bool calls_a_matcher(const ir::Rule& rule) {
  bool found = false;
  const auto search = [&](const ir::Exprs& conditions) {
    for (const ir::ExprPtr& condition : conditions) {
      ir::walk(*condition, [&](const ir::Expr& node) { found = found || node.match; });
    }
  };
  search(rule.premise.conditions);
  for (const ir::Rule::Breach& breach : rule.breaches) search(breach.conditions);
  return found;
}

// With no equality between its rows, even one changed row may have to meet all the others.
bool joins_whole_tables(const ir::Rule& rule) {
  const auto is_tie = [](const ir::ExprPtr& condition) {
    const bool is_equality = condition->op == ir::Op::equal || condition->op == ir::Op::same_value;
    return is_equality && ir::free_variables(*condition).size() > 1;
  };
  return rule.premise.atoms.size() > 1 && std::ranges::none_of(rule.premise.conditions, is_tie);
}

}  // namespace

// One call of `apply`. All is worked out from the store as it was, and only then written.
class Workspace::State::Update {
 public:
  Update(State& state, Changes changes, const TakeRuleChanged& take)
      : s_(state), changes_(std::move(changes)), take_(take) {}

  // If the types of a `sparql` view are too narrow for its new rows, gives a definition with wider ones. The workspace
  // must then be defined anew, and the update started over.
  std::optional<Definition> derive_views() {
    const Value clock = s_.results.clock;
    advance_clock();
    changes_.resize(s_.program().relations.size());
    stored_ = s_.relations();
    std::optional<Definition> wider;
    for (const ir::RelationId view : s_.rules.maintained.view_order) {
      if (s_.rules.maintained.upkeep[view].method == Upkeep::Method::cells) widen(s_.program().relations[view], wider);
      changes_[view] =
          update_view(s_.rules.maintained, view, stored_, changes_, s_.context, earlier_ ? &*earlier_ : nullptr);
    }
    if (wider) s_.results.clock = clock;
    return wider;
  }

  std::vector<RuleChange> finish(bool from_files) && {
    update_rules();
    write_rows(from_files);
    for (std::size_t rule = 0; rule < updates_.size(); ++rule) {
      s_.add_counts(rule, updates_[rule]);
      s_.results.rules[rule] = std::move(updates_[rule].state);
    }
    save_results(s_.store, s_.results);
    for (NumberedViolations& violations : added_) s_.show(std::move(violations), true, take_);
    return std::move(outcomes_);
  }

 private:
  void advance_clock() {
    if (!s_.results.reads_clock || s_.results.clock == s_.now) return;
    FrozenRules later = bind_definition(s_.definition, s_.syntax, s_.now, s_.store, s_.context);
    if (later.mistake) throw Error(*later.mistake);
    earlier_ = std::exchange(s_.rules, std::move(later)).maintained.program;
    s_.results.clock = s_.now;
    // An index may be on an expression that holds the time.
    const std::string layout = layout_of(s_.rules.maintained);
    if (std::exchange(s_.results.layout, layout) == layout) return;
    const auto renew = [&](ir::RelationId id) { s_.store.set_indexes(s_.relation_name(id), s_.indexes(id)); };
    for (const Source& source : s_.sources) renew(source.relation);
    std::ranges::for_each(s_.rules.maintained.view_order, renew);
  }

  void widen(const ir::Relation& view, std::optional<Definition>& wider) const {
    const TablePtr& terms = changes_[std::get<ir::Cells>(view.derivation->step).input].added;
    if (!terms) return;
    FrozenView frozen = s_.definition.graph_views.at(view.name);
    if (!widen_for_terms(*terms, frozen.schema, frozen.notations, s_.context)) return;
    if (!wider) wider = s_.definition;
    wider->graph_views.at(view.name) = std::move(frozen);
  }

  // A small change leaves a rule's own loops too short to share, so the threads take a rule each.
  bool suits_a_thread_each() const {
    const std::size_t most_rows = s_.context.threads * morsel_rows;
    std::size_t rows = 0;
    for (const Change& change : changes_) rows += rows_of(change.removed) + rows_of(change.added);
    return !take_ && !earlier_ && rows <= most_rows && s_.program().rules.size() >= s_.context.threads;
  }

  void update_rules() {
    const std::vector<ir::Rule>& all = s_.program().rules;
    updates_.resize(all.size());
    outcomes_.resize(all.size());
    std::vector<std::size_t> together, alone;
    const bool share = suits_a_thread_each();
    for (std::size_t i = 0; i < all.size(); ++i) {
      counts_.push_back(s_.counts(i));
      (share && !calls_a_matcher(all[i]) && !joins_whole_tables(all[i]) ? together : alone).push_back(i);
    }
    // A few rules that each could be most of the work had better share the threads.
    const auto in_parts = std::ranges::stable_partition(
        together, [&](std::size_t rule) { return !upkeep::is_updated_in_parts(all[rule], s_.program()); });
    if (in_parts.size() < 2 * std::size_t{s_.context.threads}) {
      alone.insert(alone.end(), in_parts.begin(), in_parts.end());
      together.erase(in_parts.begin(), in_parts.end());
    }
    parallel_for(s_.context, together.size(),
                 [&](std::size_t task, unsigned /*worker*/) { update_one(together[task]); });
    for (const std::size_t rule : alone) {
      s_.context.progress("checking " + all[rule].name, rule, all.size());
      update_one(rule);
    }
  }

  void update_one(std::size_t index) {
    const auto start = std::chrono::steady_clock::now();
    const ir::Program& program = s_.program();
    const ir::Rule& rule = program.rules[index];
    const RuleInputs inputs{.program = program,
                            .before = earlier_ ? earlier_->rules[index] : rule,
                            .after = rule,
                            .state = s_.results.rules[index],
                            .stored = stored_,
                            .counts = counts_[index],
                            .changes = changes_,
                            .written_program = s_.rules.bound.program,
                            .written = s_.rules.bound.program.rules[index]};
    const auto list = [&](bool added, const std::vector<TablePtr>& tables, const ViolationBatch& batch) {
      // The rows of a new violation can be shown only once the store has them.
      if (added) return added_.push_back({program, index, tables, batch});
      s_.show({program, index, tables, batch}, false, take_);
    };
    try {
      updates_[index] = update_rule(inputs, take_ ? TakeChanged(list) : nullptr, s_.context);
    } catch (const Error& error) {
      Diagnostic located = error.diagnostic();
      if (!located.where.file) located.where = rule.where;
      throw Error(std::move(located));
    }
    outcomes_[index] = {updates_[index].added, updates_[index].removed,
                        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
    if (updates_[index].added == 0 && updates_[index].removed == 0) return;
    outcomes_[index].singly = !has_only_mirrored_pairs(inputs.written, inputs.state) ||
                              !has_only_mirrored_pairs(inputs.written, updates_[index].state);
  }

  void write_rows(bool from_files) {
    for (ir::RelationId id = 0; id < changes_.size(); ++id) {
      const Change& change = changes_[id];
      if (change.empty()) continue;
      const std::string& name = s_.program().relations[id].name;
      if (id < s_.sources.size()) {
        if (!from_files) set_aside_file_rows(s_.store, name, change);
        FrozenSource& source = s_.definition.sources.at(name);
        if (recount_misfits(source, change.removed.get(), change.added.get())) save_source(s_.store, name, source);
      } else {
        drop_doubts(name);
      }
      s_.store.apply(s_.relation_name(id), change, s_.indexes(id));
    }
  }

  void drop_doubts(const std::string& view) {
    const auto frozen = s_.definition.graph_views.find(view);
    if (frozen == s_.definition.graph_views.end() || frozen->second.doubts.empty()) return;
    frozen->second = {.schema = frozen->second.schema, .notations = frozen->second.notations};
    save_definition(s_.store, s_.folder, s_.definition);
  }

  State& s_;
  Changes changes_;
  const TakeRuleChanged& take_;
  std::optional<ir::Program> earlier_;  // as it was bound before the clock moved on
  std::vector<const StoredRelation*> stored_;
  std::vector<std::vector<const StoredCounts*>> counts_;
  std::vector<RuleUpdate> updates_;
  std::vector<RuleChange> outcomes_;
  std::vector<NumberedViolations> added_;
};

std::vector<Workspace::RuleChange> Workspace::apply(Changes changes, const TakeRuleChanged& take, bool from_files) {
  State& s = *state_;
  s.require_results();
  changes.resize(s.sources.size());
  // Queries over a graph with no names are lowered more simply, so its first name calls for new ones.
  std::optional<Definition> with_names;
  for (const Source& source : s.sources) {
    const std::optional<GraphFacts>& graph = s.definition.sources.at(source.name).graph;
    if (!graph || graph->has_named_graphs || !names_a_graph(changes[source.relation].added)) continue;
    if (!with_names) with_names = s.definition;
    with_names->sources.at(source.name).graph->has_named_graphs = true;
  }
  if (with_names) define(*std::move(with_names), {}, {}, {});
  // This ends, since types only widen.
  for (;;) {
    State::Update update(s, changes, take);
    std::optional<Definition> wider = update.derive_views();
    if (!wider) return std::move(update).finish(from_files);
    define(*std::move(wider), {}, {}, {});
  }
}

}  // namespace limno
