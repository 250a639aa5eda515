#include "rules/import/shacl/shapes_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/source.h"
#include "table/term.h"

namespace limno::importer::shacl {
namespace {

const Triples& look_up(const std::map<std::string_view, Triples>& index, const std::string& term) {
  static const Triples none;
  const auto found = index.find(term);
  return found == index.end() ? none : found->second;
}

}  // namespace

std::string_view Triple::keyword() const {
  const std::string_view iri = split_term(predicate).body;
  return iri.starts_with(shacl_namespace) ? iri.substr(shacl_namespace.size()) : std::string_view();
}

void refuse(std::string reason) { throw Untranslatable{std::move(reason)}; }

std::string sh(std::string_view name) { return fmt::format("<{}{}>", shacl_namespace, name); }
std::string rdf(std::string_view name) { return fmt::format("<{}{}>", rdf_namespace, name); }
std::string rdfs(std::string_view name) { return fmt::format("<{}{}>", rdfs_namespace, name); }

ShapesGraph::ShapesGraph(std::span<const std::filesystem::path> files, const Context& context) {
  for (std::size_t i = 0; i < files.size(); ++i) read(files[i], i, context);
  std::set<std::array<std::string, 3>> seen;
  std::vector<Triple> distinct;
  for (Triple& triple : triples_) {
    context.check_cancelled();
    if (seen.insert({triple.subject, triple.predicate, triple.object}).second) distinct.push_back(std::move(triple));
  }
  triples_ = std::move(distinct);
  for (const Triple& triple : triples_) {
    by_subject_[triple.subject].push_back(&triple);
    by_object_[triple.object].push_back(&triple);
  }
}

void ShapesGraph::read(const std::filesystem::path& file, std::size_t number, const Context& context) {
  const Source source = read_source({.name = "shapes", .location = file.string()}, {.all = true}, context);
  const Table& table = *source.table;
  if (!table.graph) {
    throw Error({.code = "unknown-format",
                 .message = fmt::format("{}: this is not read as RDF, so it cannot hold SHACL shapes", file.string()),
                 .hint = "give the file the extension of its syntax, such as .ttl or .rdf"});
  }
  if (!source.broken.empty()) {
    const BrokenRow& broken = source.broken.front();
    throw Error({.code = "bad-contract",
                 .message = fmt::format("{}:{}: {}", broken.file, broken.line, broken.cause),
                 .hint = "correct the file at that place"});
  }
  prefixes_.insert(prefixes_.end(), table.graph->prefixes.begin(), table.graph->prefixes.end());
  for (RowId row = 0; row < table.rows; ++row) {
    context.check_cancelled();
    const auto term = [&](ColumnId column) {
      std::string text = table.columns[column]->spelling(row);
      // Each file has blank nodes of its own.
      return text.starts_with('_') ? fmt::format("{}.{}", text, number) : text;
    };
    triples_.push_back({term(subject_column), term(predicate_column), term(object_column), table.origins.file(row),
                        table.origins.line(row).value_or(0)});
  }
}

const Triples& ShapesGraph::about(const std::string& subject) const { return look_up(by_subject_, subject); }
const Triples& ShapesGraph::pointing_to(const std::string& object) const { return look_up(by_object_, object); }

std::vector<std::string> ShapesGraph::objects(const std::string& subject, const std::string& predicate) const {
  std::vector<std::string> found;
  for (const Triple* triple : about(subject)) {
    if (triple->predicate == predicate) found.push_back(triple->object);
  }
  return found;
}

bool ShapesGraph::has(const std::string& subject, const std::string& predicate, const std::string& object) const {
  return std::ranges::any_of(
      about(subject), [&](const Triple* triple) { return triple->predicate == predicate && triple->object == object; });
}

bool ShapesGraph::is_instance(const std::string& node, const std::string& type) const {
  std::vector<std::string> waiting = objects(node, rdf("type"));
  std::set<std::string> seen;
  while (!waiting.empty()) {
    const std::string next = std::move(waiting.back());
    waiting.pop_back();
    if (next == type) return true;
    if (!seen.insert(next).second) continue;
    for (std::string& wider : objects(next, rdfs("subClassOf"))) waiting.push_back(std::move(wider));
  }
  return false;
}

std::string ShapesGraph::only_object(const std::string& subject, std::string_view keyword) const {
  const std::vector<std::string> found = objects(subject, sh(keyword));
  if (found.size() > 1) refuse(fmt::format("there are {} values of sh:{}, and one is allowed", found.size(), keyword));
  return found.empty() ? "" : found.front();
}

std::vector<std::string> ShapesGraph::list(std::string head) const {
  std::vector<std::string> members;
  std::set<std::string> seen;
  while (head != rdf("nil")) {
    const std::vector<std::string> first = objects(head, rdf("first"));
    const std::vector<std::string> rest = objects(head, rdf("rest"));
    if (first.size() != 1 || rest.size() != 1) refuse("a list, as in ( a b ), is expected");
    if (!seen.insert(head).second) refuse("the list has no end");
    members.push_back(first.front());
    head = rest.front();
  }
  return members;
}

}  // namespace limno::importer::shacl
