#include "rules/sparql/english.h"

#include <fmt/format.h>

#include "base/text.h"
#include "rules/sparql/graph_view.h"
#include "rules/sparql/tokens.h"
#include "rules/vocabulary.h"
#include "table/prefixes.h"
#include "table/term.h"

namespace limno::sparql {
namespace {

using Texts = std::vector<std::string>;

// On one line, and without comments.
std::string as_written(const SourceRange& where) {
  std::string out;
  std::string_view rest = std::string_view(where.file->text).substr(where.begin, where.end - where.begin);
  while (!rest.empty()) {
    const std::string_view piece = rest.substr(0, opaque_size(rest));
    const bool blank = piece.starts_with('#') || trimmed(piece).empty();
    if (!blank || !out.ends_with(' ')) out += blank ? " " : piece;
    rest.remove_prefix(piece.size());
  }
  return out;
}

class Speaker {
 public:
  explicit Speaker(const Query& query) : prefixes_(query.prefixes) {}

  // `place` is empty, or such as " in places".
  std::string rows(const Select& select, std::string_view place) const {
    Texts outputs;
    for (const auto& [variable, value] : select.outputs) {
      outputs.push_back(value ? fmt::format("{} as {}", as_written(value->where), say(variable)) : say(variable));
    }
    Texts keys;
    for (const Select::GroupKey& key : select.group_by) keys.push_back(as_written(key.value.where));
    std::string unit = select.grouped ? "all matches" : "each match";
    if (!keys.empty()) unit = fmt::format("each {} among the matches", listed(keys));
    return fmt::format("a row{}{} for {}{} where {}{}", outputs.empty() ? "" : " of ", listed(outputs), unit, place,
                       say(select.pattern), modifiers(select));
  }

 private:
  std::string modifiers(const Select& select) const {
    std::string out;
    for (const Expr& condition : select.having) out += ", if " + as_written(condition.where);
    if (select.values) out += ", if " + say(*select.values);
    if (select.distinct) out += ", without repeats";
    Texts keys;
    for (const auto& [value, descending] : select.order_by) {
      keys.push_back((descending ? "falling " : "") + as_written(value.where));
    }
    if (!keys.empty()) out += ", in order of " + listed(keys, "then");
    if (select.offset > 0) out += ", past the first " + counted(select.offset, "row");
    if (select.limit) out += ", up to " + counted(*select.limit, "row");
    return out;
  }

  std::string say(const Node& node) const {
    if (node.is_variable) return is_hidden(node.text) ? node.text : "?" + node.text;
    return node.text.starts_with('<') ? prefixes_.shorten(node.text) : as_written(node.where);
  }

  std::string say(const Triple& triple) const {
    const std::string subject = say(triple.subject);
    const std::string object = say(triple.object);
    if (triple.path) return fmt::format("{} reaches {} by {}", subject, object, as_written(triple.path->where));
    if (triple.predicate.text == rdf_type_term) return fmt::format("{} is of type {}", subject, object);
    return fmt::format("{} has {} {}", subject, say(triple.predicate), object);
  }

  std::string say(const Values& values) const {
    Texts variables;
    for (const Node& variable : values.variables) variables.push_back(say(variable));
    return fmt::format("{} {} from {}", listed(variables), variables.size() == 1 ? "comes" : "come",
                       counted(values.rows.size(), "listed row"));
  }

  std::string say(const Expr& condition) const {
    if (condition.pattern) return fmt::format("there is a match where ({})", say(*condition.pattern));
    if (condition.kind == Expr::Kind::call && condition.name == "!" && condition.args[0].pattern) {
      return fmt::format("there is no match where ({})", say(*condition.args[0].pattern));
    }
    return as_written(condition.where);
  }

  std::string say(const Element& element) const {
    Texts groups;
    for (const Group& group : element.groups) groups.push_back(fmt::format("({})", say(group)));
    switch (element.kind) {
      case Element::Kind::optional:
        return "perhaps " + groups[0];
      case Element::Kind::minus:
        return "not " + groups[0];
      case Element::Kind::graph:
        return fmt::format("in the graph {} {}", say(element.node), groups[0]);
      case Element::Kind::filter:
        return say(element.expr);
      case Element::Kind::bind:
        return fmt::format("{} is {}", say(element.node), as_written(element.expr.where));
      case Element::Kind::values:
        return say(element.values);
      case Element::Kind::select:
        return "a subquery has " + rows(*element.select, "");
      default:
        return listed(groups, "or");
    }
  }

  std::string say(const Group& group) const {
    Texts parts;
    for (const Element& element : group.elements) {
      for (const Triple& triple : element.triples) parts.push_back(say(triple));
      if (element.kind != Element::Kind::triples) parts.push_back(say(element));
    }
    return parts.empty() ? "nothing is asked" : listed(parts);
  }

  Prefixes prefixes_;
};

}  // namespace

std::string english_sentence(const syntax::View& view) {
  const Query& query = view.graph->query;
  Texts sources;
  for (const syntax::Name& source : view.graph->sources) sources.push_back(source.text);
  return fmt::format("The view {} has {}.", view.name.text,
                     Speaker(query).rows(query.select, " in " + listed(sources)));
}

}  // namespace limno::sparql
