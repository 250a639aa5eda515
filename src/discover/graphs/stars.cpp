// Rules about a subject and one of its properties, each in the widest scopes where it holds.
#include <cmath>

#include "discover/graphs/search.h"
#include "discover/statistics.h"
#include "rules/vocabulary.h"
#include "table/ascii.h"
#include "table/read_number.h"
#include "table/term.h"

namespace limno::discovery::graphs {
namespace {

constexpr ScopeBits any_scope = ~ScopeBits{0}, only_all = ScopeBits{1} << all_subjects;
constexpr std::size_t most_rivals = 3;  // datatypes or classes that are tried for one property
constexpr std::size_t fewest_triples = 20;

template <typename Holds>
Tally tally_objects(const Search& search, PropertyId property, Holds holds) {
  Tally tally = search.scopes.tally();
  for (const Edge& edge : search.triples.edges(property))
    tally[search.scopes.group(edge.subject)].add(holds(edge.object));
  return tally;
}

void claim(Search& search, Demand demand, PropertyId property, std::span<const Finding> findings) {
  for (const Finding& finding : findings) {
    demand.scope = finding.scope;
    search.claims.add(demand, property, finding.evidence);
  }
}

void mine_single(Search& search, PropertyId property) {
  const bool per_language = search.triples.properties()[property].languages.size() > 1;
  ScopeBits settled = 0;
  claim(search, {.form = per_language ? Demand::Form::single_per_language : Demand::Form::single}, property,
        search.scopes.choose(tally_single(search, property, per_language), any_scope, settled));
}

// Measurements and names are often all different by luck. Identifiers are IRIs, codes, or integers too dense for luck.
bool holds_identifiers(const Search& search, PropertyId property) {
  const PropertySummary& summary = search.triples.properties()[property];
  if (summary.literals == 0) return summary.blanks == 0;
  const std::span<const Edge> edges = search.triples.edges(property);
  Evidence codes, integers, same_length;
  double least = HUGE_VAL, greatest = -HUGE_VAL;
  const std::size_t length = split_term(search.triples.term(edges.front().object)).body.size();
  for (std::size_t i = 0; i < edges.size(); i += 1 + edges.size() / 1000) {
    const Term term = split_term(search.triples.term(edges[i].object));
    const std::optional<Number> number = read_number(term.body, '.');
    const bool is_word =
        term.datatype.empty() && std::ranges::none_of(term.body, ascii::is_space) && (!number || number->digits_only);
    const bool is_date = term.body.size() >= 10 && term.body[4] == '-' && term.body[7] == '-';
    codes.add(is_word && !number && !is_date &&
              std::ranges::any_of(term.body, [](char c) { return ascii::is_digit(c) || c == '@'; }));
    same_length.add(is_word && !is_date && term.body.size() == length);
    integers.add(number && number->digits_only);
    if (!number) continue;
    least = std::min(least, number->as_double());
    greatest = std::max(greatest, number->as_double());
  }
  if (search.convinces(codes) || search.convinces(same_length)) return true;
  const auto count = static_cast<double>(edges.size());
  const double repeat_rate = 1 - std::exp(-count / (greatest - least + 1));
  return search.convinces(integers) &&
         is_significant(log_chance_of_at_most(static_cast<double>(summary.objects.several), count / 2, repeat_rate),
                        100);
}

Evidence key_evidence(const Triples& triples, PropertyId property, std::span<const Node> subjects) {
  std::vector<Node> objects;
  for (const Node subject : subjects) {
    for (const Arc& arc : triples.values(subject, property)) objects.push_back(arc.object);
  }
  std::ranges::sort(objects);
  return {objects.size(), std::ranges::unique(objects).size()};
}

void mine_key(Search& search, PropertyId property) {
  const Multiplicity& objects = search.triples.properties()[property].objects;
  if (objects.several == objects.nodes || !holds_identifiers(search, property)) return;
  // A shared value is often legitimate, as when two films have one editor, so a key may have next to none.
  const double tolerance = (1 - search.mining.min_confidence) / 5;
  ScopeBits settled = 0;
  for (const bool in_group : {false, true}) {
    std::vector<Finding> findings =
        search.scopes.choose(tally_key(search, property, in_group), in_group ? ~only_all : only_all, settled);
    // A scope may span several groups, which may share values.
    for (Finding& finding : findings) {
      if (in_group)
        finding.evidence = key_evidence(search.triples, property, search.scopes.list()[finding.scope].members);
    }
    std::erase_if(findings, [&](const Finding& finding) { return finding.evidence.share() > tolerance; });
    claim(search, {.form = Demand::Form::key}, property, findings);
    if (settled != 0) break;
  }
}

// The main classes of a property's objects: those that take in most of them first, and of those the narrowest.
std::vector<const ClassSet*> object_classes(Search& search, PropertyId property) {
  std::map<Node, std::size_t> counts;
  const std::span<const Edge> edges = search.triples.edges(property);
  for (std::size_t i = 0; i < edges.size(); i += 1 + edges.size() / 1000) {
    for (const Arc& type : search.triples.classes(edges[i].object)) ++counts[type.object];
  }
  const std::size_t sampled = (edges.size() - 1) / (1 + edges.size() / 1000) + 1;
  std::vector<std::pair<std::size_t, const ClassSet*>> ranked;
  for (const Node named : search.ontology.main_classes()) {
    const ClassSet& set = search.ontology.under(named);
    std::size_t count = 0;
    for (const auto& [type, times] : counts) count += set.contains(type) ? times : 0;
    // A wider class must not win just by taking in the faults.
    if (count > 0 && set.by_subclass) ranked.emplace_back(std::min(count, sampled * 49 / 50), &set);
  }
  std::ranges::reverse(ranked);
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
  std::vector<const ClassSet*> sets;
  for (std::size_t i = 0; i < std::min(ranked.size(), most_rivals); ++i) sets.push_back(ranked[i].second);
  return sets;
}

void mine_objects(Search& search, PropertyId property) {
  const Triples& triples = search.triples;
  const PropertySummary& summary = triples.properties()[property];
  ScopeBits settled = 0;
  const auto attempt = [&](const Demand& demand, ScopeBits allowed, auto holds) {
    if ((settled & only_all) != 0) return;
    claim(search, demand, property, search.scopes.choose(tally_objects(search, property, holds), allowed, settled));
  };
  std::vector<std::string_view> kinds;
  if (summary.literals < summary.triples) {
    // owl:sameAs points at whatever is the same, here or elsewhere.
    if (property != triples.same_as) {
      for (const ClassSet* set : object_classes(search, property)) {
        attempt(demand_class(*set, false, false, search.writer), any_scope,
                [&](Node object) { return set->contains_any(triples.classes(object)); });
      }
    }
    attempt({.test = "EXISTS { ?object ?property_of_object [] }",
             .name = "is described",
             .english = "is described in the graph"},
            settled == 0 ? only_all : 0, [&](Node object) { return !triples.arcs(object).empty(); });
    if (settled == 0) kinds.push_back(any_node);
  }
  for (const NamedCount& datatype : summary.datatypes) {
    const std::string_view kind = kind_of_datatype(split_term(datatype.name).body);
    if (kinds.size() < most_rivals && std::ranges::find(kinds, kind) == kinds.end()) kinds.push_back(kind);
  }
  for (const std::string_view kind : kinds) {
    attempt(demand_kind(kind, search.writer), any_scope,
            [&](Node object) { return kind_of_term(triples.term(object)) == kind; });
  }
}

void write_required(Writer& writer, const Scope& scope, std::span<const PropertyId> properties,
                    const Evidence& evidence) {
  std::string select = "DISTINCT ?thing";
  std::vector<std::string> patterns = {scope.origin}, names, tests;
  for (const PropertyId property : properties) {
    const std::string column = "has_" + writer.variable(property);
    names.push_back(writer.property(property));
    select += " ?" + column;
    patterns.push_back("BIND (EXISTS { ?thing " + names.back() + " [] } AS ?" + column + ")");
    tests.push_back("t." + column);
  }
  const std::string what = properties.size() == 1 ? writer.variable(properties.front()) : "properties";
  const ViewText view = writer.view(scope.word + "_with_" + what, select, patterns);
  writer.add(view, {.name = scope.word + " has " + what,
                    .body = view.name + "(t) -> " + joined(tests, ", "),
                    .english = "Every " + scope.noun + " has " + listed(names),
                    .surprise = evidence.surprise()});
}

// The properties that no member of a scope lacks share a rule.
void mine_required(Search& search) {
  const std::vector<Scope>& scopes = search.scopes.list();
  std::vector<std::vector<PropertyId>> complete(scopes.size());
  for (const PropertyId property : search.properties) {
    const std::span<const Edge> edges = search.triples.edges(property);
    // A link to another data set is never owed.
    if (property == search.triples.same_as || edges.size() < fewest_triples || !search.affords(5 * edges.size()))
      continue;
    Tally tally = search.scopes.everyone();
    for_each_run(edges, &Edge::subject,
                 [&](std::span<const Edge> run) { --tally[search.scopes.group(run.front().subject)].exceptions; });
    ScopeBits allowed = ~only_all, settled = 0;
    for (std::size_t scope = 0; scope < scopes.size(); ++scope) {
      if (scopes[scope].anchor == property) allowed &= ~(ScopeBits{1} << scope);
    }
    for (const auto& [scope, evidence] : search.scopes.choose(tally, allowed, settled)) {
      if (search.counted.contains({scopes[scope].noun, property})) continue;
      if (evidence.exceptions == 0) {
        complete[scope].push_back(property);
      } else if (evidence.exceptions == 1 || evidence.share() <= (1 - search.mining.min_confidence) / 4) {
        // With more gaps than that, the property is optional.
        write_required(search.writer, scopes[scope], {&property, 1}, evidence);
      }
    }
  }
  for (std::size_t scope = 0; scope < scopes.size(); ++scope) {
    if (!complete[scope].empty())
      write_required(search.writer, scopes[scope], complete[scope], {.cases = scopes[scope].members.size()});
  }
}

}  // namespace

Tally tally_single(const Search& search, PropertyId property, bool per_language) {
  Tally tally = search.scopes.tally();
  std::vector<std::string_view> languages;
  for_each_run(search.triples.edges(property), &Edge::subject, [&](std::span<const Edge> run) {
    bool single = run.size() == 1;
    if (!single && per_language) {
      languages.clear();
      for (const Edge& edge : run) languages.push_back(split_term(search.triples.term(edge.object)).language);
      std::ranges::sort(languages);
      single = std::ranges::adjacent_find(languages) == languages.end();
    }
    tally[search.scopes.group(run.front().subject)].add(single);
  });
  return tally;
}

Tally tally_key(const Search& search, PropertyId property, bool in_group) {
  std::vector<std::pair<Node, std::size_t>> uses;
  for (const Edge& edge : search.triples.edges(property))
    uses.emplace_back(edge.object, search.scopes.group(edge.subject));
  std::ranges::sort(uses);
  Tally tally = search.scopes.tally();
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const bool repeats =
        i > 0 && uses[i].first == uses[i - 1].first && (!in_group || uses[i].second == uses[i - 1].second);
    tally[uses[i].second].add(!repeats);
  }
  return tally;
}

Evidence total(const Tally& tally) {
  Evidence sum;
  for (const Evidence& evidence : tally) sum += evidence;
  return sum;
}

void mine_stars(Search& search) {
  mine_required(search);
  for (const PropertyId property : search.properties) {
    const std::size_t triples = search.triples.edges(property).size();
    if (triples < fewest_triples || !search.affords(60 * triples)) continue;
    if (!search.claims.has(property, Demand::Form::test)) mine_objects(search, property);
    // A thing may have any number of other names.
    if (property == search.triples.same_as) continue;
    if (!search.claims.has(property, Demand::Form::single)) mine_single(search, property);
    if (!search.claims.has(property, Demand::Form::key)) mine_key(search, property);
  }
}

}  // namespace limno::discovery::graphs
