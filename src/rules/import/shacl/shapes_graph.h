#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/context.h"
#include "table/graph.h"

namespace limno::importer::shacl {

constexpr std::string_view shacl_namespace = "http://www.w3.org/ns/shacl#";

// A statement of the shapes graph. Its terms are spelled as table/term.h says.
struct Triple {
  std::string subject, predicate, object;
  std::string file;
  std::uint64_t line = 0;

  // "minCount" for sh:minCount; empty for a predicate that is not SHACL's.
  std::string_view keyword() const;
};

using Triples = std::vector<const Triple*>;

// Thrown for a clause that cannot be carried over.
struct Untranslatable {
  std::string reason;
};
[[noreturn]] void refuse(std::string reason);

// The terms sh:NAME, rdf:NAME and rdfs:NAME.
std::string sh(std::string_view name);
std::string rdf(std::string_view name);
std::string rdfs(std::string_view name);

inline bool is_iri(std::string_view term) { return term.starts_with('<'); }
inline bool is_literal(std::string_view term) { return term.starts_with('"'); }

// Several files as one graph. Triples keep the order of the files.
class ShapesGraph {
 public:
  // Throws Error if a file has a statement that cannot be read, since a shape might then mean something else.
  ShapesGraph(std::span<const std::filesystem::path> files, const Context& context);
  ShapesGraph(const ShapesGraph&) = delete;
  ShapesGraph& operator=(const ShapesGraph&) = delete;

  const std::vector<Triple>& triples() const { return triples_; }
  const std::vector<Prefix>& prefixes() const { return prefixes_; }

  const Triples& about(const std::string& subject) const;
  const Triples& pointing_to(const std::string& object) const;
  std::vector<std::string> objects(const std::string& subject, const std::string& predicate) const;
  bool has(const std::string& subject, const std::string& predicate, const std::string& object) const;
  bool is_instance(const std::string& node, const std::string& type) const;

  // These refuse what is malformed. The first gives nothing if there is no such object.
  std::string only_object(const std::string& subject, std::string_view keyword) const;
  std::vector<std::string> list(std::string head) const;

 private:
  void read(const std::filesystem::path& file, std::size_t number, const Context& context);

  std::vector<Triple> triples_;
  std::vector<Prefix> prefixes_;
  std::map<std::string_view, Triples> by_subject_, by_object_;
};

}  // namespace limno::importer::shacl
