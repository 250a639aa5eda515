#include "io/xml/xml_stream.h"

#include <expat.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/text.h"
#include "table/ascii.h"

namespace limno {
namespace {

constexpr std::size_t block_bytes = std::size_t{256} << 10U;

std::string_view declared_encoding(std::string_view head) {
  head = trimmed(head);
  if (!head.starts_with("<?xml")) return {};
  head = head.substr(0, head.find("?>"));
  const std::size_t quote = head.find_first_of("\"'", head.find("encoding"));
  if (quote == std::string_view::npos) return {};
  return head.substr(quote + 1, head.find(head[quote], quote + 1) - quote - 1);
}

std::string_view remedy_for(XML_Error code) {
  switch (code) {
    case XML_ERROR_INVALID_TOKEN:
      return "write & as &amp; and < as &lt;, and name the file's `encoding` if it is not the one declared";
    case XML_ERROR_UNDEFINED_ENTITY:
      return "declare the entity in the file, or write its text in place";
    case XML_ERROR_TAG_MISMATCH:
      return "close each element before the one around it";
    case XML_ERROR_JUNK_AFTER_DOC_ELEMENT:
      return "a file holds one document; give several as a folder of files";
    default:
      return "the file may be cut short; if it is in another format, set `format`";
  }
}

class XmlStream {
 public:
  XmlStream(const std::string& file, XmlHandler& handler)
      : file_(file), handler_(handler), parser_(XML_ParserCreate("UTF-8"), XML_ParserFree) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), relay<&XmlStream::start>, relay<&XmlStream::end>);
    XML_SetCharacterDataHandler(parser_.get(), relay<&XmlStream::text>);
    XML_SetCommentHandler(parser_.get(), relay<&XmlStream::comment>);
    XML_SetProcessingInstructionHandler(parser_.get(), relay<&XmlStream::instruction>);
    XML_SetSkippedEntityHandler(parser_.get(), relay<&XmlStream::undeclared_entity>);
    XML_SetEntityDeclHandler(parser_.get(), relay<&XmlStream::declare_entity>);
    XML_SetNotStandaloneHandler(parser_.get(), [](void* self) -> int {
      static_cast<XmlStream*>(self)->has_outer_declarations_ = true;
      return XML_STATUS_OK;
    });
    XML_SetExternalEntityRefHandler(
        parser_.get(), [](XML_Parser parser, const char*, const char*, const char* location, const char*) -> int {
          relay<&XmlStream::external_entity>(XML_GetUserData(parser), location);
          return XML_STATUS_OK;
        });
  }

  void read(Stream& stream, const ReadRequest& request) {
    Buffer<char> block(block_bytes);
    // Blank lines above the declaration are common, though XML forbids them.
    bool at_start = !request.options.strict;
    for (bool last = false; !last;) {
      request.context.check_cancelled();
      std::string_view bytes(block.data(), stream.read({block.data(), block.size()}));
      last = bytes.size() < block.size();
      for (; at_start && !bytes.empty() && ascii::is_space(bytes[0]); bytes.remove_prefix(1)) {
        lines_above_ += bytes[0] == '\n' ? 1 : 0;
      }
      at_start = false;
      const XML_Status status = XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), last ? 1 : 0);
      if (failure_) std::rethrow_exception(failure_);
      if (status != XML_STATUS_OK) refuse(XML_GetErrorCode(parser_.get()));
    }
  }

 private:
  // No exception may pass through the parser, which is C.
  template <auto member, typename... Arguments>
  static void relay(void* data, Arguments... arguments) {
    auto& self = *static_cast<XmlStream*>(data);
    if (self.failure_) return;
    try {
      (self.*member)(arguments...);
    } catch (...) {
      self.failure_ = std::current_exception();
      XML_StopParser(self.parser_.get(), XML_FALSE);
    }
  }

  std::uint64_t line() const { return lines_above_ + XML_GetCurrentLineNumber(parser_.get()); }

  void start(const char* name, const char** pairs) {
    attributes_.clear();
    for (; *pairs != nullptr; pairs += 2) attributes_.push_back({pairs[0], pairs[1]});
    handler_.start(name, attributes_, line());
    if (has_outer_declarations_) check_entities_in_tag();
  }
  void end(const char* name) { handler_.end(name); }
  void text(const char* bytes, int size) { handler_.text({bytes, static_cast<std::size_t>(size)}, line()); }
  void comment(const char* words) { handler_.remark(fmt::format("<!--{}-->", words)); }
  void instruction(const char* target, const char* words) {
    handler_.remark(fmt::format("<?{}{}{}?>", target, *words == '\0' ? "" : " ", words));
  }

  void declare_entity(const char* name, int is_parameter, const char*, int, const char*, const char*, const char*,
                      const char*, const char*) {
    if (is_parameter == 0) entities_.emplace(name);
  }
  void undeclared_entity(const char* name, int is_parameter) {
    if (is_parameter != 0) return;
    handler_.missing_entity(fmt::format("the entity &{}; is not declared in the file itself", name), line());
  }
  void external_entity(const char* location) {
    handler_.missing_entity(fmt::format("an entity stands for '{}', which is never fetched", printable(location)),
                            line());
  }

  // Where a DTD elsewhere might declare an entity, the parser drops it from an attribute's value without a word.
  void check_entities_in_tag() {
    int offset = 0;
    int size = 0;
    const char* bytes = XML_GetInputContext(parser_.get(), &offset, &size);
    if (bytes == nullptr) return;
    std::string_view tag(bytes + offset, static_cast<std::size_t>(XML_GetCurrentByteCount(parser_.get())));
    for (std::size_t at = 0; (at = tag.find('&')) != std::string_view::npos;) {
      tag.remove_prefix(at + 1);
      const std::string name(tag.substr(0, tag.find(';')));
      if (!name.starts_with('#') && !entities_.contains(name)) undeclared_entity(name.c_str(), 0);
    }
  }

  [[noreturn]] void refuse(XML_Error code) const {
    if (code == XML_ERROR_NO_MEMORY) throw std::bad_alloc();
    if (code == XML_ERROR_AMPLIFICATION_LIMIT_BREACH) {
      throw Error({.code = "limit",
                   .message = fmt::format(
                       "{}:{}: its entities expand to more than 100 times its size, which is the limit", file_, line()),
                   .hint = "save it with their text in place"});
    }
    const std::string_view cause = code == XML_ERROR_INVALID_TOKEN ? "a character is out of place"
                                   : code == XML_ERROR_NO_ELEMENTS ? "it ends too soon"
                                                                   : XML_ErrorString(code);
    throw Error({.code = "bad-xml",
                 .message = fmt::format("{}:{}: it is not well-formed XML: {}", file_, line(), cause),
                 .hint = std::string(remedy_for(code))});
  }

  const std::string& file_;
  XmlHandler& handler_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_;
  std::vector<XmlAttribute> attributes_;
  std::set<std::string> entities_ = {"amp", "lt", "gt", "quot", "apos"};
  bool has_outer_declarations_ = false;
  std::uint64_t lines_above_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

std::optional<Encoding> xml_encoding(const Input& input, const SourceSpec& spec, std::vector<SourceNote>& notes) {
  const std::string declared = ascii_lower(declared_encoding(input.head(512)));
  // A declaration that can be read as ASCII is in no wider encoding, whatever it says.
  if (spec.options.encoding || declared.empty() || declared.starts_with("utf")) {
    return evident_encoding(input, spec, notes);
  }
  SourceSpec as_declared = spec;
  as_declared.options.encoding = declared;
  return evident_encoding(input, as_declared, notes);
}

void stream_xml(const Input& input, const Encoding& encoding, const ReadRequest& request, XmlHandler& handler) {
  XmlStream(input.name(), handler).read(*decoded_stream(input, encoding), request);
}

}  // namespace limno
