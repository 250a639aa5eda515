#include "discover/graphs/writer.h"

#include "rules/vocabulary.h"
#include "table/ascii.h"
#include "table/term.h"

namespace limno::discovery::graphs {
namespace {

// The user's first. The data's unnamed prefix would mean little in a file that speaks of several sources.
std::vector<Prefix> known_prefixes(const MinedGraph& graph) {
  std::vector<Prefix> prefixes = graph.prefixes;
  for (const Prefix& prefix : graph.table->graph->prefixes) {
    if (!prefix.name.empty()) prefixes.push_back(prefix);
  }
  return prefixes;
}

bool is_built_in(const Prefix& prefix) {
  return (prefix.name == "rdf" && prefix.iri == rdf_namespace) ||
         (prefix.name == "rdfs" && prefix.iri == rdfs_namespace) ||
         (prefix.name == "owl" && prefix.iri == owl_namespace) || (prefix.name == "xsd" && prefix.iri == xsd_namespace);
}

// releaseDate gives release_date.
std::string snake_case(std::string_view text) {
  std::string word;
  char last = ' ';
  for (const char c : text) {
    if (ascii::is_letter(c) || (ascii::is_digit(c) && !word.empty())) {
      const bool hump = c != ascii::lower(c) && last == ascii::lower(last);
      const bool gap = !ascii::is_letter(last) && !ascii::is_digit(last);
      if (!word.empty() && (hump || gap)) word += '_';
      word += ascii::lower(c);
    }
    last = c;
  }
  return word.empty() ? "item" : word;
}

std::string local_word(std::string_view term) {
  std::string_view iri = split_term(term).body;
  while (iri.ends_with('/')) iri.remove_suffix(1);
  return snake_case(iri.substr(iri.find_last_of("#/:") + 1));
}

std::string take_name(const std::string& stem, std::set<std::string>& taken) {
  std::string name = stem;
  for (int number = 2; !taken.insert(name).second; ++number) name = stem + '_' + std::to_string(number);
  return name;
}

}  // namespace

std::string joined(std::span<const std::string> items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) text.append(text.empty() ? "" : separator).append(item);
  return text;
}

Writer::Writer(const MinedGraph& graph, const Triples& triples)
    : triples_(triples),
      sources_(graph.name),
      prefixes_(known_prefixes(graph)),
      taken_variables_{"thing", "other", "class", "fits", "property", "object", "tag", "times"} {}

const std::string& Writer::variable(PropertyId id) {
  std::string& word = variables_[id];
  if (word.empty()) {
    const std::string local = local_word(triples_.properties()[id].name);
    const bool qualify = taken_variables_.contains(local) && !property(id).starts_with('<');
    word = take_name(qualify ? snake_case(property(id)) : local, taken_variables_);
  }
  return word;
}

std::string Writer::word(const ClassSet& set) const {
  if (triples_.is_iri(set.root)) return local_word(triples_.term(set.root));
  return local_word(triples_.term(set.classes.front())) + (set.classes.size() > 1 ? "_or_other" : "");
}

std::string Writer::phrase(const ClassSet& set) {
  if (triples_.is_iri(set.root)) return node(set.root);
  constexpr std::size_t most_named = 4;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(set.classes.size(), most_named); ++i) names.push_back(node(set.classes[i]));
  if (set.classes.size() > most_named) names.back() = std::to_string(set.classes.size() - most_named + 1) + " others";
  return listed(names, "or");
}

std::string Writer::membership(std::string_view variable, const ClassSet& set) {
  const std::string subject(variable);
  if (set.classes.size() == 1 && (set.classes.front() == set.root || !set.by_subclass)) {
    return subject + " a " + node(set.classes.front());
  }
  if (set.by_subclass) {
    return subject + " a/" + name(iri_term(std::string(rdfs_namespace) + "subClassOf")) + "* " + node(set.root);
  }
  std::vector<std::string> names;
  for (const Node named : set.classes) names.push_back(node(named));
  return subject + " a ?class VALUES ?class { " + joined(names, " ") + " }";
}

std::string Writer::members(const ClassSet& set) {
  if (!set.by_subclass || set.classes == std::vector{set.root}) return membership("?thing", set);
  return "?thing a ?class FILTER EXISTS { ?class " + name(iri_term(std::string(rdfs_namespace) + "subClassOf")) + "* " +
         node(set.root) + " }";
}

ViewText Writer::view(const std::string& hint, const std::string& select, const std::vector<std::string>& patterns,
                      std::string_view modifier) {
  constexpr std::size_t longest_line = 70;
  const std::string head = "SELECT " + select + " {";
  const std::string tail = modifier.empty() ? "}" : "} " + std::string(modifier);
  const std::string line = head + ' ' + joined(patterns, " ") + ' ' + tail;
  const std::string definition =
      "sparql " + sources_ +
      (line.size() <= longest_line
           ? " { " + line + " }"
           : " {\n    " + head + "\n        " + joined(patterns, "\n        ") + "\n    " + tail + "\n}");
  std::string& name = views_[definition];
  if (name.empty())
    name = take_name(sources_.find(',') == std::string::npos ? sources_ + '_' + hint : hint, taken_views_);
  return {name, definition};
}

void Writer::add(ViewText view, Candidate candidate) {
  candidate.kind = Family::graph;
  candidate.table = sources_.substr(0, sources_.find(','));
  candidate.columns.clear();
  if (!candidate.english.empty() && !candidate.english.ends_with('.')) candidate.english += '.';
  for (const Prefix& prefix : prefixes_.used()) {
    const auto follows = [&](char before) {
      return view.definition.find(before + prefix.name + ':') != std::string::npos;
    };
    if (!is_built_in(prefix) && std::ranges::any_of(std::string_view(" (/^"), follows))
      candidate.prefixes.push_back(prefix);
  }
  candidate.views.insert(candidate.views.begin(), std::move(view));
  candidates_.push_back(std::move(candidate));
}

}  // namespace limno::discovery::graphs
