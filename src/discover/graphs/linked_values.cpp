// Two-step patterns: things that a link joins agree on a value, or the one bounds the other's.
#include <array>
#include <bit>
#include <cmath>

#include "base/text.h"
#include "discover/graphs/search.h"
#include "discover/statistics.h"
#include "table/read_number.h"
#include "table/term.h"

namespace limno::discovery::graphs {
namespace {

constexpr std::size_t sampled_pairs = 2000, fewest_pairs = 12, most_properties = 48;

enum class Route : std::uint8_t { link, same, same_target };

// The values that one node has for a property, as a rule would see them.
struct Values {
  enum class Scale : std::uint8_t { none, amount, date };

  std::array<std::uint64_t, 4> keys{};
  std::uint8_t count = 0;
  Scale scale = Scale::none;  // of a lone value
  double position = 0;

  bool meets(const Values& other) const {
    return std::find_first_of(keys.begin(), keys.begin() + count, other.keys.begin(),
                              other.keys.begin() + other.count) != keys.begin() + count;
  }
};

// As 20240131.
std::optional<double> day_of(std::string_view text) {
  if (text.size() < 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const auto day = read_number(std::string(text.substr(0, 4)).append(text.substr(5, 2)).append(text.substr(8, 2)), '.');
  return day && day->digits_only ? std::optional(day->as_double()) : std::nullopt;
}

Values values_of(const Triples& triples, Node node, PropertyId property) {
  Values values;
  const std::span<const Arc> arcs = triples.values(node, property);
  if (arcs.size() > values.keys.size()) return values;
  for (const Arc& arc : arcs) {
    const std::string_view text = trimmed(split_term(triples.term(arc.object)).body);
    const std::optional<Number> number = is_zero_padded(text) ? std::nullopt : read_number(text, '.');
    values.keys[values.count++] =
        number ? std::bit_cast<std::uint64_t>(number->as_double()) : std::hash<std::string_view>()(text);
    if (arcs.size() > 1) continue;
    if (number) {
      values.scale = Values::Scale::amount;
      values.position = number->as_double();
    } else if (const std::optional<double> day = day_of(text)) {
      values.scale = Values::Scale::date;
      values.position = *day;
    }
  }
  return values;
}

// The commonest properties of one end of the pairs, each with its values in every pair.
using End = std::map<PropertyId, std::vector<Values>>;

End read_end(const Triples& triples, std::span<const Edge> pairs, Node Edge::* end,
             const std::set<PropertyId>& usable) {
  std::map<PropertyId, std::size_t> counts;
  for (const Edge& pair : pairs) {
    for_each_run(triples.arcs(pair.*end), &Arc::property,
                 [&](std::span<const Arc> run) { ++counts[run.front().property]; });
  }
  End columns;
  for (const auto& [property, count] : counts) {
    if (count < fewest_pairs || !usable.contains(property) || columns.size() == most_properties) continue;
    std::vector<Values>& column = columns[property];
    for (const Edge& pair : pairs) column.push_back(values_of(triples, pair.*end, property));
  }
  return columns;
}

enum class Relation : std::uint8_t { equal, at_most, at_least };

struct Comparison {
  PropertyId ours = 0, theirs = 0;
  Relation relation = Relation::equal;
  Evidence evidence;
  double chance = 0;        // that it holds between things which are not linked
  bool is_plural = false;   // some thing has several values
  bool of_amounts = false;  // of numbers, none of them negative
};

Comparison compare(const End::value_type& ours, const End::value_type& theirs, Relation relation) {
  Comparison result{.ours = ours.first, .theirs = theirs.first, .relation = relation};
  const auto holds = [&](const Values& a, const Values& b) {
    if (relation == Relation::equal) return a.meets(b);
    return relation == Relation::at_most ? a.position <= b.position : a.position >= b.position;
  };
  Evidence unlinked, plural, amounts;
  const Values* last = nullptr;  // the pairs are in random order
  for (std::size_t i = 0; i < ours.second.size(); ++i) {
    const Values &a = ours.second[i], &b = theirs.second[i];
    if (a.count == 0 || b.count == 0) continue;
    if (relation != Relation::equal) {
      if (a.scale != b.scale || a.scale == Values::Scale::none) continue;
      if (a.scale == Values::Scale::amount && ours.first != theirs.first) continue;
      amounts.add(a.scale == Values::Scale::amount && a.position >= 0 && b.position >= 0);
    }
    result.evidence.add(holds(a, b));
    plural.add(a.count == 1 && b.count == 1);
    if (last != nullptr) unlinked.add(holds(a, *last));
    last = &b;
  }
  result.chance =
      static_cast<double>(unlinked.cases - unlinked.exceptions + 1) / static_cast<double>(unlinked.cases + 2);
  // A stray second value is a fault, which the plain comparison should see.
  result.is_plural = plural.share() > 0.02;
  result.of_amounts = amounts.cases > 0 && amounts.share() <= 0.02;
  return result;
}

class LinkSearch {
 public:
  LinkSearch(Search& search, PropertyId link, Route route) : search_(search), link_(link), route_(route) {}

  void run(const std::vector<Edge>& all_pairs, const std::set<PropertyId>& usable) {
    if (all_pairs.size() < fewest_pairs || !search_.affords(2000 * std::min(all_pairs.size(), sampled_pairs))) return;
    Random random(search_.mining.seed);
    std::vector<Edge> pairs;
    for (const RowId place : draw_rows(all_pairs.size(), sampled_pairs, random)) pairs.push_back(all_pairs[place]);
    const End ours = read_end(search_.triples, pairs, &Edge::subject, usable);
    const End theirs = read_end(search_.triples, pairs, &Edge::object, usable);
    if (!search_.affords(6 * pairs.size() * ours.size() * theirs.size())) return;
    tries_ = 3.0 * static_cast<double>(ours.size() * theirs.size());

    std::vector<Comparison> found;
    for (const auto& a : ours) {
      for (const auto& b : theirs) {
        if ((route_ == Route::same && a.first > b.first) || (route_ == Route::same_target && a.first != b.first))
          continue;
        if (const auto comparison = best_relation(a, b)) found.push_back(*comparison);
      }
    }
    // Each property keeps its best partner, which is itself if it can be.
    std::ranges::stable_sort(found, std::greater(), [](const Comparison& c) {
      return std::tuple(c.relation == Relation::equal, c.ours == c.theirs, c.evidence.cases - c.evidence.exceptions);
    });
    std::set<PropertyId> paired;
    for (const Comparison& comparison : found) {
      if (paired.contains(comparison.ours) || paired.contains(comparison.theirs)) continue;
      paired.insert({comparison.ours, comparison.theirs});
      write(comparison);
    }
  }

 private:
  bool beats(const Evidence& evidence, double chance) const {
    return evidence.surprise(chance) - std::log10(tries_) >= -std::log10(significance_level);
  }
  // One thing cannot have two values of a functional property.
  bool is_declared(const Comparison& c) const {
    return route_ != Route::link && c.ours == c.theirs && search_.ontology.is_a(c.ours, "FunctionalProperty");
  }

  std::optional<Comparison> best_relation(const End::value_type& ours, const End::value_type& theirs) const {
    const double tolerance = 1 - search_.mining.min_confidence;
    const Comparison equal = compare(ours, theirs, Relation::equal);
    if (is_declared(equal) && equal.evidence.cases >= fewest_pairs) return equal;
    const bool agree = route_ == Route::link ? search_.convinces(equal.evidence) : equal.evidence.share() <= tolerance;
    if (agree) return beats(equal.evidence, equal.chance) ? std::optional(equal) : std::nullopt;
    if (route_ != Route::link || equal.evidence.share() < 0.5) return std::nullopt;
    for (const Relation relation : {Relation::at_most, Relation::at_least}) {
      const Comparison order = compare(ours, theirs, relation);
      // A part is less than its whole even though it is less than most other wholes too. Mere trends have exceptions.
      const double chance = order.of_amounts ? 0.5 : std::max(0.5, order.chance);
      if (search_.convinces(order.evidence) && order.evidence.share() <= tolerance / 10 &&
          beats(order.evidence, chance))
        return order;
    }
    return std::nullopt;
  }

  void write(const Comparison& c) {
    Writer& writer = search_.writer;
    const std::string link = writer.property(link_), ours = writer.property(c.ours), theirs = writer.property(c.theirs);
    const std::string x = writer.variable(c.ours), y = (c.ours == c.theirs ? "other_" : "") + writer.variable(c.theirs);
    const std::string stem = writer.variable(link_) + '_' + x;
    Candidate rule{.name = stem + (c.relation == Relation::equal ? " agrees" : " bounded"),
                   .surprise = c.evidence.surprise(std::min(c.chance, 0.5)),
                   .declared = is_declared(c)};
    if (route_ == Route::same_target) {
      const ViewText view =
          writer.view(stem + "_by_target", "?thing ?other ?" + x, {"?thing " + link + " ?other ; " + ours + " ?" + x});
      rule.body = view.name + "(other) determines (" + x + ")";
      rule.english = "Things that are " + link + " one thing have the same " + ours;
      if (!c.is_plural) writer.add(view, std::move(rule));
      return;
    }
    const bool either_way = route_ == Route::same && c.ours != c.theirs;
    const ViewText view =
        writer.view(stem + "_pairs", (either_way ? "DISTINCT " : "") + ("?thing ?other ?" + x) + " ?" + y,
                    {"?thing " + link + (either_way ? " | ^" + link : "") + " ?other .",
                     "?thing " + ours + " ?" + x + " .", "?other " + theirs + " ?" + y});
    const std::string sign = c.relation == Relation::equal ? " = " : c.relation == Relation::at_most ? " <= " : " >= ";
    const std::string words = c.relation == Relation::equal     ? " equals"
                              : c.relation == Relation::at_most ? " is at most"
                                                                : " is at least";
    if (c.relation == Relation::equal && c.is_plural) {
      rule.body = view.name + "(t) -> exists(" + view.name + "(u), u.thing = t.thing, u.other = t.other, u." + x +
                  " = u." + y + ")";
    } else {
      rule.body = view.name + "(t) -> t." + x + sign + "t." + y;
    }
    rule.english = "Where " + link + " links two things, " +
                   (c.is_plural && c.relation == Relation::equal ? "some " : "the ") + ours +
                   (route_ == Route::same ? " of one" : " of the first") + words + " the " + theirs +
                   (route_ == Route::same ? " of the other" : " of the second");
    writer.add(view, std::move(rule));
  }

  Search& search_;
  PropertyId link_;
  Route route_;
  double tries_ = 1;
};

// Properties that mostly have one value, without those that repeat another triple for triple.
std::set<PropertyId> comparable_properties(const Search& search) {
  std::set<PropertyId> usable;
  std::map<std::pair<std::size_t, Edge>, PropertyId> seen;
  for (const PropertyId property : search.properties) {
    const std::span<const Edge> edges = search.triples.edges(property);
    if (property == search.triples.same_as ||
        2 * edges.size() > 3 * search.triples.properties()[property].subjects.nodes)
      continue;
    const auto [twin, is_new] = seen.try_emplace({edges.size(), edges.front()}, property);
    if (is_new || !std::ranges::equal(edges, search.triples.edges(twin->second))) usable.insert(property);
  }
  return usable;
}

}  // namespace

void mine_linked_values(Search& search) {
  const Triples& triples = search.triples;
  const std::set<PropertyId> usable = comparable_properties(search);
  const auto is_described = [&](Node node) {
    return triples.arcs(node).size() > triples.values(node, triples.same_as).size();
  };
  for (const PropertyId link : search.properties) {
    const PropertySummary& summary = triples.properties()[link];
    if (summary.literals == summary.triples || search.mirrors.contains(link) || !search.affords(20 * summary.triples))
      continue;
    std::vector<Edge> pairs, by_target;
    for (const Edge& edge : triples.edges(link)) {
      if (edge.subject == edge.object || !is_described(edge.subject)) continue;
      if (link == triples.same_as) by_target.push_back({edge.object, edge.subject});
      if (!is_described(edge.object)) continue;
      pairs.push_back(edge);
      if (link == triples.same_as && !triples.has(edge.object, link, edge.subject))
        pairs.push_back({edge.object, edge.subject});
    }
    LinkSearch(search, link, link == triples.same_as ? Route::same : Route::link).run(pairs, usable);

    std::ranges::sort(by_target);
    pairs.clear();
    for (std::size_t i = 1; i < by_target.size(); ++i) {
      if (by_target[i].subject == by_target[i - 1].subject)
        pairs.push_back({by_target[i - 1].object, by_target[i].object});
    }
    LinkSearch(search, link, Route::same_target).run(pairs, usable);
  }
}

}  // namespace limno::discovery::graphs
