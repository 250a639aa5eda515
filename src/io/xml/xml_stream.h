#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/encoding.h"
#include "io/part.h"

namespace limno {

// Names keep their prefixes, and xmlns attributes are attributes like any other.
struct XmlAttribute {
  std::string_view name, value;
};

// Is told of a document's content in order. What it is given lasts only for the call. It may throw.
class XmlHandler {
 public:
  virtual ~XmlHandler() = default;

  virtual void start(std::string_view name, std::span<const XmlAttribute> attributes, std::uint64_t line) = 0;
  virtual void end(std::string_view name) = 0;
  // One run of text may come in several pieces.
  virtual void text(std::string_view piece, std::uint64_t line) = 0;
  // A comment or processing instruction, with its brackets.
  virtual void remark(std::string_view /*markup*/) {}
  // In place of an entity whose text is not in the document.
  virtual void missing_entity(std::string cause, std::uint64_t line) = 0;

  // Asked once the root has started: whether to read on after a child of it that is not well-formed.
  virtual bool can_lose_child() const { return false; }
  // That child is over, with no more word of the elements that were open in it.
  virtual void lose_child(const std::string& /*cause*/, std::uint64_t /*line*/, std::string_view /*text*/) {}
};

// What the `encoding` option, a byte-order mark or the XML declaration says.
std::optional<Encoding> xml_encoding(const Input& input, const SourceSpec& spec, std::vector<SourceNote>& notes);

// Reads a block at a time. Entities that the document declares are expanded, and nothing outside it is ever read.
// Throws Error if it is not well-formed, unless the handler can do without the child of the root that is at fault.
void stream_xml(const Input& input, const Encoding& encoding, const ReadRequest& request, XmlHandler& handler);

}  // namespace limno
