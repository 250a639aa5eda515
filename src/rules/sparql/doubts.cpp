#include "rules/sparql/doubts.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "base/text.h"
#include "match/text_measures.h"
#include "table/prefixes.h"
#include "table/term.h"

namespace limno::sparql {
namespace {

using Names = std::set<std::string>;

// The names in a query.
class Mentions {
 public:
  explicit Mentions(const Select& select) { visit(select); }

  Names predicates, classes;  // those that can add solutions, and not those that only rule some out
  Names bound, read;          // variables

 private:
  void bind(const Node& node) {
    if (node.is_variable && !is_hidden(node.text)) bound.insert(node.text);
  }

  void bind(const Values& values) {
    for (const Node& variable : values.variables) bind(variable);
  }

  void visit(const Path& path) {
    // A path such as rdfs:subClassOf* is written for graphs that have no such triples too.
    using Kind = Path::Kind;
    if (path.kind == Kind::negated || path.kind == Kind::zero_or_more || path.kind == Kind::zero_or_one) return;
    if (path.kind == Kind::link) predicates.insert(path.iri);
    for (const Path& part : path.parts) visit(part);
  }

  void visit(const Triple& triple, bool wanted) {
    for (const Node* node : {&triple.subject, &triple.predicate, &triple.object}) bind(*node);
    if (!wanted || triple.predicate.is_variable) return;
    const Path* first = triple.path ? &*triple.path : nullptr;
    if (first != nullptr) visit(*first);
    if (first != nullptr && first->kind == Path::Kind::sequence) first = &first->parts.front();
    if (first == nullptr) predicates.insert(triple.predicate.text);
    const bool types = (first != nullptr ? first->iri : triple.predicate.text) == rdf_type_term;
    if (types && !triple.object.is_variable && triple.object.text.starts_with('<')) classes.insert(triple.object.text);
  }

  void visit(const Expr& expr, bool wanted) {
    if (expr.kind == Expr::Kind::variable) read.insert(expr.name);
    if (expr.pattern) visit(*expr.pattern, wanted);
    for (const Expr& arg : expr.args) visit(arg, wanted && expr.name != "!");
  }

  void visit(const Group& group, bool wanted) {
    for (const Element& element : group.elements) {
      for (const Triple& triple : element.triples) visit(triple, wanted);
      for (const Group& inner : element.groups) visit(inner, wanted && element.kind != Element::Kind::minus);
      bind(element.node);
      bind(element.values);
      visit(element.expr, wanted);
      if (element.select) visit(*element.select, wanted);
    }
  }

