#include "io/xml/rdf_xml_description.h"

#include <fmt/format.h>

#include "base/text.h"
#include "io/rdf/iri.h"
#include "io/rdf/lexing.h"
#include "table/ascii.h"
#include "table/term.h"

namespace limno::rdf_xml {
namespace {

constexpr std::size_t max_depth = 1000;

std::string rdf_term(std::string_view name) { return fmt::format("<{}{}>", rdf_namespace, name); }

// Names that start with a digit are common, and do no harm.
void check_name(std::string_view name, std::string_view attribute, bool strict) {
  const std::string label = std::string(name) + '_';
  const bool valid = !name.empty() && name.find(':') == std::string_view::npos &&
                     rdf::blank_label_length(label) == label.size() && !(strict && ascii::is_digit(name[0]));
  if (!valid)
    throw BadDescription(fmt::format("rdf:{} must be an XML name, and '{}' is not", attribute, printable(name)));
}

[[noreturn]] void refuse(const Tag& tag, std::string_view cause) {
  throw BadDescription(fmt::format("<{}> {}", tag.name, cause));
}

}  // namespace

Description::Description(rdf::GraphBuilder& graph, std::string base, bool strict)
    : graph_(graph), strict_(strict), bases_{std::move(base)}, languages_(1) {}

void Description::inherit(const Tag& root) {
  if (root.base) bases_[0] = rdf::resolve_iri(bases_[0], *root.base);
  languages_[0] = root.language.value_or("");
}

void Description::start(std::string_view name, std::span<const XmlAttribute> attributes,
                        const XmlNamespaces& namespaces, std::uint64_t line) {
  if (frames_.size() + markup_depth_ == max_depth) {
    throw BadDescription(fmt::format("elements nest more than {} deep, which is the limit", max_depth));
  }
  const Content outer = frames_.empty() ? Content::collection : frames_.back().content;
  if (outer == Content::markup) {
    ++markup_depth_;
    markup_.start(name, attributes, namespaces);
    return;
  }
  const Tag tag = read_tag(name, attributes, namespaces);
  if (outer == Content::nothing) refuse(tag, "stands in a property that has its value already");
  Frame& frame = frames_.emplace_back(Frame{.line = line});
  enter_scope(tag, frame);
  if (outer == Content::properties) {
    start_property(tag, frame);
  } else {
    start_node(tag, frame);
  }
}

void Description::enter_scope(const Tag& tag, Frame& frame) {
  frame.set_base = tag.base.has_value();
  frame.set_language = tag.language.has_value();
  if (tag.base) bases_.push_back(rdf::resolve_iri(bases_.back(), *tag.base));
  if (tag.language) languages_.emplace_back(*tag.language);
}

void Description::start_node(const Tag& tag, Frame& frame) {
  const std::string_view own = rdf_name(tag.iri);
  if (is_syntax_name(own) || own == "li") refuse(tag, "cannot describe a resource");
  if (tag.resource || tag.datatype || tag.parse_type) {
    refuse(tag, "describes a resource, so it cannot have rdf:resource, rdf:datatype or rdf:parseType");
  }
  if ((tag.about && tag.id) || (tag.node_id && (tag.about || tag.id))) {
    refuse(tag, "may have only one of rdf:about, rdf:ID and rdf:nodeID");
  }
  frame.subject = tag.about     ? resolved(*tag.about)
                  : tag.id      ? identified(*tag.id)
                  : tag.node_id ? labelled(*tag.node_id)
                                : graph_.fresh_blank();
  if (frames_.size() > 1) link_node(frame.subject, frame.line);
  if (own != "Description") add(frame.subject, rdf_type_term, iri_term(tag.iri), frame.line);
  add_properties(tag, frame.subject, frame.line);
}

void Description::link_node(const std::string& node, std::uint64_t line) {
  const std::size_t place = frames_.size() - 2;
  Frame& property = frames_[place];
  if (property.content == Content::value) {
    if (!property.datatype.empty()) throw BadDescription("a property with rdf:datatype holds an element");
    if (!trimmed(text_).empty()) throw BadDescription("a property holds both text and an element");
    set_object(place, node);
    property.content = Content::nothing;
    return;
  }
  std::string cell = graph_.fresh_blank();
  if (property.subject.empty()) {
    set_object(place, cell);
  } else {
    add(property.subject, rdf_term("rest"), cell, line);
  }
  add(cell, rdf_term("first"), node, line);
  property.subject = std::move(cell);
}

void Description::start_property(const Tag& tag, Frame& frame) {
  const std::size_t place = frames_.size() - 1;
  const std::string_view own = rdf_name(tag.iri);
  if (is_syntax_name(own) || own == "Description") refuse(tag, "stands where a property should");
  if (tag.about) refuse(tag, "is a property, so it takes rdf:resource and not rdf:about");
  frame.predicate = own == "li" ? rdf_term(fmt::format("_{}", ++frames_[place - 1].items)) : iri_term(tag.iri);
  if (tag.id) frame.statement = identified(*tag.id);

  const bool names_object = tag.resource || tag.node_id || !tag.properties.empty();
  if ((tag.parse_type && tag.datatype) || (names_object && (tag.parse_type || tag.datatype)) ||
      (tag.resource && tag.node_id)) {
    refuse(tag, "has attributes that exclude each other");
  }
  if (names_object) {
    frame.content = Content::nothing;
    const std::string object = tag.resource  ? resolved(*tag.resource)
                               : tag.node_id ? labelled(*tag.node_id)
                                             : graph_.fresh_blank();
    set_object(place, object);
    add_properties(tag, object, frame.line);
  } else if (!tag.parse_type) {
    frame.content = Content::value;
    text_.clear();
    if (tag.datatype) frame.datatype = split_term(resolved(*tag.datatype)).body;
  } else if (tag.parse_type == "Resource") {
    frame.subject = graph_.fresh_blank();
    set_object(place, frame.subject);
  } else if (tag.parse_type == "Collection") {
    frame.content = Content::collection;
  } else {
    frame.content = Content::markup;
    markup_ = {};
  }
}

void Description::add_properties(const Tag& tag, const std::string& subject, std::uint64_t line) {
  for (const auto& [iri, value] : tag.properties) {
    add(subject, iri_term(iri), rdf_name(iri) == "type" ? resolved(value) : literal_term(value, {}, languages_.back()),
        line);
  }
}

void Description::end(std::string_view name) {
  if (markup_depth_ > 0) {
    --markup_depth_;
    markup_.end(name);
    return;
  }
  const std::size_t place = frames_.size() - 1;
  const Frame& frame = frames_.back();
  if (frame.content == Content::value) {
    set_object(place, frame.datatype.empty() ? literal_term(text_, {}, languages_.back())
                                             : literal_term(text_, frame.datatype));
  } else if (frame.content == Content::markup) {
    set_object(place, literal_term(markup_.written(), std::string(rdf_namespace) + "XMLLiteral"));
  } else if (frame.content == Content::collection && frame.subject.empty()) {
    set_object(place, rdf_term("nil"));
  } else if (frame.content == Content::collection) {
    add(frame.subject, rdf_term("rest"), rdf_term("nil"), frame.line);
  }
  if (frame.set_base) bases_.pop_back();
  if (frame.set_language) languages_.pop_back();
  frames_.pop_back();
  if (frames_.empty()) commit();
}

void Description::text(std::string_view piece) {
  const Content content = frames_.back().content;
  if (content == Content::value) {
    text_ += piece;
  } else if (content == Content::markup) {
    markup_.text(piece);
  } else if (!trimmed(piece).empty()) {
    throw BadDescription(content == Content::nothing ? "text stands in a property that has its value already"
                                                     : "text stands where only elements may");
  }
}

void Description::remark(std::string_view markup) {
  if (!frames_.empty() && frames_.back().content == Content::markup) markup_.remark(markup);
}

void Description::set_object(std::size_t property, std::string_view object) {
  const Frame& frame = frames_[property];
  const std::string& subject = frames_[property - 1].subject;
  add(subject, frame.predicate, object, frame.line);
  if (frame.statement.empty()) return;
  add(frame.statement, rdf_type_term, rdf_term("Statement"), frame.line);
  add(frame.statement, rdf_term("subject"), subject, frame.line);
  add(frame.statement, rdf_term("predicate"), frame.predicate, frame.line);
  add(frame.statement, rdf_term("object"), object, frame.line);
}

void Description::add(std::string_view subject, std::string_view predicate, std::string_view object,
                      std::uint64_t line) {
  held_.push_back({subject.size(), predicate.size(), object.size(), line});
  held_terms_.append(subject).append(predicate).append(object);
}

void Description::commit() {
  std::string_view rest = held_terms_;
  for (const auto& [subject, predicate, object, line] : held_) {
    graph_.add(rest.substr(0, subject), rest.substr(subject, predicate), rest.substr(subject + predicate, object),
               line);
    rest.remove_prefix(subject + predicate + object);
  }
  drop();
}

void Description::drop() {
  held_.clear();
  held_terms_.clear();
  frames_.clear();
  bases_.resize(1);
  languages_.resize(1);
  markup_depth_ = 0;
}

std::string Description::resolved(std::string_view reference) const {
  const std::string iri = rdf::resolve_iri(bases_.back(), reference);
  check_iri(iri);
  return iri_term(iri);
}

std::string Description::identified(std::string_view id) {
  check_name(id, "ID", strict_);
  std::string term = resolved('#' + std::string(id));
  if (!ids_.insert(term).second) throw BadDescription(fmt::format("the rdf:ID '{}' is used twice", id));
  return term;
}

std::string Description::labelled(std::string_view node_id) const {
  check_name(node_id, "nodeID", strict_);
  // A label cannot end in a dot.
  return graph_.blank(node_id.ends_with('.') || node_id.ends_with('_') ? std::string(node_id) + '_' : node_id);
}

}  // namespace limno::rdf_xml
