#include "discover/graphs/scopes.h"

#include <bit>
#include <iterator>
#include <unordered_map>

#include "discover/statistics.h"

namespace limno::discovery::graphs {
namespace {

constexpr std::size_t most_scopes = 64, most_class_scopes = 48;
constexpr std::size_t fewest_members = 5;

// Nodes of no class that a declared domain or range puts in one, and the patterns that find them.
struct Inferred {
  std::vector<Node> members;
  std::vector<std::string> patterns;
};

std::map<Node, Inferred> infer_classes(const Triples& triples, const Ontology& ontology, Writer& writer) {
  std::map<Node, Inferred> by_class;
  for (PropertyId property = 0; property < triples.properties().size(); ++property) {
    for (const bool by_domain : {true, false}) {
      const std::span<const Arc> classes = ontology.about(property, by_domain ? ontology.domain : ontology.range);
      if (classes.empty()) continue;
      std::vector<Node> nodes;
      Evidence described;
      for (const Edge& edge : triples.edges(property)) {
        const Node node = by_domain ? edge.subject : edge.object;
        if (triples.is_literal(node) || !triples.classes(node).empty()) continue;
        described.add(!triples.arcs(node).empty());
        nodes.push_back(node);
      }
      // Nodes that are only mentioned are described elsewhere, so nothing can be required of them here.
      if (nodes.empty() || described.share() > 0.1) continue;
      for (const Arc& named : classes) {
        if (!triples.is_iri(named.object) || is_schema_term(triples.term(named.object))) continue;
        Inferred& inferred = by_class[named.object];
        std::vector<Node> members;
        std::ranges::sort(nodes);
        nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
        std::ranges::set_union(inferred.members, nodes, std::back_inserter(members));
        if (members.size() == inferred.members.size()) continue;
        inferred.members = std::move(members);
        inferred.patterns.push_back((by_domain ? "" : "^") + writer.property(property));
      }
    }
  }
  return by_class;
}

template <typename Use>
void for_each_scope(ScopeBits bits, Use use) {
  for (; bits != 0; bits &= bits - 1) use(static_cast<std::size_t>(std::countr_zero(bits)));
}

}  // namespace

bool Evidence::convinces(double min_confidence) const {
  // Half of the user's tolerance, since in a graph variety is the norm. The bound asks for some twenty cases.
  const auto trials = static_cast<double>(cases);
  return share() <= (1 - min_confidence) / 2 &&
         rate_at_least(trials - static_cast<double>(exceptions), trials) >= std::min(0.8, min_confidence);
}

double Evidence::surprise(double chance) const {
  return surprise_of(
      log_chance_of_at_least(static_cast<double>(cases - exceptions), static_cast<double>(cases), chance), 1);
}

Scopes::Scopes(const Triples& triples, Ontology& ontology, Writer& writer, Mining& mining) : mining_(mining) {
  Scope all{.noun = "thing"};
  for (Node node = 0; node < triples.nodes(); ++node) {
    if (!triples.arcs(node).empty()) all.members.push_back(node);
  }
  scopes_.push_back(std::move(all));
  add_classes(triples, ontology, writer);
  add_unclassed(triples, writer);
  std::stable_sort(scopes_.begin() + 1, scopes_.end(),
                   [](const Scope& a, const Scope& b) { return a.members.size() > b.members.size(); });
  form_groups(triples.nodes());
}

void Scopes::add(Scope scope) {
  const auto is_twin = [&](const Scope& other) { return !other.pattern.empty() && other.members == scope.members; };
  if (scope.members.size() >= fewest_members && std::ranges::none_of(scopes_, is_twin))
    scopes_.push_back(std::move(scope));
}

void Scopes::add_classes(const Triples& triples, Ontology& ontology, Writer& writer) {
  std::unordered_map<Node, std::vector<Node>> instances;
  for (const Edge& edge : triples.edges(triples.type)) instances[edge.object].push_back(edge.subject);
  std::map<Node, Inferred> inferred = infer_classes(triples, ontology, writer);
  std::vector<Node> classes = ontology.main_classes();
  for (const auto& [named, more] : inferred) {
    if (std::ranges::find(classes, named) == classes.end()) classes.push_back(named);
  }
  for (const Node named : classes) {
    if (scopes_.size() > most_class_scopes) break;
    const ClassSet& set = ontology.under(named);
    // An abstract class that only a long list can spell is left to its parts.
    if (!set.by_subclass && !set.contains(named)) continue;
    if (!mining_.budget.spend(20 * ontology.instances(set))) break;
    const Inferred& more = inferred[named];
    Scope scope{.word = writer.word(set), .noun = writer.phrase(set), .members = more.members};
    for (const Node below : set.classes) {
      scope.members.insert(scope.members.end(), instances[below].begin(), instances[below].end());
    }
    std::ranges::sort(scope.members);
    scope.members.erase(std::ranges::unique(scope.members).begin(), scope.members.end());
    scope.pattern = writer.membership("?thing", set);
    scope.origin = writer.members(set);
    if (!more.members.empty()) {
      const std::string others =
          " } UNION { ?thing " + joined(more.patterns, " | ") + " [] FILTER NOT EXISTS { ?thing a [] } }";
      scope.pattern = "{ " + scope.pattern + others;
      scope.origin = "{ " + scope.origin + others;
    }
    add(std::move(scope));
  }
}

void Scopes::add_unclassed(const Triples& triples, Writer& writer) {
  for (PropertyId property = 0; property < triples.properties().size() && scopes_.size() < most_scopes; ++property) {
    if (property == triples.same_as || is_schema_term(triples.properties()[property].name)) continue;
    if (!mining_.budget.spend(20 * triples.edges(property).size())) break;
    Scope scope{.anchor = property};
    for_each_run(triples.edges(property), &Edge::subject, [&](std::span<const Edge> run) {
      if (triples.classes(run.front().subject).empty()) scope.members.push_back(run.front().subject);
    });
    // Properties that nearly always come together mark one kind of thing.
    const auto is_alike = [&](const Scope& other) {
      std::vector<Node> both;
      std::ranges::set_intersection(scope.members, other.members, std::back_inserter(both));
      return 10 * both.size() >= 9 * (other.anchor == no_property
                                          ? scope.members.size()
                                          : std::max(scope.members.size(), other.members.size()));
    };
    if (scope.members.size() < fewest_members || std::any_of(scopes_.begin() + 1, scopes_.end(), is_alike)) continue;
    scope.word = writer.variable(property) + "_holder";
    scope.noun = (triples.type == no_property ? "thing with " : "thing of no class with ") + writer.property(property);
    scope.pattern = "?thing " + writer.property(property) + " []";
    if (triples.type != no_property) scope.pattern += " FILTER NOT EXISTS { ?thing a [] }";
    scope.origin = scope.pattern;
    add(std::move(scope));
  }
}

void Scopes::form_groups(std::size_t nodes) {
  std::vector<ScopeBits> bits(nodes);
  for (std::size_t scope = 0; scope < scopes_.size(); ++scope) {
    for (const Node member : scopes_[scope].members) bits[member] |= ScopeBits{1} << scope;
  }
  groups_.resize(nodes);
  std::unordered_map<ScopeBits, std::uint32_t> numbers;
  for (Node node = 0; node < nodes; ++node) {
    if (bits[node] == 0) continue;
    const auto [entry, is_new] = numbers.try_emplace(bits[node], static_cast<std::uint32_t>(bits_.size()));
    if (is_new) {
      bits_.push_back(bits[node]);
      everyone_.emplace_back();
    }
    groups_[node] = entry->second;
    everyone_[entry->second].add(false);
  }
}

std::vector<Evidence> Scopes::overlaps(const Tally& tally, std::size_t scope) const {
  std::vector<Evidence> shared(scopes_.size());
  for (std::size_t group = 0; group < tally.size(); ++group) {
    if (tally[group].cases == 0 || (bits_[group] >> scope & 1U) == 0) continue;
    for_each_scope(bits_[group], [&](std::size_t other) { shared[other] += tally[group]; });
  }
  return shared;
}

Evidence Scopes::evidence_outside(const Tally& tally, std::size_t scope, ScopeBits others) const {
  Evidence evidence;
  for (std::size_t group = 0; group < tally.size(); ++group) {
    if ((bits_[group] >> scope & 1U) != 0 && (bits_[group] & others) == 0) evidence += tally[group];
  }
  return evidence;
}

std::vector<Finding> Scopes::choose(const Tally& tally, ScopeBits allowed, ScopeBits& settled) const {
  std::vector<Finding> findings;
  if (!mining_.budget.spend(8 * tally.size() * scopes_.size())) return findings;
  std::vector<Finding> refuted;  // scopes whose exceptions are too many, and spread all over
  for (std::size_t scope = 0; scope < scopes_.size(); ++scope) {
    if ((allowed >> scope & 1U) == 0) continue;
    const std::vector<Evidence> shared = overlaps(tally, scope);
    const Evidence& own = shared[scope];
    // Exceptions that make up a class of their own are how that class is, and no faults.
    ScopeBits unlike = 0;
    for (std::size_t part = 0; part < shared.size() && own.share() < 0.5; ++part) {
      if (shared[part].cases >= fewest_members && shared[part].share() >= 0.5) unlike |= ScopeBits{1} << part;
    }
    if (unlike != 0 || !own.convinces(mining_.min_confidence)) {
      const Evidence rest = evidence_outside(tally, scope, unlike);
      if (rest.share() > (1 - mining_.min_confidence) / 2) refuted.push_back({scope, rest});
      continue;
    }
    const auto is_lucky_part_of = [&](const Finding& whole) {
      const double log_chance = log_chance_of_at_most(static_cast<double>(own.exceptions),
                                                      static_cast<double>(own.cases), whole.evidence.share());
      return 10 * shared[whole.scope].cases >= 9 * own.cases &&
             !is_significant(log_chance, static_cast<double>(scopes_.size()));
    };
    if (2 * evidence_outside(tally, scope, settled).cases < own.cases || std::ranges::any_of(refuted, is_lucky_part_of))
      continue;
    settled |= ScopeBits{1} << scope;
    findings.push_back({scope, own});
  }
  return findings;
}

}  // namespace limno::discovery::graphs
