#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "io/rdf/graph_builder.h"
#include "io/xml/canonical_xml.h"
#include "io/xml/rdf_xml_tag.h"

namespace limno::rdf_xml {

// The grammar of RDF/XML, for one description after another. A description's triples reach the graph when it ends.
// Once a call has thrown BadDescription, drop() must come next.
class Description {
 public:
  Description(rdf::GraphBuilder& graph, std::string base, bool strict);

  // Takes the base and language of rdf:RDF.
  void inherit(const Tag& root);

  void start(std::string_view name, std::span<const XmlAttribute> attributes, const XmlNamespaces& namespaces,
             std::uint64_t line);
  void end(std::string_view name);
  void text(std::string_view piece);
  void remark(std::string_view markup);
  void drop();

 private:
  // What an open element may hold.
  enum class Content : std::uint8_t { properties, value, nothing, collection, markup };

  struct Frame {
    Content content = Content::properties;
    std::uint64_t line = 0;
    bool set_base = false, set_language = false;
    std::string subject;    // of its properties; in a collection, the last cell
    std::string predicate;  // of a property element
    std::string statement;  // what its rdf:ID calls the triple
    std::string datatype;
    std::uint64_t items = 0;  // rdf:li elements so far
  };

  void enter_scope(const Tag& tag, Frame& frame);
  void start_node(const Tag& tag, Frame& frame);
  void start_property(const Tag& tag, Frame& frame);
  void link_node(const std::string& node, std::uint64_t line);
  void add_properties(const Tag& tag, const std::string& subject, std::uint64_t line);
  void set_object(std::size_t property, std::string_view object);
  void add(std::string_view subject, std::string_view predicate, std::string_view object, std::uint64_t line);
  void commit();

  std::string resolved(std::string_view reference) const;
  std::string identified(std::string_view id);
  std::string labelled(std::string_view node_id) const;

  rdf::GraphBuilder& graph_;
  bool strict_;
  std::deque<Frame> frames_;
  std::vector<std::string> bases_, languages_;  // the first is that of the file
  std::unordered_set<std::string> ids_;
  std::string text_;
  CanonicalXml markup_;
  std::size_t markup_depth_ = 0;

  struct HeldTriple {
    std::size_t subject_size, predicate_size, object_size;
    std::uint64_t line;
  };
  std::vector<HeldTriple> held_;
  std::string held_terms_;
};

}  // namespace limno::rdf_xml
