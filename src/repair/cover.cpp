#include "repair/cover.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <set>

#include "repair/flaws.h"
#include "repair/open_edges.h"

namespace limno::blame {
namespace {

// Rows that repeat a key, or that are one entity, say that a row is too many and not that a cell is wrong.
constexpr double most_if_not_at_fault = 0.5;

class Cover {
 public:
  Cover(Scene& scene, OpenEdges graph)
      : scene_(scene), graph_(std::move(graph)), nodes_(graph_.nodes.size()), covered_(graph_.edges.size()) {
    starts_.resize(nodes_.size() + 1);
    for (const OpenEdges::Member& member : graph_.members) ++starts_[member.node];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    edges_ = Buffer<std::uint32_t>(graph_.members.size());
    for (std::size_t id = graph_.edges.size(); id-- > 0;) {
      for (const OpenEdges::Member& member : graph_.members_of(graph_.edges[id])) {
        edges_[--starts_[member.node]] = id;
        nodes_[member.node].enter(member, graph_.edges[id].violations);
      }
    }
    for (std::uint32_t node = 0; node < nodes_.size(); ++node) {
      const Cell cell = graph_.nodes[node];
      if (cell.column != whole_row) nodes_[node].oddness = scene.values(cell.relation, cell.column).oddness(cell.row);
    }
  }

  void run(Findings& findings) {
    // A node's claim only falls, so a stale entry is put back when it comes up.
    std::priority_queue<std::pair<double, std::uint32_t>> queue;
    for (std::uint32_t node = 0; node < nodes_.size(); ++node) queue.emplace(nodes_[node].claim(), ~node);
    while (!queue.empty()) {
      scene_.runtime.context.check_cancelled();
      const auto [claim, complement] = queue.top();
      queue.pop();
      const Node& node = nodes_[~complement];
      if (node.edges == 0) continue;
      if (node.claim() < claim) {
        queue.emplace(node.claim(), complement);
      } else {
        take(~complement);
      }
    }
    std::map<std::uint32_t, double> reliabilities;
    for (const auto& [rule, picks] : picks_) reliabilities[rule] = reliability_of(rule, picks);
    for (auto& [node, finding] : blamed_) {
      finding.score *= reliabilities[finding.rule];
      const ir::Rule& rule = scene_.program.rules[finding.rule];
      if (rule.kind != ir::RuleKind::conflict || (rule.dependency && rule.dependency->dependent.empty()))
        finding.score = std::min(finding.score, most_if_not_at_fault);
      // Nor is a node's class wrong because the node lacks something.
      if (!finding.removable && scene_.states_a_class(graph_.nodes[node]))
        finding.score = std::min(finding.score, most_if_not_at_fault);
      findings.add(graph_.nodes[node], finding);
    }
  }

 private:
  struct Node {
    std::uint32_t edges = 0;  // of those not yet covered
    double violations = 0, weight = 0, oddness = 1;

    void enter(const OpenEdges::Member& member, double count) {
      edges += count > 0 ? 1 : -1;
      violations += count;
      weight += count * member.weight;
    }
    // Its mean weight times the fourth power of its violations. So two violations outweigh one by sixteen to one, about
    // the odds of one error against two, while a thousand and one are no better than a thousand.
    double claim() const { return oddness * std::max(weight, 1e-30) * violations * violations * violations; }
  };

  struct Rival {
    double shared = 0;
    const Clause* clause = nullptr;
    bool removable = false;
  };

  void take(std::uint32_t taken) {
    std::vector<std::uint32_t> open;
    std::map<std::uint32_t, Rival> rivals;  // the taken node among them
    std::set<std::uint32_t> rules;
    for (std::size_t i = starts_[taken]; i < starts_[taken + 1]; ++i) {
      if (covered_[edges_[i]]) continue;
      open.push_back(edges_[i]);
      const OpenEdges::Edge& edge = graph_.edges[edges_[i]];
      rules.insert(edge.clause->rule);
      for (const OpenEdges::Member& member : graph_.members_of(edge)) {
        Rival& rival = rivals[member.node];
        rival.shared += edge.violations;
        if (rival.clause == nullptr) rival.clause = edge.clause;
        rival.removable |= member.carrier || edge.end - edge.begin > 1;
      }
    }
    for (const std::uint32_t rule : rules) picks_[rule] += 1;

    const auto strength = [&](const auto& entry) { return nodes_[entry.first].claim() * entry.second.shared; };
    double sum = 0;
    for (const auto& entry : rivals) sum += strength(entry);
    for (const auto& entry : rivals) {
      const auto& [node, rival] = entry;
      const double share = strength(entry) / sum;
      if (node != taken && share < worth_listing) continue;
      Finding finding{share, Cause::cover, rival.removable, rival.clause->rule, rival.clause};
      if (node == taken || share >= 1 - betting_score) find_witness(node, open, finding);
      blamed_.emplace_back(node, finding);
    }
    for (const std::uint32_t id : open) {
      covered_[id] = true;
      for (const OpenEdges::Member& member : graph_.members_of(graph_.edges[id]))
        nodes_[member.node].enter(member, -graph_.edges[id].violations);
    }
  }

  // The value that most of the cells hold which this one should equal.
  void find_witness(std::uint32_t node, std::span<const std::uint32_t> open, Finding& finding) const {
    std::map<std::string, std::set<Cell>> partners;
    std::size_t all = 0;
    for (const std::uint32_t id : open) {
      const OpenEdges::Edge& edge = graph_.edges[id];
      if ((edge.left == node) == (edge.right == node)) continue;
      const Cell partner = graph_.nodes[edge.left == node ? edge.right : edge.left];
      if (scene_.is_triple(partner) == scene_.is_triple(graph_.nodes[node]))
        all += partners[scene_.spelling(partner)].insert(partner).second ? 1 : 0;
    }
    for (const auto& [value, cells] : partners) {
      if (2 * cells.size() <= all) continue;
      finding.witness = *cells.begin();
      finding.others = cells.size();
    }
  }

  double reliability_of(std::uint32_t id, double picks) {
    const ir::Rule& rule = scene_.program.rules[id];
    const std::vector<ir::Atom>& atoms = rule.premise.atoms;
    // A pattern that is forbidden outright has no rows that keep the rule, so it is measured against its source.
    std::size_t rows = 0;
    for (const ir::Atom& atom : atoms) rows = std::max(rows, scene_.table(atom.relation).rows);
    if (atoms.size() == 1 && !rule.consequence.empty()) {
      rows = count_subjects(scene_, rule);
    } else if (!scene_.program.relations[atoms[0].relation].is_source()) {
      const auto own = std::ranges::find(blamed_, id, [](const auto& entry) { return entry.second.rule; });
      if (own != blamed_.end()) rows = std::max(rows, scene_.table(graph_.nodes[own->first].relation).rows);
    }
    return reliability(picks + graph_.unlisted_rows[id], static_cast<double>(rows));
  }

  Scene& scene_;
  OpenEdges graph_;
  std::vector<Node> nodes_;
  std::vector<bool> covered_;
  std::vector<std::size_t> starts_;  // of each node's edges
  Buffer<std::uint32_t> edges_;
  std::map<std::uint32_t, double> picks_;  // by rule
  std::vector<std::pair<std::uint32_t, Finding>> blamed_;
};

}  // namespace

void cover_violations(Scene& scene, Findings& findings) {
  Cover(scene, list_open_edges(scene, findings)).run(findings);
}

}  // namespace limno::blame
