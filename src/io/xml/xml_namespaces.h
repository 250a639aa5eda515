#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/xml/xml_stream.h"

namespace limno {

// Empty if the name has none.
constexpr std::string_view prefix_of(std::string_view name) {
  return name.find(':') == std::string_view::npos ? std::string_view() : name.substr(0, name.find(':'));
}

constexpr bool declares_namespace(std::string_view attribute) {
  return attribute == "xmlns" || attribute.starts_with("xmlns:");
}

// The namespaces in scope, as elements open and close.
class XmlNamespaces {
 public:
  void open(std::span<const XmlAttribute> attributes = {}) {
    marks_.push_back(bindings_.size());
    for (const auto& [name, value] : attributes) {
      if (declares_namespace(name)) bind(name == "xmlns" ? "" : name.substr(name.find(':') + 1), value);
    }
  }
  void bind(std::string_view prefix, std::string_view iri) { bindings_.emplace_back(prefix, iri); }
  void close() {
    bindings_.resize(marks_.back());
    marks_.pop_back();
  }

  // Empty if the prefix is not bound.
  std::string_view find(std::string_view prefix) const {
    for (auto binding = bindings_.rbegin(); binding != bindings_.rend(); ++binding) {
      if (binding->first == prefix) return binding->second;
    }
    return prefix == "xml" ? "http://www.w3.org/XML/1998/namespace" : "";
  }

 private:
  std::vector<std::pair<std::string, std::string>> bindings_;
  std::vector<std::size_t> marks_;
};

}  // namespace limno