  void visit(const Select& select, bool wanted = true) {
    visit(select.pattern, wanted);
    for (const auto& [variable, value] : select.outputs) {
      (value ? bound : read).insert(variable.text);
      if (value) visit(*value, wanted);
    }
    for (const auto& [value, variable] : select.group_by) {
      visit(value, wanted);
      if (variable) bind(*variable);
    }
    for (const Expr& condition : select.having) visit(condition, wanted);
    if (select.values) bind(*select.values);
  }
};

std::u32string folded(std::string_view text) {
  constexpr std::size_t longest_compared = 200;
  std::u32string out;
  append_code_points(out, ascii_lower(text));
  return out.substr(out.size() - std::min(out.size(), longest_compared));
}

std::string_view local_name(std::string_view term) {
  const std::string_view iri = split_term(term).body;
  return iri.substr(iri.find_last_of("#/:") + 1);
}

// Whole IRIs mostly differ little, so it is the local names that must be close. The namespace breaks ties.
std::optional<std::string_view> nearest_iri(std::string_view term, const std::vector<std::string_view>& known) {
  const std::u32string whole = folded(term);
  const std::u32string local = folded(local_name(term));
  const std::size_t most = (local.size() + 3) / 3;
  std::optional<std::tuple<std::size_t, std::size_t, std::string_view>> best;
  for (const std::string_view other : known) {
    const std::size_t distance = levenshtein(local, folded(local_name(other)), most);
    if (distance > most || distance >= std::max<std::size_t>(local.size(), 1)) continue;
    const std::tuple candidate(distance, levenshtein(whole, folded(other)), other);
    if (!best || candidate < *best) best = candidate;
  }
  return best ? std::optional(std::get<2>(*best)) : std::nullopt;
}

std::optional<std::size_t> code_of(std::string_view term, const Column& column) {
  for (std::size_t code = 0; column.size > 0 && code < column.dictionary->size(); ++code) {
    if ((*column.dictionary)[code] == term) return code;
  }
  return std::nullopt;
}

std::vector<std::string_view> predicates_of(const Table& graph) {
  const Dictionary& terms = *graph.columns[predicate_column]->dictionary;
  std::vector<std::string_view> predicates;
  for (std::size_t code = 0; code < terms.size(); ++code) predicates.push_back(terms[code]);
  return predicates;
}

std::vector<std::string_view> classes_of(const Table& graph) {
  const Column& predicates = *graph.columns[predicate_column];
  const Column& objects = *graph.columns[object_column];
  const std::optional<std::size_t> type = code_of(rdf_type_term, predicates);
  std::vector<bool> seen(objects.dictionary->size());
  std::vector<std::string_view> classes;
  for (std::size_t row = 0; type && row < graph.rows; ++row) {
    if (static_cast<std::size_t>(predicates.ints[row]) != *type) continue;
    const auto code = static_cast<std::size_t>(objects.ints[row]);
    if (!seen[code] && (*objects.dictionary)[code].starts_with('<')) classes.push_back((*objects.dictionary)[code]);
    seen[code] = true;
  }
  return classes;
}

std::string unbound_variable(const std::string& name, const Names& bound) {
  std::vector<std::string> names;
  for (const std::string& other : bound) names.push_back("?" + other);
  const std::string hint = suggest_nearest("?" + name, names);
  return fmt::format("reads ?{}, which nothing binds{}{}", name, hint.empty() ? "" : "; ", hint);
}

}  // namespace

Doubts find_doubts(const Query& query, const Table& graph, const Table& solutions, const Context& context) {
  const Mentions mentions(query.select);
  Doubts doubts;
  for (const std::string& variable : mentions.read) {
    if (!mentions.bound.contains(variable)) doubts.texts.push_back(unbound_variable(variable, mentions.bound));
  }
  doubts.likely_typo = !doubts.texts.empty();

  // An aggregate over nothing still gives a row.
  const auto is_blank = [&](const ColumnPtr& column) { return column->nulls == solutions.rows; };
  const bool may_be_empty =
      std::ranges::any_of(solutions.columns, is_blank) || (query.select.grouped && query.select.group_by.empty());
  if (graph.rows == 0 || (solutions.rows > 0 && !may_be_empty)) return doubts;

  const Prefixes prefixes(query.prefixes);
  const auto check = [&](const Names& terms, ColumnId column, std::string_view role, const auto& list_known) {
    std::optional<std::vector<std::string_view>> known;
    for (const std::string& term : terms) {
      context.check_cancelled();
      if (code_of(term, *graph.columns[column])) continue;
      if (!known) known = list_known(graph);
      std::erase_if(*known, [&](std::string_view other) { return terms.contains(std::string(other)); });
      const std::optional<std::string_view> nearest = nearest_iri(term, *known);
      if (solutions.rows > 0 && !nearest) continue;
      doubts.likely_typo = doubts.likely_typo || nearest.has_value();
      doubts.texts.push_back(fmt::format("{} the {} {}{}{}", solutions.rows == 0 ? "has no solutions, and" : "asks for",
                                         role, prefixes.shorten(term),
                                         solutions.rows == 0 ? " is not in the graph" : ", which is not in the graph",
                                         nearest ? fmt::format("; did you mean {}?", prefixes.shorten(*nearest)) : ""));
    }
  };
  check(mentions.predicates, predicate_column, "predicate", predicates_of);
  check(mentions.classes, object_column, "class", classes_of);
  return doubts;
}

}  // namespace limno::sparql
