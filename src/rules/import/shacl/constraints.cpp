#include "rules/import/shacl/constraints.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/diagnostic.h"
#include "base/text.h"
#include "rules/import/shacl/shape_references.h"

namespace limno::importer::shacl {
namespace {

constexpr int max_depth = 24;
constexpr std::size_t max_clauses = 5000;

// All that a shape may say in SHACL Core.
const std::vector<std::string>& core_keywords() {
  static const std::vector<std::string> keywords = {"and",
                                                    "class",
                                                    "closed",
                                                    "datatype",
                                                    "deactivated",
                                                    "defaultValue",
                                                    "description",
                                                    "disjoint",
                                                    "equals",
                                                    "flags",
                                                    "group",
                                                    "hasValue",
                                                    "ignoredProperties",
                                                    "in",
                                                    "languageIn",
                                                    "lessThan",
                                                    "lessThanOrEquals",
                                                    "maxCount",
                                                    "maxExclusive",
                                                    "maxInclusive",
                                                    "maxLength",
                                                    "message",
                                                    "minCount",
                                                    "minExclusive",
                                                    "minInclusive",
                                                    "minLength",
                                                    "name",
                                                    "node",
                                                    "nodeKind",
                                                    "not",
                                                    "or",
                                                    "order",
                                                    "path",
                                                    "pattern",
                                                    "property",
                                                    "qualifiedMaxCount",
                                                    "qualifiedMinCount",
                                                    "qualifiedValueShape",
                                                    "qualifiedValueShapesDisjoint",
                                                    "severity",
                                                    "targetClass",
                                                    "targetNode",
                                                    "targetObjectsOf",
                                                    "targetSubjectsOf",
                                                    "uniqueLang",
                                                    "xone"};
  return keywords;
}

void need_path(const Scope& scope) {
  if (scope.path.text.empty()) refuse("only a shape with an sh:path may have this");
}

std::string triple_pattern(const std::string& subject, const std::string& predicate, const std::string& object) {
  return fmt::format("{} {} {} .\n", subject, predicate, object);
}

std::string select(const Breach& breach, const Scope& scope, const std::string& foci) {
  std::string keys = scope.focus;
  for (const std::string& column : breach.columns) keys += " " + column;
  const std::string where = indented(foci + breach.body());
  if (!breach.most) return fmt::format("SELECT DISTINCT {} WHERE {{\n{}}}\n", keys, where);
  const std::string count = fmt::format("COUNT(DISTINCT {})", scope.variable("value"));
  return fmt::format("SELECT {} WHERE {{\n{}}} GROUP BY {} HAVING ({} > {})\n",
                     foci.empty() ? scope.focus : fmt::format("{} ({} AS ?count)", keys, count), where, keys, count,
                     *breach.most);
}

Condition occurs(const Breach& breach, const Scope& scope) {
  if (breach.pattern.empty() || breach.filter.never_holds()) return breach.filter;
  return Condition::exists(breach.most ? select(breach, scope, "") : breach.body());
}

Breach more_than(std::uint64_t most, const Scope& scope, Condition filter) {
  const std::string value = scope.variable("value");
  if (most == 0) return {.pattern = scope.link(value), .filter = std::move(filter), .columns = {value}};
  return {.pattern = scope.link(value), .filter = std::move(filter), .most = most};
}

Breach missing_value(const std::string& term, const Scope& scope, Spelling& spelling) {
  const std::string value = spelling.term(term);
  const Condition is_focus = Condition::call(fmt::format("sameTerm({}, {})", scope.focus, value));
  if (scope.path.text.empty()) return {.filter = !is_focus, .words = "is " + spelling.shown(term)};
  const Condition is_reached = Condition::exists(triple_pattern(scope.focus, scope.path.text, value));
  return {.filter = !(scope.path.may_stay ? Condition::any({is_focus, is_reached}) : is_reached),
          .words = "includes " + spelling.shown(term)};
}

Breach repeated_language(const Scope& scope) {
  need_path(scope);
  const std::string value = scope.variable("value");
  const std::string language = scope.variable("language");
  return {.pattern = scope.link(value) + fmt::format("BIND (LANG({}) AS {})\n", value, language),
          .filter = Condition::test(language + " != \"\"", language + " = \"\""),
          .columns = {language},
          .most = 1,
          .words = "has at most 1 value in each language"};
}

}  // namespace

std::string Scope::variable(std::string_view stem) const {
  return steps == 0 ? fmt::format("?{}", stem) : fmt::format("?{}{}", stem, steps + 1);
}

std::string Scope::link(const std::string& value) const {
  std::string step = triple_pattern(focus, path.text, value);
  if (!path.may_stay || named_nodes.empty()) return step;
  // Between variables, SPARQL's path of no steps matches only the nodes that the data has.
  std::vector<std::string> pairs;
  for (const std::string& node : named_nodes) pairs.push_back(fmt::format("({0} {0})", node));
  return union_of(std::vector{step, fmt::format("VALUES ({} {}) {{ {} }}\n", focus, value, wrapped(pairs, ""))});
}

Constraints::Constraints(const ShapesGraph& graph, Spelling& spelling, OnSkip on_skip)
    : graph_(graph), spelling_(spelling), on_skip_(std::move(on_skip)) {
  for (const Triple& triple : graph.triples()) {
    if (triple.keyword() != "parameter" || !graph.is_instance(triple.subject, sh("ConstraintComponent"))) continue;
    for (std::string& path : graph.objects(triple.object, sh("path"))) custom_parameters_.insert(std::move(path));
  }
}

std::optional<Constraints::Query> Constraints::query(const Triple& clause, const Scope& scope,
                                                     const std::string& foci) {
  clauses_ = 0;
  const std::optional<Breach> found = breach(clause, scope);
  if (!found || found->filter.never_holds()) return std::nullopt;
  return Query{select(*found, scope, foci), found->words};
}

std::optional<Breach> Constraints::breach(const Triple& clause, const Scope& scope) {
  const bool has_path = !scope.path.text.empty();
  const std::string value = has_path ? scope.variable("value") : scope.focus;
  std::optional<ValueTest> test = value_test(clause, value, graph_, spelling_);
  if (!test) test = shape_test(clause, value, scope);
  if (test && !has_path) return Breach{.filter = !test->holds, .words = test->words};
  if (test)
    return Breach{.pattern = scope.link(value), .filter = !test->holds, .columns = {value}, .words = test->words};

  const std::string_view keyword = clause.keyword();
  if (keyword == "hasValue") return missing_value(clause.object, scope, spelling_);
  if (keyword == "uniqueLang" && is_switched_on(clause.object)) return repeated_language(scope);
  if (keyword == "closed" && is_switched_on(clause.object)) return closed_breach(clause, scope);
  if (auto found = count_breach(clause, scope)) return found;
  if (auto found = pair_breach(clause, scope)) return found;
  check_is_harmless(clause);
  return std::nullopt;
}

// "is an IRI or conforms to ex:S". Empty unless each shape has a name or is one test of a value.
std::string Constraints::in_words(const std::vector<std::string>& shapes, std::string_view conjunction) {
  constexpr std::size_t most_shapes = 4;
  if (shapes.size() > most_shapes) return {};
  std::string words;
  for (const std::string& shape : shapes) {
    if (!words.empty()) words += conjunction;
    if (is_iri(shape)) {
      words += "conforms to " + spelling_.shown(shape);
      continue;
    }
    const Triples& clauses = graph_.about(shape);
    try {
      const auto test = clauses.size() == 1 ? value_test(*clauses.front(), "?value", graph_, spelling_) : std::nullopt;
      if (!test) return {};
      words += test->words;
    } catch (const Untranslatable&) {
      return {};
    }
  }
  return words;
}

std::optional<ValueTest> Constraints::shape_test(const Triple& clause, const std::string& value, const Scope& scope) {
  const std::string_view keyword = clause.keyword();
  const std::string name = is_iri(clause.object) ? spelling_.shown(clause.object) : "the given shape";
  if (keyword == "node" || keyword == "property") {
    return ValueTest{conforms(clause, clause.object, value, scope, true), "conforms to " + name};
  }
  if (keyword == "not") {
    return ValueTest{!conforms(clause, clause.object, value, scope, false), "does not conform to " + name};
  }
  if (keyword != "and" && keyword != "or" && keyword != "xone") return std::nullopt;

  const std::vector<std::string> shapes = graph_.list(clause.object);
  std::vector<Condition> parts;
  for (const std::string& shape : shapes) parts.push_back(conforms(clause, shape, value, scope, keyword != "xone"));
  const std::string names = !shapes.empty() && std::ranges::all_of(shapes, is_iri) ? listed(shapes, "and", spelling_)
                                                                                   : counted(shapes.size(), "shape");
  const auto words = [&](std::string_view conjunction, std::string_view quantity) {
    const std::string each = in_words(shapes, conjunction);
    return each.empty() ? fmt::format("conforms to {} of {}", quantity, names) : each;
  };
  if (keyword == "and") return ValueTest{Condition::all(std::move(parts)), words(" and ", "all")};
  if (keyword == "or") return ValueTest{Condition::any(std::move(parts)), words(" or ", "at least one")};
  return ValueTest{Condition::exactly_one(parts), "conforms to exactly one of " + names};
}

std::optional<Breach> Constraints::count_breach(const Triple& clause, const Scope& scope) {
  const std::string_view keyword = clause.keyword();
  const bool is_least = keyword == "minCount" || keyword == "qualifiedMinCount";
  if (!is_least && keyword != "maxCount" && keyword != "qualifiedMaxCount") return std::nullopt;
  need_path(scope);
  const std::uint64_t count = as_count(clause.object);
  if (is_least && count == 0) return std::nullopt;

  std::string words = fmt::format("has at {} {}", is_least ? "least" : "most", counted(count, "value"));
  std::vector<Condition> qualities;
  if (keyword.starts_with("qualified")) {
    const std::string shape = graph_.only_object(clause.subject, "qualifiedValueShape");
    if (shape.empty()) refuse("there is no sh:qualifiedValueShape");
    const std::string value = scope.variable("value");
    qualities.push_back(conforms(clause, shape, value, scope, is_least));
    words += " of " + (is_iri(shape) ? "the shape " + spelling_.shown(shape) : "the given shape");
    if (is_switched_on(graph_.only_object(clause.subject, "qualifiedValueShapesDisjoint"))) {
      for (const std::string& sibling : sibling_shapes(clause.subject, graph_)) {
        qualities.push_back(!conforms(clause, sibling, value, scope, false));
      }
      words += " and of none of its siblings";
    }
  }
  Breach found = more_than(is_least ? count - 1 : count, scope, Condition::all(std::move(qualities)));
  if (is_least) found = {.filter = !occurs(found, scope)};
  found.words = std::move(words);
  return found;
}

std::optional<Breach> Constraints::pair_breach(const Triple& clause, const Scope& scope) {
  const std::string_view keyword = clause.keyword();
  const bool is_order = keyword == "lessThan" || keyword == "lessThanOrEquals";
  if (!is_order && keyword != "equals" && keyword != "disjoint") return std::nullopt;
  const std::string property = spelling_.iri(clause.object);
  const std::string value = scope.variable("value");
  const auto other = [&](const std::string& object) { return triple_pattern(scope.focus, property, object); };

  if (is_order) {
    need_path(scope);
    const bool strict = keyword == "lessThan";
    const std::string bound = scope.variable("other");
    return Breach{
        .pattern = scope.link(value) + other(bound),
        .filter = !Condition::call(fmt::format("COALESCE({} {} {}, false)", value, strict ? "<" : "<=", bound)),
        .columns = {value, bound},
        .words = fmt::format("is {} its {}", strict ? "less than" : "at most", property)};
  }
  const bool has_path = !scope.path.text.empty();
  if (keyword == "disjoint") {
    const std::string words = "differs from its " + property;
    if (!has_path) return Breach{.pattern = other(scope.focus), .words = words};
    return Breach{.pattern = scope.link(value) + other(value), .columns = {value}, .words = words};
  }
  const std::string words = "equals its " + property;
  if (!has_path) {
    const Condition differs = !Condition::call(fmt::format("sameTerm({}, {})", scope.focus, value));
    return Breach{.filter = Condition::any(
                      {!Condition::exists(other(scope.focus)), Condition::exists(other(value) + differs.filters())}),
                  .words = words};
  }
  const auto only = [](const std::string& in, const std::string& not_in) {
    return in + (!Condition::exists(not_in)).filters();
  };
  return Breach{
      .pattern = union_of(std::vector{only(scope.link(value), other(value)), only(other(value), scope.link(value))}),
      .columns = {value},
      .words = words};
}

Breach Constraints::closed_breach(const Triple& clause, const Scope& scope) {
  std::vector<std::string> allowed;
  const auto allow = [&](const std::string& property) {
    std::string name = spelling_.iri(property);
    if (std::ranges::find(allowed, name) == allowed.end()) allowed.push_back(std::move(name));
  };
  for (const std::string& shape : graph_.objects(clause.subject, sh("property"))) {
    if (graph_.about(shape).empty()) refuse("the files say nothing about one of its property shapes");
    for (const std::string& path : graph_.objects(shape, sh("path"))) {
      if (is_iri(path)) allow(path);
    }
  }
  for (const std::string& list : graph_.objects(clause.subject, sh("ignoredProperties"))) {
    std::ranges::for_each(graph_.list(list), allow);
  }
  const bool has_path = !scope.path.text.empty();
  const std::string node = has_path ? scope.variable("node") : scope.focus;
  const std::string property = scope.variable("property");
  const std::string value = scope.variable("value");
  const std::string names = wrapped(allowed, ",");
  return {.pattern = (has_path ? scope.link(node) : "") + triple_pattern(node, property, value),
          .filter = allowed.empty() ? Condition()
                                    : Condition::test(fmt::format("{} NOT IN ({})", property, names),
                                                      fmt::format("{} IN ({})", property, names)),
          .columns = {property, value},
          .words = "has only the properties that its shape lists"};
}

// For a clause that made no constraint: refuses it if its author meant it to.
void Constraints::check_is_harmless(const Triple& clause) const {
  const std::string_view keyword = clause.keyword();
  const auto lacks = [&](std::string_view other) { return graph_.objects(clause.subject, sh(other)).empty(); };
  if (keyword.empty()) {
    if (custom_parameters_.contains(clause.predicate)) refuse("a custom constraint component is not translated");
    return;
  }
  if (keyword == "sparql") refuse("a query in a shape that is part of another is not translated");
  if (keyword == "deactivated") is_switched_on(clause.object);
  if (keyword == "flags" && lacks("pattern")) refuse("there is no sh:pattern");
  if (keyword == "qualifiedValueShape" && lacks("qualifiedMinCount") && lacks("qualifiedMaxCount")) {
    refuse("there is no sh:qualifiedMinCount or sh:qualifiedMaxCount");
  }
  if (std::ranges::find(core_keywords(), keyword) != core_keywords().end()) return;
  const std::string hint = suggest_nearest(keyword, core_keywords());
  refuse("this is not part of SHACL Core" + (hint.empty() ? "" : "; " + hint));
}

Condition Constraints::conforms(const Triple& clause, const std::string& shape, const std::string& value,
                                const Scope& outer, bool may_weaken) {
  check_reference(clause, shape, graph_);
  if (is_deactivated(shape, graph_)) return {};
  if (outer.depth >= max_depth) throw TooLarge{fmt::format("shapes are nested more than {} deep", max_depth)};
  clauses_ += 1 + graph_.about(shape).size();
  if (clauses_ > max_clauses) {
    throw TooLarge{fmt::format("written out, its shapes have more than {}", counted(max_clauses, "clause"))};
  }
  const bool may_be_named = outer.path.text.empty() || outer.path.may_stay;
  const Scope scope{.focus = value,
                    .path = path_of(shape, graph_, spelling_),
                    .named_nodes = may_be_named ? outer.named_nodes : std::vector<std::string>(),
                    .depth = outer.depth + 1,
                    .steps = outer.steps + (outer.path.text.empty() ? 0 : 1),
                    .may_weaken = outer.may_weaken && may_weaken};
  std::vector<Condition> parts;
  for (const Triple* inner : graph_.about(shape)) {
    try {
      if (const std::optional<Breach> found = breach(*inner, scope)) parts.push_back(!occurs(*found, scope));
    } catch (const Untranslatable& problem) {
      on_skip_(*inner, problem.reason);
      if (!scope.may_weaken) refuse("its answer depends on a clause that is not enforced");
    }
  }
  return Condition::all(std::move(parts));
}

}  // namespace limno::importer::shacl
