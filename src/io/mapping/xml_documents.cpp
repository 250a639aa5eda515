#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "io/mapping/read_documents.h"
#include "io/mapping/vocabulary.h"
#include "io/record_table.h"
#include "io/xml/xml_names.h"
#include "io/xml/xml_namespaces.h"

namespace limno::mapping {
namespace {

bool is_data(const XmlAttribute& attribute) {
  return !declares_namespace(attribute.name) && !attribute.name.starts_with("xsi:") && attribute.name != "xml:space";
}

class XmlWalk final : public XmlHandler {
 public:
  XmlWalk(const std::string& file, const ReadOptions& options, Documents& documents)
      : file_(file), wanted_(options.table), documents_(documents) {}

  void start(std::string_view name, std::span<const XmlAttribute> attributes, std::uint64_t line) override {
    if (open_.empty() && wanted_ && name != *wanted_ && local_name(name) != *wanted_) {
      if (passed_.size() < 1000) passed_.emplace(name);
      return;
    }
    if (open_.size() > max_nesting) {
      fail(line, fmt::format("elements nest more than {} deep, which is the limit", max_nesting),
           "name an inner element with `table`");
    }
    Element element{.name = std::string(local_name(name)), .line = line};
    if (open_.empty()) {
      documents_.start_record(element.name, line);
      element.node = Documents::root;
      found_ = true;
    } else {
      node_of_innermost();
      element.index = ++open_.back().children[element.name];
    }
    open_.push_back(std::move(element));
    for (const XmlAttribute& attribute : attributes) {
      if (!is_data(attribute)) continue;
      documents_.add_value(node_of_innermost(), {local_name(attribute.name)}, Documents::Form::text, attribute.value,
                           line);
    }
  }

  void end(std::string_view /*name*/) override {
    if (open_.empty()) return;
    const Element& element = open_.back();
    if (!element.node) {
      documents_.add_value(*open_[open_.size() - 2].node, {element.name}, Documents::Form::text, element.text,
                           element.line);
    } else if (!trimmed(element.text).empty()) {
      documents_.add_value(*element.node, {.name = element.name, .is_content = true}, Documents::Form::text,
                           element.text, element.line);
    }
    open_.pop_back();
  }

  void text(std::string_view piece, std::uint64_t /*line*/) override {
    if (!open_.empty()) open_.back().text += piece;
  }

  void missing_entity(std::string cause, std::uint64_t line) override { fail(line, cause, "write its text in place"); }

  void check_found() const {
    if (found_) return;
    const std::vector<std::string> names(passed_.begin(), passed_.end());
    fail(1, fmt::format("it has no element <{}>, which `table` names", *wanted_), suggest_nearest(*wanted_, names));
  }

 private:
  struct Element {
    std::string name;
    std::uint64_t line = 0;
    std::size_t index = 0;                // among its parent's children of that name
    std::optional<Documents::Node> node;  // once it has an attribute or a child
    std::string text;
    std::map<std::string, std::size_t> children;
  };

  Documents::Node node_of_innermost() {
    Element& element = open_.back();
    if (!element.node) {
      element.node = documents_.add_node(*open_[open_.size() - 2].node, {element.name},
                                         fmt::format("{}/{}", path_step(element.name), element.index), element.line);
      documents_.add_type(*element.node, element.name, element.line);
    }
    return *element.node;
  }

  [[noreturn]] void fail(std::uint64_t line, std::string_view cause, std::string hint) const {
    throw Error({.code = "bad-xml", .message = fmt::format("{}:{}: {}", file_, line, cause), .hint = std::move(hint)});
  }

  const std::string& file_;
  const std::optional<std::string>& wanted_;
  Documents& documents_;
  std::vector<Element> open_;
  std::set<std::string> passed_;
  bool found_ = false;
};

}  // namespace

void add_xml(const Input& input, const ReadRequest& request, Documents& documents) {
  LoadedFile& file = documents.start_file(input.name());
  const std::optional<Encoding> evident = xml_encoding(input, request.spec, file.notes);
  XmlWalk walk(input.name(), request.options, documents);
  stream_xml(input, evident ? *evident : guess_encoding(input, request.context, file.notes), request, walk);
  walk.check_found();
}

}  // namespace limno::mapping
