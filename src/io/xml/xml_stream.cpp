#include "io/xml/xml_stream.h"

#include <expat.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/text.h"
#include "io/xml/element_end.h"

namespace limno {
namespace {

constexpr std::size_t block_bytes = std::size_t{64} << 10U;
constexpr std::size_t longest_lost_child = std::size_t{64} << 20U;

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

std::string cause_of(XML_Error code) {
  const std::string start = "it is not well-formed XML: ";
  if (code == XML_ERROR_INVALID_TOKEN) return start + "a character is out of place";
  return start + (code == XML_ERROR_NO_ELEMENTS ? "it ends too soon" : XML_ErrorString(code));
}

std::uint64_t count_line_ends(std::string_view text) {
  const auto feeds = std::ranges::count(text, '\n');
  return feeds > 0 ? feeds : std::ranges::count(text, '\r');
}

// A parser cannot go on after an error. To pass over a child of the root, a new one is given the start of the file, up
// to the root's tag, and then what follows that child.
class XmlStream {
 public:
  XmlStream(const std::string& file, Stream& stream, const Context& context, XmlHandler& handler)
      : file_(file), stream_(stream), context_(context), handler_(handler) {}

  void read(bool strict) {
    start_parser();
    read_more(block_bytes);
    // Blank lines above the declaration are common, though XML forbids them.
    if (!strict) forget(std::min(window_.find_first_not_of(" \t\r\n"), window_.size()));
    lines_above_ = window_line_ - 1;
    window_start_ = 0;
    for (std::size_t parsed = 0;;) {
      const std::string_view bytes = std::string_view(window_).substr(parsed, block_bytes);
      parsed += bytes.size();
      const bool last = at_end_ && parsed == window_.size();
      const XML_Status status = XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), last ? 1 : 0);
      if (failure_) std::rethrow_exception(failure_);
      if (status != XML_STATUS_OK) {
        pass_over_child();
        parsed = 0;
      } else if (last) {
        return;
      } else if (parsed == window_.size()) {
        forget(settled_ > 0 && !resumes_ ? window_.size() : settled_size());
        parsed = window_.size();
        read_more(block_bytes);
      }
    }
  }

 private:
  void read_more(std::size_t bytes) {
    context_.check_cancelled();
    const std::size_t size = window_.size();
    window_.resize(size + bytes);
    window_.resize(size + stream_.read({window_.data() + size, bytes}));
    at_end_ = window_.size() < size + bytes;
  }

  void forget(std::size_t bytes) {
    window_line_ += count_line_ends(std::string_view(window_).substr(0, bytes));
    window_start_ += bytes;
    window_.erase(0, bytes);
  }

  std::size_t settled_size() const { return settled_ - window_start_; }
  void settle() { settled_ = XML_GetCurrentByteIndex(parser_.get()) + XML_GetCurrentByteCount(parser_.get()); }

  void pass_over_child() {
    context_.check_cancelled();
    const XML_Error code = XML_GetErrorCode(parser_.get());
    if (!resumes_ || depth_ == 0 || code == XML_ERROR_NO_MEMORY || code == XML_ERROR_AMPLIFICATION_LIMIT_BREACH) {
      refuse(code);
    }
    forget(settled_size());
    std::optional<std::size_t> end;
    while (!(end = end_of_first_element(window_)) && !at_end_ && window_.size() < longest_lost_child) {
      read_more(std::max(window_.size(), block_bytes));
    }
    const auto fault = static_cast<std::uint64_t>(XML_GetCurrentByteIndex(parser_.get()));
    if (!end || fault >= window_start_ + *end) refuse(code);
    handler_.lose_child(cause_of(code), line(), trimmed(std::string_view(window_).substr(0, *end)));
    forget(*end);

    start_parser();
    depth_ = 0;
    window_start_ = settled_ = prolog_.size();
    lines_above_ = window_line_ - 1 - count_line_ends(prolog_);
    if (XML_Parse(parser_.get(), prolog_.data(), static_cast<int>(prolog_.size()), 0) != XML_STATUS_OK) refuse(code);
  }

  void start_parser() {
    parser_.reset(XML_ParserCreate("UTF-8"));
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
    const bool is_root = ++depth_ == 1;
    if (is_root && resumes_) return;  // it was seen before
    attributes_.clear();
    for (; *pairs != nullptr; pairs += 2) attributes_.push_back({pairs[0], pairs[1]});
    handler_.start(name, attributes_, line());
    if (has_outer_declarations_) check_entities_in_tag();
    if (!is_root) return;
    settle();
    resumes_ = handler_.can_lose_child();
    prolog_ = window_.substr(0, settled_);
  }
  void end(const char* name) {
    handler_.end(name);
    if (--depth_ == 1) settle();
  }
  void text(const char* bytes, int size) { handler_.text({bytes, static_cast<std::size_t>(size)}, line()); }
  void comment(const char* words) { handler_.remark(fmt::format("<!--{}-->", words)); }
  void instruction(const char* target, const char* words) {
    handler_.remark(fmt::format("<?{}{}{}?>", target, *words == '\0' ? "" : " ", words));
  }

  void declare_entity(const char* name, int is_parameter, const char*, int, const char*, const char*, const char*,
                      const char*) {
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
    throw Error({.code = "bad-xml",
                 .message = fmt::format("{}:{}: {}", file_, line(), cause_of(code)),
                 .hint = std::string(remedy_for(code))});
  }

  const std::string& file_;
  Stream& stream_;
  const Context& context_;
  XmlHandler& handler_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{nullptr, XML_ParserFree};
  std::vector<XmlAttribute> attributes_;
  std::set<std::string> entities_ = {"amp", "lt", "gt", "quot", "apos"};
  bool has_outer_declarations_ = false;
  std::exception_ptr failure_;
  std::size_t depth_ = 0;

  // Places count the bytes that the current parser was given.
  std::string window_, prolog_;
  std::uint64_t window_start_ = 0, window_line_ = 1;
  std::uint64_t settled_ = 0;      // the end of the root's tag, or of its last whole child
  std::uint64_t lines_above_ = 0;  // that the current parser has not seen
  bool at_end_ = false, resumes_ = false;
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
  const StreamPtr stream = decoded_stream(input, encoding);
  XmlStream(input.name(), *stream, request.context, handler).read(request.options.strict);
}

}  // namespace limno
