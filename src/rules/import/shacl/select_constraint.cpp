#include "rules/import/shacl/select_constraint.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "rules/sparql/parse.h"
#include "table/term.h"

namespace limno::importer::shacl {
namespace {

using Kind = sparql::Element::Kind;

bool is_this(const sparql::Node& node) { return node.is_variable && node.text == "this"; }

// Whether each part of the group that may read $this comes after a triple that binds it.
bool binds_this_first(const sparql::Group& group, bool bound) {
  for (const sparql::Element& element : group.elements) {
    if (element.kind == Kind::triples) {
      bound = bound || std::ranges::any_of(element.triples, [](const sparql::Triple& triple) {
                return !triple.path && (is_this(triple.subject) || is_this(triple.object));
              });
    } else if (element.kind == Kind::group || element.kind == Kind::alternatives) {
      for (const sparql::Group& inner : element.groups) {
        if (!binds_this_first(inner, false)) return false;
      }
      bound = true;
    } else if (element.kind == Kind::optional) {
      const auto is_flat = [](const sparql::Element& inner) {
        return inner.kind == Kind::triples || inner.kind == Kind::filter;
      };
      if (!bound || !std::ranges::all_of(element.groups.front().elements, is_flat)) return false;
    } else if (element.kind != Kind::filter && (element.kind != Kind::bind || !bound)) {
      return false;
    }
  }
  return bound;
}

// Those of sh:prefixes, then the query's own, which are taken off `text`.
std::map<std::string, std::string> take_prefixes(const std::string& constraint, std::string_view& text,
                                                 const ShapesGraph& graph) {
  std::map<std::string, std::string> prefixes;
  std::vector<std::string> holders = graph.objects(constraint, sh("prefixes"));
  for (std::size_t i = 0; i < holders.size(); ++i) {
    for (std::string& imported : graph.objects(holders[i], fmt::format("<{}imports>", owl_namespace))) {
      if (std::ranges::find(holders, imported) == holders.end()) holders.push_back(std::move(imported));
    }
    for (const std::string& declaration : graph.objects(holders[i], sh("declare"))) {
      prefixes[split_term(graph.only_object(declaration, "prefix")).text()] =
          split_term(graph.only_object(declaration, "namespace")).text();
    }
  }
  static const RE2 declaration(R"((?i)(?:\s|#[^\n]*\n)*prefix\s+([\w-]*):\s*<([^>]*)>)");
  for (std::string name, iri; RE2::Consume(&text, declaration, &name, &iri);) prefixes[name] = iri;
  return prefixes;
}

std::string prologue_of(const std::map<std::string, std::string>& prefixes, const Spelling& spelling) {
  const std::vector<Prefix>& outer = spelling.used_prefixes();
  std::string lines;
  for (const auto& [name, iri] : prefixes) {
    if (!is_writable({name, iri})) refuse(fmt::format("its prefix '{}' is malformed", name));
    const auto same_name = std::ranges::find(outer, name, &Prefix::name);
    if (same_name == outer.end()) {
      lines += fmt::format("PREFIX {}: <{}>\n", name, iri);
    } else if (same_name->iri != iri) {
      refuse(fmt::format("its prefix {}: is not the one that the file declares", name));
    }
  }
  return lines;
}

// The lines, less the blank ones and the indentation that all but the first share.
std::string tidied(std::string_view text) {
  std::vector<std::string_view> lines;
  std::size_t margin = std::string_view::npos;
  for (text = trimmed(text); !text.empty();) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (trimmed(line).empty()) continue;
    if (!lines.empty()) margin = std::min(margin, line.find_first_not_of(" \t"));
    lines.push_back(line);
  }
  std::string out;
  for (const std::string_view line : lines) out += fmt::format("{}\n", line.substr(out.empty() ? 0 : margin));
  return out;
}

}  // namespace

std::string select_constraint(const std::string& constraint, const Foci& foci, const Path& path,
                              const ShapesGraph& graph, const Spelling& spelling) {
  const std::string term = graph.only_object(constraint, "select");
  if (!is_literal(term)) refuse("there is no sh:select with a query");
  std::string written = split_term(term).text();
  static const RE2 path_variable(R"(\$PATH\b)");
  if (!path.text.empty()) RE2::GlobalReplace(&written, path_variable, "(" + path.text + ")");
  static const RE2 unfit(R"([$?](currentShape|shapesGraph)\b|"""|''')");
  if (RE2::PartialMatch(written, unfit)) {
    refuse("a query with $currentShape, $shapesGraph or text in triple quotes is not translated; write it as a view");
  }
  std::string_view rest = written;
  const std::string prologue = prologue_of(take_prefixes(constraint, rest, graph), spelling);
  const std::string text = tidied(rest);

  // Text that is a whole query by itself cannot close the braces around it.
  const sparql::Select select = parsed(prologue + text, spelling).select;
  const auto selects = [&](std::string_view name) {
    return std::ranges::any_of(select.outputs, [&](const auto& output) { return output.variable.text == name; });
  };
  if (!selects("this")) refuse("the query does not select $this");
  if (select.limit || select.offset > 0 || select.values || !binds_this_first(select.pattern, false)) {
    refuse("the query may need $this to be bound before it runs; write it as a view");
  }
  return fmt::format("{}SELECT DISTINCT (?this AS ?focus){}{} WHERE {{\n{}}}\n", prologue,
                     selects("path") ? " ?path" : "", selects("value") ? " ?value" : "",
                     indented(foci.pattern("?this", 0) + "{\n" + indented(text) + "}\n"));
}

sparql::Query parsed(const std::string& query, const Spelling& spelling) {
  try {
    return sparql::parse_query(SourceText{.name = "query", .text = query}, {.prefixes = spelling.used_prefixes()});
  } catch (const Error& error) {
    refuse(error.what());
  }
}

}  // namespace limno::importer::shacl
