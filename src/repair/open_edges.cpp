#include "repair/open_edges.h"

#include <algorithm>
#include <array>

#include "engine/plan/query.h"
#include "repair/flaws.h"
#include "repair/footprint.h"
#include "repair/heavy_rows.h"

namespace limno::blame {
namespace {

// Violations to list: in all, and the bounds for one clause.
constexpr std::size_t listing_budget = 2'000'000, fewest_listed = 20'000, most_listed = 250'000;
// A triple that only joins, or a cell that only goes into a sum, beside one whose value is compared.
constexpr double bystander = 0.3;
// How much each cell that agrees with a value vouches for it.
constexpr float credit_for_agreeing = 3;

bool demands_equal_cells(const Clause& clause) {
  return clause.demand && clause.demand->op == ir::Op::equal &&
         std::ranges::all_of(clause.demand->args, [](const ir::ExprPtr& side) { return plain_cell(*side) != nullptr; });
}

class EdgeLister {
 public:
  EdgeLister(Scene& scene, const Findings& findings) : scene_(scene), findings_(findings), footprint_(scene) {}

  void add(const Clause& clause, std::size_t budget) {
    const ir::Rule& rule = scene_.program.rules[clause.rule];
    const std::vector<ir::Atom>& atoms = rule.premise.atoms;
    const Peeling peeling = peel_heavy_rows(scene_, clause, findings_, budget);
    const std::size_t first_member = graph_.members.size();
    std::vector<RowId> rows(atoms.size());
    for (const Peeling::HeavyRow& heavy : peeling.heavy) {
      for (std::size_t atom = 0; atom < atoms.size(); ++atom)
        rows[atom] = atoms[atom].relation == heavy.row.relation ? heavy.row.row : no_row;
      add_edge(clause, rows, heavy.violations);
    }
    if (!peeling.listable) {
      graph_.unlisted_rows[clause.rule] += static_cast<double>(peeling.rest.front().size);
      return;
    }
    const bool symmetric = scene_.detections[clause.rule]->symmetric && scene_.clauses(clause.rule).size() == 1;
    list_answers(clause.conditions, peeling.rest, scene_.runtime, [&](const Tuples& violations) {
      for (std::size_t item = 0; item < violations.size; ++item) {
        for (std::size_t atom = 0; atom < atoms.size(); ++atom) rows[atom] = violations.bindings[atom].row(item);
        if (!symmetric || rows[0] <= rows[1]) add_edge(clause, rows, 1);
      }
      return true;
    });
    if (first_member < graph_.members.size() && demands_equal_cells(clause)) credit_agreements(clause, first_member);
  }

  OpenEdges finish() && { return std::move(graph_); }

 private:
  struct Part {
    Cell cell;
    double weight = 0;
    bool carrier = false;
  };

  std::uint32_t node_of(Cell cell) {
    const auto [place, is_new] = nodes_[{cell.relation, cell.column}].try_emplace(cell.row, graph_.nodes.size());
    if (is_new) graph_.nodes.push_back(cell);
    return place->second;
  }

  // An atom with no_row takes no part.
  void add_edge(const Clause& clause, std::span<const RowId> rows, double violations) {
    scene_.runtime.context.check_cancelled();
    const ir::Rule& rule = scene_.program.rules[clause.rule];
    const bool equates = demands_equal_cells(clause) && violations == 1;
    std::array<std::optional<Cell>, 2> sides;
    parts_.clear();
    for (const Role& role : clause.roles) {
      const ir::Atom& atom = rule.premise.atoms[role.atom];
      if (rows[role.atom] == no_row) continue;
      cells_.clear();
      footprint_.add(atom.relation, rows[role.atom], role.column, cells_);
      for (const Cell cell : cells_) {
        if (findings_.is_likely(cell)) return;
        const bool carrier = footprint_.carries(cell, atom.relation, rows[role.atom], role.column);
        if (!findings_.is_kept(cell)) parts_.push_back({cell, role.weight * (carrier ? 1 : bystander), carrier});
        for (std::size_t side = 0; side < 2 && equates && carrier; ++side) {
          const ir::Expr& read = *plain_cell(*clause.demand->args[side]);
          if (read.var == atom.var && read.column == role.column) sides[side] = cell;
        }
      }
    }
    if (parts_.empty()) return;
    std::ranges::sort(parts_, [](const Part& a, const Part& b) {
      return std::tie(a.cell, b.weight, b.carrier) < std::tie(b.cell, a.weight, a.carrier);
    });
    const double heaviest = std::ranges::max_element(parts_, {}, &Part::weight)->weight;
    OpenEdges::Edge edge{.clause = &clause, .begin = graph_.members.size(), .violations = violations};
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (i > 0 && parts_[i].cell == parts_[i - 1].cell) continue;
      graph_.members.push_back(
          {node_of(parts_[i].cell), static_cast<float>(parts_[i].weight / heaviest), parts_[i].carrier});
    }
    edge.end = graph_.members.size();
    if (sides[0] && sides[1]) {
      edge.left = node_of(*sides[0]);
      edge.right = node_of(*sides[1]);
    }
    graph_.edges.push_back(edge);
  }

  // Of two cells that should be equal, the one that does equal others is less to blame.
  void credit_agreements(const Clause& clause, std::size_t first_member) {
    const ir::Rule& rule = scene_.program.rules[clause.rule];
    const std::vector<ir::Atom>& atoms = rule.premise.atoms;
    if (atoms.size() == 1 && scene_.holds_cells(atoms[0].relation)) return;
    ir::Exprs conditions = rule.premise.conditions;
    conditions.push_back(clause.demand);
    const Scene::Answers kept = scene_.count(conditions, inputs_of(atoms, scene_.runtime));
    std::vector<float> agreements(graph_.nodes.size());
    for (const Role& role : clause.roles) {
      kept.by_atom[role.atom].for_each([&](RowId row, Count count) {
        scene_.runtime.context.check_cancelled();
        cells_.clear();
        footprint_.add(atoms[role.atom].relation, row, role.column, cells_);
        for (const Cell cell : cells_) {
          const auto& known = nodes_[{cell.relation, cell.column}];
          const auto node = known.find(cell.row);
          if (node != known.end() && footprint_.carries(cell, atoms[role.atom].relation, row, role.column))
            agreements[node->second] += static_cast<float>(std::min<Count>(count, UINT32_MAX));
        }
      });
    }
    for (std::size_t i = first_member; i < graph_.members.size(); ++i)
      graph_.members[i].weight /= 1 + credit_for_agreeing * agreements[graph_.members[i].node];
  }

  Scene& scene_;
  const Findings& findings_;
  Footprint footprint_;
  OpenEdges graph_;
  std::map<Place, std::unordered_map<RowId, std::uint32_t>> nodes_;
  std::vector<Cell> cells_;
  std::vector<Part> parts_;
};

}  // namespace

OpenEdges list_open_edges(Scene& scene, const Findings& findings) {
  std::vector<const Clause*> clauses;
  for (std::uint32_t rule = 0; rule < scene.program.rules.size(); ++rule) {
    for (const Clause& clause : scene.clauses(rule)) {
      if (!scene.is_voted_on(rule) && !is_flaw(scene, clause)) clauses.push_back(&clause);
    }
  }
  EdgeLister lister(scene, findings);
  for (const Clause* clause : clauses) {
    lister.add(*clause, std::clamp(listing_budget / clauses.size(), fewest_listed, most_listed));
    scene.runtime.matches.clear();
  }
  return std::move(lister).finish();
}

}  // namespace limno::blame
