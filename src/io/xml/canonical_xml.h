#pragma once

#include <span>
#include <string>
#include <string_view>

#include "io/xml/xml_namespaces.h"

namespace limno {

// Writes an element's content as Exclusive XML Canonicalization does, with comments.
class CanonicalXml {
 public:
  void start(std::string_view name, std::span<const XmlAttribute> attributes, const XmlNamespaces& in_scope);
  void end(std::string_view name);
  void text(std::string_view piece);
  void remark(std::string_view markup) { out_ += markup; }

  const std::string& written() const { return out_; }

 private:
  void append_attribute(std::string_view name, std::string_view value);

  std::string out_;
  XmlNamespaces declared_;  // in what is written
};

}  // namespace limno
