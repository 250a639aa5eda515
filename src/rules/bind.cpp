#include "rules/bind.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "rules/binder/catalog.h"
#include "rules/binder/map_checks.h"
#include "rules/binder/statements.h"
#include "rules/english.h"

namespace limno {
namespace {

// Files keep the order in which they first have a mistake.
void sort_by_place(std::vector<Diagnostic>& mistakes) {
  std::map<const SourceText*, std::size_t> files;
  for (const Diagnostic& mistake : mistakes) files.emplace(mistake.where.file.get(), files.size());
  std::ranges::stable_sort(mistakes, {}, [&](const Diagnostic& mistake) {
    return std::pair(files.at(mistake.where.file.get()), mistake.where.begin);
  });
}

// "zip determines city" says it better than any longhand.
std::string phrase_of(const ir::Dependency& dependency, const Schema& schema) {
  syntax::Rule rule{.form = dependency.dependent.empty() ? ir::Form::unique : ir::Form::determines};
  for (const ColumnId column : dependency.key) rule.shorthand.columns.push_back({.name = {schema[column].name}});
  for (const ColumnId column : dependency.dependent) rule.shorthand.others.push_back({schema[column].name});
  return english_phrase(rule);
}

BoundRule bind_rule(const syntax::Rule& rule, binder::Catalog& catalog, ir::Program& program) {
  BoundRule result{.name = rule.name.text, .description = rule.description, .mistakes = rule.mistakes};
  if (rule.is_target_key) result.origin = RuleOrigin::target_key;
  if (!result.mistakes.empty()) return result;
  result.phrase = english_phrase(rule);
  result.sentence = english_sentence(rule);
  catalog.require(syntax::relations_named(rule), result.mistakes);
  ir::Rule bound = binder::bind_rule(rule, catalog, result.mistakes);
  sort_by_place(result.mistakes);
  if (!result.mistakes.empty()) return result;

  if (bound.dependency && bound.dependency->filter.empty()) {
    result.phrase = phrase_of(*bound.dependency, program.relations[bound.premise.atoms.front().relation].schema);
  }
  const std::vector<ir::Atom>& atoms = bound.premise.atoms;
  if (rule.form == ir::Form::denial && rule.premise.conditions.empty() && atoms.size() == 1) {
    const ir::Relation& forbidden = program.relations[atoms.front().relation];
    if (forbidden.derivation) result.phrase = forbidden.name + " has no solutions";
  }
  result.graph_views = catalog.graph_views_under(syntax::relations_named(rule));
  result.index = program.rules.size();
  program.rules.push_back(std::move(bound));
  return result;
}

}  // namespace

Diagnostic target_without_data(const syntax::Name& name) {
  return {.code = "unbound-source",
          .where = name.where,
          .message = fmt::format("the target '{}' has no path", name.text),
          .hint = fmt::format("write target {0} = \"PATH\", or give {0}=PATH on the command line; for `limno exchange` "
                              "its list of columns is enough",
                              name.text)};
}

BoundProgram bind(const syntax::File& file, const SourceSchemas& schemas, const Value& now, const Context& context,
                  const GraphViewMaker& make_graph_view) {
  BoundProgram binding{.mistakes = file.mistakes};
  const auto add_mistakes = [&](const auto& statement) {
    binding.mistakes.insert(binding.mistakes.end(), statement.mistakes.begin(), statement.mistakes.end());
  };
  std::ranges::for_each(file.sources, add_mistakes);
  std::ranges::for_each(file.models, add_mistakes);
  std::ranges::for_each(file.views, add_mistakes);
  std::ranges::for_each(file.maps, add_mistakes);

  binder::Catalog catalog(file, schemas, binding, now, context, make_graph_view);
  for (const syntax::Rule& rule : file.rules) binding.rules.push_back(bind_rule(rule, catalog, binding.program));
  binding.mapping = binder::bind_mapping(file, catalog, binding);
  if (file.checks_maps) binder::add_map_checks(file, catalog, binding);
  sort_by_place(binding.mistakes);
  return binding;
}

}  // namespace limno
