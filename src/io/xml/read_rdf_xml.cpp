#include "io/xml/read_rdf_xml.h"

#include <fmt/format.h>

#include "base/text.h"
#include "io/rdf/read_rdf.h"
#include "io/xml/rdf_xml_description.h"
#include "io/xml/xml_names.h"
#include "table/ascii.h"

namespace limno {
namespace {

using rdf_xml::BadDescription;

// Hands each description to the grammar, and passes over what is left of one that breaks it.
class RdfXmlReader final : public XmlHandler {
 public:
  RdfXmlReader(const std::string& file, const ReadRequest& request, rdf::GraphBuilder& graph)
      : file_(file),
        strict_(request.options.strict),
        graph_(graph),
        description_(graph, rdf::base_iri(file, request.spec), strict_) {}

  void start(std::string_view name, std::span<const XmlAttribute> attributes, std::uint64_t line) override {
    namespaces_.open(attributes);
    if (++depth_ == 1) attempt(line, [&] { start_root(name, attributes); });
    if (depth_ == outer_depth_) return;
    if (depth_ == outer_depth_ + 1) {
      broken_ = false;
      first_line_ = line;
      opening_.assign("<").append(name);
      for (const auto& [key, value] : attributes) opening_.append(" ").append(key).append("=\"").append(value) += '"';
      opening_ += '>';
    }
    attempt(line, [&] { description_.start(name, attributes, namespaces_, line); });
  }

  void end(std::string_view name) override {
    if (depth_ > outer_depth_ && !broken_) description_.end(name);
    if (--depth_ == outer_depth_) broken_ = false;
    namespaces_.close();
  }

  void text(std::string_view piece, std::uint64_t line) override {
    if (depth_ > outer_depth_) {
      attempt(line, [&] { description_.text(piece); });
    } else if (!broken_ && !trimmed(piece).empty()) {
      opening_ = trimmed(piece);
      fail(line, "text stands outside any description");
    }
  }

  void remark(std::string_view markup) override { description_.remark(markup); }

  void missing_entity(std::string cause, std::uint64_t line) override {
    if (depth_ == outer_depth_) opening_.clear();
    if (!broken_) fail(line, std::move(cause));
  }

  bool can_lose_child() const override { return !strict_ && outer_depth_ == 1; }

  void lose_child(const std::string& cause, std::uint64_t line, std::string_view text) override {
    if (!broken_ || depth_ == outer_depth_)
      graph_.add_broken(line, cause, is_utf8(text) ? std::string(text) : printable(text));
    for (; depth_ > outer_depth_; --depth_) namespaces_.close();
    description_.drop();
    broken_ = false;
  }

 private:
  void start_root(std::string_view name, std::span<const XmlAttribute> attributes) {
    const rdf_xml::Tag tag = rdf_xml::read_tag(name, attributes, namespaces_);
    for (const auto& [key, value] : attributes) {
      if (!declares_namespace(key) || value.empty()) continue;
      graph_.declare_prefix(std::string(key == "xmlns" ? "" : local_name(key)), std::string(value));
    }
    if (rdf_xml::rdf_name(tag.iri) != "RDF") return;
    outer_depth_ = 1;
    description_.inherit(tag);
  }

  template <typename Step>
  void attempt(std::uint64_t line, Step step) {
    try {
      if (!broken_) step();
    } catch (const BadDescription& bad) {
      fail(line, bad.what());
    }
  }

  void fail(std::uint64_t line, std::string cause) {
    if (outer_depth_ == 0) {
      throw Error(
          {.code = "bad-rdf",
           .message = fmt::format("{}:{}: it is not RDF/XML: {}", file_, line, cause),
           .hint = R"(save an ontology as RDF/XML or Turtle; read other XML with format = "xml", as = "graph")"});
    }
    if (strict_) {
      throw Error({.code = "bad-rdf",
                   .message = fmt::format("{}:{}: {}", file_, line, cause),
                   .hint = "mend it, or leave `strict` out to read the other descriptions"});
    }
    if (depth_ > outer_depth_ && first_line_ != line)
      cause += fmt::format(", in the description from line {}", first_line_);
    graph_.add_broken(line, std::move(cause), opening_);
    description_.drop();
    broken_ = true;
  }

  const std::string& file_;
  bool strict_;
  rdf::GraphBuilder& graph_;
  rdf_xml::Description description_;
  XmlNamespaces namespaces_;
  std::size_t depth_ = 0;
  std::size_t outer_depth_ = 0;  // 1 inside rdf:RDF, which a file of one description may leave out
  bool broken_ = false;
  std::uint64_t first_line_ = 0;
  std::string opening_;
};

}  // namespace

void read_rdf_xml(const Input& input, const ReadRequest& request, rdf::GraphBuilder& graph) {
  const std::string head = input.head(4096);
  if (!request.options.strict && !has_rdf_root(input) && rdf::resembles_trig(head)) {
    graph.notes().push_back({.text = input.name() + ": read as Turtle, since it is not XML; `format` sets another"});
    return rdf::read_turtle(input, request, graph);
  }
  RdfXmlReader reader(input.name(), request, graph);
  stream_xml(input, xml_encoding(input, request.spec, graph.notes()).value_or(Encoding()), request, reader);
}

bool has_rdf_root(const Input& input) {
  // Long enough for a licence and a list of entities. Without its zero bytes, ASCII in UTF-16 is ASCII.
  std::string bytes = input.head(std::size_t{64} << 10U);
  std::erase(bytes, '\0');
  std::string_view head = bytes;
  if (!ascii::consume(head, "\xEF\xBB\xBF") && !ascii::consume(head, "\xFF\xFE")) ascii::consume(head, "\xFE\xFF");
  if (!trimmed(head).starts_with('<')) return false;
  for (std::size_t at = 0; (at = head.find('<')) != std::string_view::npos;) {
    head.remove_prefix(at + 1);
    if (head.starts_with("!--")) {
      head.remove_prefix(std::min(head.find("-->"), head.size()));
    } else if (!head.starts_with('!') && !head.starts_with('?')) {
      return local_name(head.substr(0, head.find_first_of(" \t\r\n>/"))) == "RDF";
    }
  }
  return false;
}

}  // namespace limno
