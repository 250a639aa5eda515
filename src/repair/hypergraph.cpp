#include "repair/hypergraph.h"

#include <algorithm>

#include "engine/plan/normal_form.h"
#include "engine/plan/query.h"
#include "repair/edges.h"
#include "repair/footprint.h"

namespace limno::blame {
namespace {

// Violations of one rule that are listed, where counts for each atom cannot tell which of them are the same.
constexpr Count most_listed_per_rule = 1'000'000;

void add_count(const Scene& scene, std::map<Place, RowCounts>& counts, Cell cell, Count count) {
  counts.try_emplace({cell.relation, cell.column}, scene.table(cell.relation).rows)
      .first->second.add(&cell.row, &count, 1);
}

// Whether the counts of a rule's atoms can be put together exactly.
bool is_factorised(const ir::Program& program, const ir::Rule& rule, std::span<const TablePtr> tables) {
  std::vector<ir::RelationId> relations;
  for (const ir::Atom& atom : rule.premise.atoms) {
    if (!program.relations[atom.relation].is_source() || tables[atom.relation]->graph) return false;
    relations.push_back(atom.relation);
  }
  make_set(relations);
  return rule.breaches.size() == 1 && (rule.premise.atoms.size() <= 2 || relations.size() == rule.premise.atoms.size());
}

}  // namespace

// A cell is in the violations that break one of the clauses that read it. Where two atoms are of one table, those that
// hold a row in both places, or also hold with the places exchanged, are taken off once.
class Hypergraph::Factorised {
 public:
  Factorised(Hypergraph& graph, Scene& scene, std::uint32_t rule)
      : graph_(graph), scene_(scene), id_(rule), rule_(scene.program.rules[rule]), clauses_(scene.clauses(rule)) {}

  void run() {
    const std::vector<ir::Atom>& atoms = rule_.premise.atoms;
    std::map<std::pair<std::size_t, ColumnId>, Chosen> readers;
    for (std::size_t clause = 0; clause < clauses_.size(); ++clause) {
      for (const Role& role : clauses_[clause].roles) readers[{role.atom, role.column}].push_back(clause);
    }
    for (const auto& [cell, chosen] : readers) {
      const auto [atom, column] = cell;
      std::vector<Share>& shares = graph_.shares_[{atoms[atom].relation, column}];
      const auto first = readers.find({0, column});
      const bool twice = atom == 1 && atoms[0].relation == atoms[1].relation && first != readers.end();
      if (twice && first->second == chosen && is_mirrored(chosen)) continue;
      shares.push_back({id_, counts_of(chosen)[atom]});
      if (const RowCounts* both = twice ? both_ways(first->second, chosen) : nullptr)
        shares.push_back({id_, both, true});
    }
  }

 private:
  using Chosen = std::vector<std::size_t>;  // clauses

  ir::Exprs conditions_of(const Chosen& chosen) const {
    if (chosen.size() == 1) return clauses_[chosen.front()].conditions;
    ir::Exprs demands;
    for (const std::size_t clause : chosen) demands.push_back(clauses_[clause].demand);
    return failing(rule_, std::move(demands));
  }

  bool is_mirrored(const Chosen& chosen) const {
    return rule_.dependency ||
           is_symmetric(normal_form(conditions_of(chosen)), rule_.premise.atoms[0].var, rule_.premise.atoms[1].var);
  }

  ir::ExprPtr exchanged(const ir::ExprPtr& expr) const {
    const ir::VarId a = rule_.premise.atoms[0].var, b = rule_.premise.atoms[1].var;
    return rename_variables(expr, [&](ir::VarId var) { return var == a || var == b ? a + b - var : var; });
  }

  std::vector<RowCounts> count(const ir::Exprs& conditions) {
    if (inputs_.empty()) inputs_ = scene_.violating_inputs(id_);
    return scene_.count(conditions, inputs_).by_atom;
  }

