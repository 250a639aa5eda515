// Links that have an inverse, are symmetric, or never lead back. They are judged on a sample of their triples.
#include "discover/graphs/search.h"

namespace limno::discovery::graphs {
namespace {

constexpr std::size_t sampled_links = 2000;
constexpr std::size_t longest_walk = 64;  // nodes; a rule with longer paths would be slow to check

void write(Search& search, PropertyId link, const std::string& test, Candidate rule) {
  Writer& writer = search.writer;
  const ViewText view = writer.view(writer.variable(link) + "_links", "?thing ?other ?fits",
                                    {"?thing " + writer.property(link) + " ?other", "BIND (" + test + " AS ?fits)"});
  rule.name = writer.variable(link) + ' ' + rule.name;
  rule.body = view.name + "(t) -> t.fits";
  writer.add(view, std::move(rule));
}

// Returns whether the link is symmetric.
bool mine_inverses(Search& search, PropertyId link, std::span<const Edge> sample) {
  std::map<PropertyId, std::size_t> returns;
  for (const Edge& edge : sample) {
    if (edge.subject == edge.object) continue;
    for_each_run(search.triples.arcs(edge.object), &Arc::property, [&](std::span<const Arc> run) {
      if (std::ranges::binary_search(run, edge.subject, {}, &Arc::object)) ++returns[run.front().property];
    });
  }
  // The rarest property says most.
  for (auto entry = returns.rbegin(); entry != returns.rend(); ++entry) {
    const auto [back, count] = *entry;
    const Evidence evidence{sample.size(), sample.size() - count};
    if (!search.convinces(evidence)) continue;
    const std::string name = search.writer.property(link), inverse = search.writer.property(back);
    write(
        search, link, "EXISTS { ?other " + inverse + " ?thing }",
        {.name = back == link ? "is symmetric" : "mirrors " + search.writer.variable(back),
         .english = "Every " + name + " link is answered by " + (back == link ? "another" : inverse) + " the other way",
         .surprise = evidence.surprise()});
    if (back < link && 10 * search.triples.edges(link).size() >= 9 * search.triples.edges(back).size())
      search.mirrors.insert(link);
    return back == link;
  }
  return false;
}

// Whether the edge is on no cycle, or nothing if it leads too far.
std::optional<bool> leads_away(const Triples& triples, PropertyId link, Edge edge) {
  std::vector<Node> reached = {edge.object};
  for (std::size_t next = 0; next < reached.size();) {
    for (const Arc& arc : triples.values(reached[next++], link)) {
      if (std::ranges::find(reached, arc.object) != reached.end()) continue;
      if (reached.size() == longest_walk) return std::nullopt;
      reached.push_back(arc.object);
    }
  }
  return std::ranges::find(reached, edge.subject) == reached.end();
}

void mine_cycles(Search& search, PropertyId link, std::span<const Edge> sample, bool symmetric) {
  Evidence distinct, acyclic;
  std::size_t chained = 0;
  bool is_shallow = !symmetric;
  for (const Edge& edge : sample) {
    distinct.add(edge.subject != edge.object);
    chained += search.triples.values(edge.object, link).empty() ? 0 : 1;
    const std::optional<bool> away = is_shallow ? leads_away(search.triples, link, edge) : std::nullopt;
    is_shallow = away.has_value();
    acyclic.add(away.value_or(false));
  }
  const bool declared =
      search.ontology.is_a(link, "IrreflexiveProperty") || search.ontology.is_a(link, "AsymmetricProperty");
  // Between things of two kinds there could be no cycle.
  const bool could_cycle = 10 * chained >= sample.size();
  const Multiplicity& subjects = search.triples.properties()[link].subjects;
  const Multiplicity& objects = search.triples.properties()[link].objects;
  // Any sparse network has few cycles; only in a hierarchy are they faults.
  const bool is_hierarchy = 4 * subjects.several <= subjects.nodes || 4 * objects.several <= objects.nodes;
  const std::string name = search.writer.property(link);
  if (could_cycle && is_shallow && is_hierarchy && search.convinces(acyclic)) {
    write(search, link, "NOT EXISTS { ?other " + name + "* ?thing }",
          {.name = "has no cycle",
           .english = "No chain of " + name + " links leads back to its start",
           .surprise = acyclic.surprise()});
  } else if (declared || (could_cycle && search.convinces(distinct))) {
    write(search, link, "?thing != ?other",
          {.name = "is irreflexive",
           .english = "Nothing has itself as " + name,
           .surprise = distinct.surprise(),
           .declared = declared});
  }
}

}  // namespace

void mine_link_shapes(Search& search) {
  Random random(search.mining.seed);
  for (const PropertyId link : search.properties) {
    const PropertySummary& summary = search.triples.properties()[link];
    // owl:sameAs means the same whichever way it is stated.
    if (link == search.triples.same_as || 2 * summary.literals > summary.triples) continue;
    const std::span<const Edge> edges = search.triples.edges(link);
    if (!search.affords(500 * std::min(edges.size(), sampled_links))) continue;
    std::vector<Edge> sample;
    for (const RowId place : draw_rows(edges.size(), sampled_links, random)) sample.push_back(edges[place]);
    const bool symmetric = mine_inverses(search, link, sample);
    if (!search.mirrors.contains(link)) mine_cycles(search, link, sample, symmetric);
  }
}

}  // namespace limno::discovery::graphs
