#include "rules/sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include "base/confinement.h"

namespace limno {
namespace {

using syntax::Expr;
using syntax::Node;

// `$${` stands for a plain `${`.
void expand_location(SourceNeed& need) {
  const std::string_view written = need.spec.location;
  std::string expanded;
  for (std::size_t at = 0; at < written.size();) {
    const std::string_view rest = written.substr(at);
    const std::size_t close = rest.starts_with("${") ? rest.find('}') : std::string_view::npos;
    if (rest.starts_with("$${")) {
      expanded += "${";
      at += 3;
    } else if (close == std::string_view::npos) {
      expanded += written[at++];
    } else {
      const std::string variable(rest.substr(2, close - 2));
      if (const Confinement* confinement = current_confinement()) {
        need.unset_variable = confinement->refusal("the environment variable " + variable, need.spec.where);
        return;
      }
      const char* value = std::getenv(variable.c_str());  // NOLINT(concurrency-mt-unsafe): Limno never sets one
      if (value == nullptr || *value == '\0') {
        need.unset_variable = {
            .code = "unset-variable",
            .where = need.spec.where,
            .message = fmt::format("the environment variable {} is not set", variable),
            .hint = fmt::format("set it, or give the source on the command line as {}=PATH", need.spec.name)};
        return;
      }
      expanded += value;
      at += close + 1;
    }
  }
  need.spec.location = std::move(expanded);
}

class NeedFinder {
 public:
  explicit NeedFinder(const syntax::File& file) : file_(file) {
    for (const syntax::View& view : file.views) views_.emplace(view.name.text, &view);
    for (const syntax::Source& source : file.sources) {
      SourceNeed& need = needs_.emplace_back(SourceNeed{.spec = source.spec, .broken = !source.mistakes.empty()});
      expand_location(need);
      for (const syntax::Name& column : source.key) add_column(need, column.text);
      if (source.entity) add_column(need, source.entity->text);
      if (source.target) add_target(need, *source.target);
    }
  }

  std::vector<SourceNeed> run() && {
    for (const syntax::Rule& rule : file_.rules) {
      if (rule.mistakes.empty()) visit(rule);
    }
    for (const syntax::Map& map : file_.maps) {
      if (!map.mistakes.empty()) continue;
      enter(map.left);
      enter(map.right);
      scope_.clear();
    }
    while (!waiting_views_.empty()) {
      const syntax::View* view = waiting_views_.back();
      waiting_views_.pop_back();
      for (const syntax::Select& select : view->selects) visit(select);
      if (!view->graph) continue;
      for (const syntax::Name& source : syntax::relations_named(*view)) {
        if (SourceNeed* need = use(source)) need->columns.all = true;
      }
    }
    return std::move(needs_);
  }

 private:
  static void add_column(SourceNeed& need, const std::string& column) {
    std::vector<std::string>& names = need.columns.names;
    if (std::ranges::find(names, column) == names.end()) names.push_back(column);
  }

  static void add_target(SourceNeed& need, const syntax::Target& target) {
    need.is_target = true;
    need.columns.all = target.columns.empty();
    for (const syntax::Name& column : target.columns) {
      need.target_columns.push_back(column.text);
      add_column(need, column.text);
    }
    if (!target.scope) return;
    syntax::walk(*target.scope, [&](const Expr& expr) {
      if (expr.node == Node::word) add_column(need, expr.name.text);
      if (expr.node == Node::column) add_column(need, expr.member.text);
    });
  }

  // Null for a view, all of whose columns are computed.
  SourceNeed* use(const syntax::Name& relation) {
    if (const auto view = views_.find(relation.text); view != views_.end()) {
      if (view->second->mistakes.empty() && seen_views_.insert(view->second).second) {
        waiting_views_.push_back(view->second);
      }
      return nullptr;
    }
    auto need = std::ranges::find_if(needs_, [&](const SourceNeed& n) { return n.spec.name == relation.text; });
    if (need == needs_.end()) need = needs_.insert(need, {.spec = {.name = relation.text}});
    need->used = true;
    return &*need;
  }

  void read(const syntax::Name& relation, const std::string& column) {
    if (SourceNeed* need = use(relation)) add_column(*need, column);
  }

  const syntax::Name* relation_of(const std::string& variable) const {
    for (auto atom = scope_.rbegin(); atom != scope_.rend(); ++atom) {
      if (atom->variable.text == variable) return &atom->relation;
    }
    return nullptr;
  }

  void enter(const syntax::Query& query) {
    for (const syntax::Atom& atom : query.atoms) {
      use(atom.relation);
      scope_.push_back(atom);
    }
    for (const Expr& condition : query.conditions) visit(condition);
  }

  void visit(const Expr& expr) {
    const std::size_t outer = scope_.size();
    enter(expr.query);
    if (expr.node == Node::column) {
      if (const syntax::Name* relation = relation_of(expr.name.text)) read(*relation, expr.member.text);
    }
    if (expr.node == Node::word && filtered_ != nullptr) read(*filtered_, expr.name.text);
    for (const Expr& arg : expr.args) {
      visit(arg);
      const syntax::Name* relation = relation_of(arg.name.text);
      if (expr.node != Node::call || arg.node != Node::word || relation == nullptr) continue;
      if (expr.name.text == "same") {
        read(*relation, "id");
      } else if (SourceNeed* need = use(*relation)) {
        need->columns.all = true;
      }
    }
    scope_.resize(outer);
  }

  void visit(const syntax::Select& select) {
    enter(select.from);
    for (const syntax::Select::Output& output : select.outputs) visit(output.value);
    for (const Expr& key : select.group_by) visit(key);
    scope_.clear();
  }

  void visit(const syntax::Shorthand& shorthand, ir::Form form) {
    use(shorthand.table);
    for (const syntax::ColumnDeclaration& column : shorthand.columns) {
      if (form != ir::Form::columns || column.kind) read(shorthand.table, column.name.text);
    }
    for (const syntax::Name& column : shorthand.others) {
      read(form == ir::Form::references ? shorthand.parent : shorthand.table, column.text);
    }
    if (!shorthand.filter) return;
    filtered_ = &shorthand.table;
    scope_.push_back({.relation = shorthand.table, .variable = shorthand.table});
    visit(*shorthand.filter);
    filtered_ = nullptr;
  }

  void visit(const syntax::Rule& rule) {
    if (!rule.shorthand.table.text.empty()) visit(rule.shorthand, rule.form);
    enter(rule.premise);
    for (const Expr& condition : rule.consequence) visit(condition);
    scope_.clear();
  }

  const syntax::File& file_;
  std::vector<SourceNeed> needs_;
  std::map<std::string, const syntax::View*> views_;
  std::set<const syntax::View*> seen_views_;
  std::vector<const syntax::View*> waiting_views_;
  std::vector<syntax::Atom> scope_;
  const syntax::Name* filtered_ = nullptr;  // the table whose columns stand alone in a `where`
};

}  // namespace

std::vector<SourceNeed> find_sources(const syntax::File& file) { return NeedFinder(file).run(); }

}  // namespace limno