  const std::vector<const RowCounts*>& counts_of(const Chosen& chosen) {
    std::vector<const RowCounts*>& counts = counts_[chosen];
    if (!counts.empty()) return counts;
    if (chosen.size() == clauses_.size()) {
      for (const RowCounts& known : scene_.detections[id_]->row_counts) counts.push_back(&known);
    } else {
      for (RowCounts& found : count(conditions_of(chosen)))
        counts.push_back(&graph_.owned_.emplace_back(std::move(found)));
    }
    return counts;
  }

  // Null where a strict order between the two rows rules it out.
  const RowCounts* both_ways(const Chosen& first, const Chosen& second) {
    const auto is_one_way = [&](const ir::ExprPtr& condition) {
      return (condition->op == ir::Op::less || condition->op == ir::Op::greater) &&
             ir::fingerprint(*exchanged(condition->args[0])) == ir::fingerprint(*condition->args[1]);
    };
    ir::Exprs conditions = conditions_of(first);
    if (std::ranges::any_of(normal_form(first == second ? conditions : rule_.premise.conditions), is_one_way))
      return nullptr;
    const RowCounts*& counts = both_ways_[{first, second}];
    if (counts != nullptr) return counts;
    for (const ir::ExprPtr& condition : conditions_of(second)) conditions.push_back(exchanged(condition));
    return counts = &graph_.owned_.emplace_back(std::move(count(conditions).front()));
  }

  Hypergraph& graph_;
  Scene& scene_;
  std::uint32_t id_;
  const ir::Rule& rule_;
  const std::vector<Clause>& clauses_;
  Inputs inputs_;
  std::map<Chosen, std::vector<const RowCounts*>> counts_;
  std::map<std::pair<Chosen, Chosen>, const RowCounts*> both_ways_;
};

Counting counting_of(const ir::Program& program, const ir::Rule& rule, std::span<const TablePtr> tables,
                     Count violations) {
  return is_factorised(program, rule, tables) ? Counting::factorised : unfactorised_counting(rule, violations);
}

Counting unfactorised_counting(const ir::Rule& rule, Count violations) {
  return rule.premise.atoms.size() == 1 || violations <= most_listed_per_rule ? Counting::listed : Counting::by_atom;
}

void list_edges(Scene& scene, std::uint32_t rule, const TakeEdge& take) {
  const std::vector<ir::Atom>& atoms = scene.program.rules[rule].premise.atoms;
  const Inputs inputs = scene.violating_inputs(rule);
  Footprint footprint(scene);
  LineageTracer tracer(scene.tables());
  std::vector<RowRef> rows;
  std::vector<Cell> cells;
  for (const Clause& clause : scene.clauses(rule)) {
    list_answers(scene.localise(clause.conditions), inputs, scene.runtime, [&](const Tuples& violations) {
      for (std::size_t item = 0; item < violations.size; ++item) {
        scene.runtime.context.check_cancelled();
        rows.clear();
        cells.clear();
        for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
          const RowId row = violations.bindings[atom].row(item);
          for (const RowRef source : tracer.trace(atoms[atom].relation, {&row, 1})) rows.push_back(source);
        }
        for (const Role& role : clause.roles)
          footprint.add(atoms[role.atom].relation, violations.bindings[role.atom].row(item), role.column, cells);
        if (cells.empty()) continue;
        make_set(rows);
        make_set(cells);
        take(rows, cells);
      }
      return true;
    });
  }
}

Hypergraph::Hypergraph(Scene& scene) {
  for (std::uint32_t id = 0; id < scene.program.rules.size(); ++id) {
    if (scene.clauses(id).empty()) continue;
    add_rule(
        scene, id,
        counting_of(scene.program, scene.program.rules[id], scene.runtime.tables, scene.detections[id]->violations));
  }
}

void Hypergraph::add_rule(Scene& scene, std::uint32_t rule, Counting counting) {
  if (counting == Counting::factorised) {
    Factorised(*this, scene, rule).run();
  } else if (counting == Counting::listed) {
    count_by_listing(scene, rule);
  } else {
    count_by_atom(scene, rule);
  }
  scene.runtime.matches.clear();
}

