#include "rules/binder/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "io/loans.h"
#include "rules/binder/statements.h"
#include "rules/lent_models.h"
#include "rules/vocabulary.h"

namespace limno::binder {
namespace {

template <typename Statement>
const Statement* statement_named(const std::vector<Statement>& statements, const std::string& name) {
  const auto found = std::ranges::find_if(statements, [&](const Statement& s) { return s.name.text == name; });
  return found != statements.end() ? &*found : nullptr;
}

std::string column_hint(const Schema& schema, const std::string& name) {
  constexpr std::size_t most_listed = 12;
  std::vector<std::string> names;
  for (const Field& field : schema) {
    if (field.name.starts_with(name + " ") || field.name.starts_with(name + "-")) {
      return fmt::format("did you mean {}, in quotes?", quote_text(field.name));
    }
    names.push_back(field.name);
  }
  if (std::string nearest = suggest_nearest(name, names); !nearest.empty() || names.empty()) return nearest;
  names.resize(std::min(names.size(), most_listed));
  std::ranges::transform(names, names.begin(), quote_column);
  if (schema.size() > most_listed) names.push_back(fmt::format("{} more", schema.size() - most_listed));
  return "it has " + listed(names);
}

}  // namespace

ColumnId resolve_column(const ir::Relation& relation, const syntax::Name& name) {
  const std::vector<ColumnId> found = find_columns(relation.schema, name.text);
  if (found.size() == 1) return found.front();
  if (found.empty()) {
    throw Error({.code = "unknown-column",
                 .where = name.where,
                 .message = fmt::format("{} has no column '{}'", relation.name, name.text),
                 .hint = column_hint(relation.schema, name.text)});
  }
  std::vector<std::string> names;
  names.reserve(found.size());
  for (const ColumnId column : found) names.push_back(quote_text(relation.schema[column].name));
  throw Error({.code = "ambiguous-column",
               .where = name.where,
               .message = fmt::format("'{}' matches several columns of {}", name.text, relation.name),
               .hint = "write it exactly: " + listed(names, "or")});
}

Catalog::Catalog(const syntax::File& file, const SourceSchemas& schemas, BoundProgram& result, Value now,
                 const Context& context, const GraphViewMaker& make_graph_view)
    : file_(file),
      schemas_(schemas),
      result_(result),
      now_(std::move(now)),
      context_(context),
      make_graph_view_(make_graph_view),
      model_statements_(models_in_force(file, context.loans, &result.mistakes)) {
  for (const auto& [name, schema] : schemas) {
    if (schema && statement_named(file.views, name) == nullptr) add_source(name, *schema);
  }
}

Catalog::Catalog(const Catalog& other, BoundProgram& result)
    : file_(other.file_),
      schemas_(other.schemas_),
      result_(result),
      now_(other.now_),
      context_(other.context_),
      make_graph_view_(other.make_graph_view_),
      model_statements_(other.model_statements_),
      models_(other.models_),
      entries_(other.entries_) {}

ir::RelationId Catalog::put(const std::string& name, Schema schema) {
  Entry& entry = entries_[name];
  const auto id = entry.relation.value_or(static_cast<ir::RelationId>(result_.program.relations.size()));
  if (!entry.relation) result_.program.relations.push_back({.name = name});
  result_.program.relations[id].schema = std::move(schema);
  entry = {.relation = id};
  return id;
}

const syntax::Source* Catalog::target(const std::string& name) const {
  const syntax::Source* source = statement_named(file_.sources, name);
  return source != nullptr && source->target ? source : nullptr;
}

void Catalog::add(ir::Relation relation, std::vector<ColumnId> key) {
  result_.program.relations.push_back(std::move(relation));
  enter_last(std::move(key));
}

void Catalog::enter_last(std::vector<ColumnId> key) {
  const ir::Relation& relation = result_.program.relations.back();
  Entry& entry = entries_[relation.name];
  entry.relation = static_cast<ir::RelationId>(result_.program.relations.size() - 1);
  const std::vector<ColumnId> ids = find_columns(relation.schema, "id");
  if (!entry.declares_entity && ids.size() == 1) entry.entity = ids.front();
  result_.keys.resize(result_.program.relations.size());
  result_.keys.back() = std::move(key);
}

void Catalog::add_source(const std::string& name, const Schema& schema) {
  ir::Relation relation{.name = name, .schema = schema};
  std::vector<ColumnId> key;
  if (const syntax::Source* source = statement_named(file_.sources, name)) {
    if (!source->mistakes.empty()) return;
    const std::size_t earlier_mistakes = result_.mistakes.size();
    const auto resolve = [&](const syntax::Name& column) -> ColumnId {
      try {
        return resolve_column(relation, column);
      } catch (const Error& error) {
        result_.mistakes.push_back(error.diagnostic());
        return 0;
      }
    };
    for (const syntax::Name& column : source->key) key.push_back(resolve(column));
    for (const syntax::Keep& keep : source->keep) {
      resolve(keep.column);
      if (keep.by) resolve(*keep.by);
    }
    if (source->entity) entries_[name] = {.entity = resolve(*source->entity), .declares_entity = true};
    if (result_.mistakes.size() > earlier_mistakes) return;
  }
  add(std::move(relation), std::move(key));
}

void Catalog::add_view(const syntax::View& view) {
  Entry& entry = entries_[view.name.text];
  if (!view.mistakes.empty()) return;
  std::vector<Diagnostic> mistakes;
  entry.open = true;
  ++open_views_;
  require(syntax::relations_named(view), mistakes);
  --open_views_;
  entry.open = false;
  if (view.graph) {
    if (mistakes.empty()) add_graph_view(view, mistakes);
  } else if (ir::Relation relation = bind_view(view, *this, mistakes); mistakes.empty()) {
    add(std::move(relation), {});
    entry.graph_views = graph_views_under(syntax::relations_named(view));
  }
  result_.mistakes.insert(result_.mistakes.end(), mistakes.begin(), mistakes.end());
}

void Catalog::add_graph_view(const syntax::View& view, std::vector<Diagnostic>& mistakes) {
  std::vector<ir::RelationId> sources;
  for (const syntax::Name& source : syntax::relations_named(view)) sources.push_back(*find(source.text)->relation);
  try {
    make_graph_view_(view, sources, result_.program);
    enter_last({});
    Entry& entry = entries_.at(view.name.text);
    entry.graph_views = {*entry.relation};
  } catch (const Error& error) {
    mistakes.push_back(error.diagnostic());
    result_.keys.resize(result_.program.relations.size());
  }
}

std::set<ir::RelationId> Catalog::graph_views_under(const syntax::Names& names) const {
  std::set<ir::RelationId> views;
  for (const syntax::Name& name : names) {
    const std::set<ir::RelationId>& own = entries_.at(name.text).graph_views;
    views.insert(own.begin(), own.end());
  }
  return views;
}

void Catalog::require(const syntax::Names& names, std::vector<Diagnostic>& mistakes) {
  std::set<std::string> seen;
  for (const syntax::Name& name : names) {
    if (!seen.insert(name.text).second) continue;
    const syntax::View* view = statement_named(file_.views, name.text);
    if (view != nullptr && !entries_.contains(name.text) && open_views_ < syntax::max_depth) add_view(*view);
    if (find(name.text) == nullptr) mistakes.push_back(why_unusable(name));
  }
}

const Catalog::Entry* Catalog::find(const std::string& name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() && found->second.relation ? &found->second : nullptr;
}

Catalog::Model Catalog::open(const syntax::Model& model) const {
  if (!model.mistakes.empty()) return {};
  try {
    MatcherPtr matcher = open_model(model.spec, context_);
    if (const auto threshold = model.spec.threshold ? model.spec.threshold : matcher->traits().threshold) {
      // A classifier's scores are chances. One below 0 marks a pair outside its blocking scheme, which never matches.
      const bool gives_chances = model.spec.kind == ModelSpec::Kind::classifier && !is_lent(model.spec.location);
      const double least = gives_chances ? std::max(*threshold, 0.0) : *threshold;
      return {.name = model.name.text, .matcher = std::move(matcher), .threshold = least};
    }
    throw Error({.code = "no-threshold",
                 .message = fmt::format("the model '{}' needs a threshold", model.name.text),
                 .hint = "write the least score of a match after it, as in >= 0.7"});
  } catch (const Error& error) {
    Diagnostic& mistake = result_.mistakes.emplace_back(error.diagnostic());
    if (!mistake.where.file) mistake.where = model.spec.where;
    return {};
  }
}

const Catalog::Model* Catalog::model(const syntax::Name& called) const {
  const auto statement = std::ranges::find(model_statements_, called.text,
                                           [](const syntax::Model& m) { return ascii_lower(m.name.text); });
  if (statement == model_statements_.end()) return nullptr;
  if (!models_.contains(called.text)) models_.emplace(called.text, open(*statement));
  if (const Model& opened = models_.at(called.text); opened.matcher) return &opened;
  throw Error({.code = "model-failed",
               .where = called.where,
               .message = fmt::format("the model '{}' has an error", statement->name.text)});
}

std::vector<std::string> Catalog::model_names() const {
  std::vector<std::string> names;
  names.reserve(model_statements_.size());
  for (const syntax::Model& model : model_statements_) names.push_back(model.name.text);
  return names;
}

Diagnostic Catalog::why_unusable(const syntax::Name& name) const {
  const auto because = [&](std::string code, std::string message, std::string hint = {}) {
    return Diagnostic{std::move(code), name.where, std::move(message), std::move(hint)};
  };
  if (statement_named(file_.views, name.text) != nullptr) {
    const auto entry = entries_.find(name.text);
    if (entry == entries_.end()) {
      return because("limit", fmt::format("views are nested more than {} deep", syntax::max_depth));
    }
    if (entry->second.open) return because("view-cycle", fmt::format("the view '{}' depends on itself", name.text));
    return because("view-failed", fmt::format("the view '{}' has an error", name.text));
  }
  if (statement_named(model_statements_, name.text) != nullptr) {
    return because("argument-count", fmt::format("the model '{}' compares two things", name.text),
                   fmt::format("write {0}(a.name, b.name), {0}(a[name, city], b[name, city]) or {0}(a, b)", name.text));
  }
  const syntax::Source* source = statement_named(file_.sources, name.text);
  if (schemas_.contains(name.text) || (source != nullptr && !source->mistakes.empty())) {
    return because("source-failed", fmt::format("the source '{}' has an error", name.text));
  }
  if (source != nullptr && source->target) return target_without_data(name);
  const std::string remedy =
      fmt::format("write source {0} = \"PATH\", or give {0}=PATH on the command line", name.text);
  if (source != nullptr)
    return because("unbound-source", fmt::format("the source '{}' has no path", name.text), remedy);

  std::vector<std::string> known;
  known.reserve(file_.sources.size() + file_.views.size() + schemas_.size());
  for (const syntax::Source& other : file_.sources) known.push_back(other.name.text);
  for (const syntax::View& other : file_.views) known.push_back(other.name.text);
  for (const auto& other : schemas_) known.push_back(other.first);
  const std::string nearest = suggest_nearest(name.text, known);
  return because("unknown-source", fmt::format("there is no source or view '{}'", name.text),
                 nearest.empty() ? remedy : nearest + " If not, " + remedy);
}

}  // namespace limno::binder