// Violations with the same source rows are one edge.
void Hypergraph::count_by_listing(Scene& scene, std::uint32_t rule) {
  struct Member {
    Cell cell;
    std::uint32_t edge;
    auto operator<=>(const Member&) const = default;
  };
  Buffer<Member> members;
  DictionaryBuilder edges;
  list_edges(scene, rule, [&](std::span<const RowRef> rows, std::span<const Cell> cells) {
    const auto edge = edges.intern({reinterpret_cast<const char*>(rows.data()), rows.size_bytes()});
    for (const Cell cell : cells) members.push_back({cell, edge});
  });
  std::ranges::sort(members);
  std::map<Place, RowCounts> counts;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (i == 0 || members[i] != members[i - 1]) add_count(scene, counts, members[i].cell, 1);
  }
  keep(rule, std::move(counts));
}

// An upper bound: a violation counts once for each of its rows that leads to the cell.
void Hypergraph::count_by_atom(Scene& scene, std::uint32_t rule) {
  const std::vector<ir::Atom>& atoms = scene.program.rules[rule].premise.atoms;
  const Detection& detection = *scene.detections[rule];
  Footprint footprint(scene);
  std::map<Place, RowCounts> counts;
  std::vector<Cell> cells;
  for (std::size_t atom = 0; atom < (detection.symmetric ? 1 : atoms.size()); ++atom) {
    std::vector<ColumnId> columns;
    for (const Clause& clause : scene.clauses(rule)) {
      for (const Role& role : clause.roles) {
        if (role.atom == atom) columns.push_back(role.column);
      }
    }
    make_set(columns);
    detection.row_counts[atom].for_each([&](RowId row, Count count) {
      scene.runtime.context.check_cancelled();
      cells.clear();
      for (const ColumnId column : columns) footprint.add(atoms[atom].relation, row, column, cells);
      make_set(cells);
      for (const Cell cell : cells) add_count(scene, counts, cell, count);
    });
  }
  keep(rule, std::move(counts));
}

void Hypergraph::keep(std::uint32_t rule, std::map<Place, RowCounts> counts) {
  for (auto& [place, found] : counts) {
    found.finish();
    shares_[place].push_back({rule, &owned_.emplace_back(std::move(found))});
  }
}

std::vector<Place> Hypergraph::places() const {
  std::vector<Place> places;
  for (const auto& entry : shares_) places.push_back(entry.first);
  return places;
}

void Hypergraph::add_degrees(Place place, std::size_t begin, std::span<Count> degrees) const {
  const auto found = shares_.find(place);
  if (found == shares_.end()) return;
  for (const Share& share : found->second) {
    share.counts->for_each(begin, begin + degrees.size(), [&](RowId row, Count count) {
      Count& degree = degrees[row - begin];
      degree = share.surplus ? degree - count : checked_sum(degree, count);
    });
  }
}

std::map<std::uint32_t, Count> Hypergraph::degrees_of(Cell cell) const {
  std::map<std::uint32_t, Count> degrees;
  const auto found = shares_.find({cell.relation, cell.column});
  if (found == shares_.end()) return degrees;
  for (const Share& share : found->second) {
    const Count count = share.counts->at(cell.row);
    if (count == 0) continue;
    Count& degree = degrees[share.rule];
    degree = share.surplus ? degree - count : checked_sum(degree, count);
  }
  return degrees;
}

std::vector<std::uint32_t> Hypergraph::rules_of(Cell cell) const {
  std::vector<std::uint32_t> rules;
  const auto found = shares_.find({cell.relation, cell.column});
  if (found == shares_.end()) return rules;
  for (const Share& share : found->second) {
    if ((rules.empty() || rules.back() != share.rule) && share.counts->at(cell.row) > 0) rules.push_back(share.rule);
  }
  return rules;
}

}  // namespace limno::blame
