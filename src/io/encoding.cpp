#include "io/encoding.h"

#include <fmt/format.h>
#include <iconv.h>
#include <simdjson.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/text.h"

namespace limno {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
constexpr const char* windows_1252 = "Windows-1252";
constexpr std::string_view unassigned_bytes = "\x81\x8D\x8F\x90\x9D";  // in Windows-1252
constexpr std::size_t decoded_block_bytes = std::size_t{1} << 16U;

using Converter = std::unique_ptr<void, decltype(&iconv_close)>;

// Null for an encoding that is not known.
Converter converter_between(const Encoding& from, const Encoding& to) {
  iconv_t converter = iconv_open(to.name.c_str(), from.name.c_str());
  return {reinterpret_cast<std::intptr_t>(converter) == -1 ? nullptr : converter, iconv_close};
}

Converter converter_from(const Encoding& encoding) { return converter_between(encoding, {}); }

class ConvertedStream final : public Stream {
 public:
  ConvertedStream(const Input& input, const Encoding& encoding)
      : bytes_(input.stream()), converter_(converter_from(encoding)), name_(input.name()), encoding_(encoding) {}

  std::size_t read(std::span<char> out) override {
    std::size_t filled = 0;
    while (filled < out.size() && (!ready_.empty() || convert_block())) {
      const std::size_t count = ready_.copy(out.data() + filled, out.size() - filled);
      ready_.remove_prefix(count);
      filled += count;
    }
    return filled;
  }

 private:
  // False at the end.
  bool convert_block() {
    const std::size_t fresh = bytes_->read({in_.data() + left_over_, in_.size() - left_over_});
    char* in = in_.data();
    char* out = out_.data();
    std::size_t room = out_.size();
    left_over_ += fresh;
    bool invalid = false;
    while (iconv(converter_.get(), &in, &left_over_, &out, &room) == static_cast<std::size_t>(-1)) {
      if (errno != EILSEQ && fresh > 0) break;
      invalid = encoding_.name != windows_1252;
      if (invalid) break;
      // As in Windows and in browsers, its five unassigned bytes are the control codes of the same number.
      *out++ = '\xC2';
      *out++ = *in++;
      room -= 2;
      --left_over_;
    }
    ready_ = {out_.data(), out};
    line_ += static_cast<std::uint64_t>(std::ranges::count(ready_, '\n'));
    if (invalid) refuse_bytes(name_, line_, encoding_);
    std::memmove(in_.data(), in, left_over_);
    return fresh > 0 || !ready_.empty();
  }

  StreamPtr bytes_;
  Converter converter_;
  std::string name_;
  Encoding encoding_;
  Buffer<char> in_{decoded_block_bytes}, out_{4 * decoded_block_bytes};
  std::size_t left_over_ = 0;  // a character that the last block cut in two
  std::string_view ready_;
  std::uint64_t line_ = 1;
};

class UnmarkedStream final : public Stream {
 public:
  explicit UnmarkedStream(StreamPtr text) : text_(std::move(text)), start_(utf8_mark.size(), '\0') {
    // A file that went through two programs may have two.
    do {
      start_.resize(text_->read(start_));
    } while (start_ == utf8_mark);
  }

  std::size_t read(std::span<char> out) override {
    const std::size_t count = start_.copy(out.data(), out.size());
    start_.erase(0, count);
    return count + text_->read(out.subspan(count));
  }

 private:
  StreamPtr text_;
  std::string start_;
};

std::optional<Encoding> marked_encoding(std::string_view head) {
  constexpr std::array<std::pair<std::string_view, const char*>, 5> marks = {{{utf8_mark, "UTF-8"},
                                                                              {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                                              {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                                              {"\xFF\xFE", "UTF-16LE"},
                                                                              {"\xFE\xFF", "UTF-16BE"}}};
  for (const auto& [mark, name] : marks) {
    if (head.starts_with(mark)) return Encoding{name};
  }
  return std::nullopt;
}

// In UTF-16 every separator, digit and line end has a zero byte, always on the same side.
std::optional<Encoding> unmarked_utf16(std::string_view head) {
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < head.size(); ++i) zeros[i % 2] += head[i] == '\0' ? 1 : 0;
  const auto [fewer, more] = std::ranges::minmax(zeros);
  if (more < 2 || more * 16 < head.size() || fewer * 8 > more) return std::nullopt;
  return Encoding{zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE"};
}

Encoding encoding_named(const SourceSpec& spec, const std::optional<Encoding>& apparent) {
  const std::string& given = *spec.options.encoding;
  std::string name = ascii_lower(given);
  std::erase_if(name, [](char c) { return c == '-' || c == '_' || c == ' '; });
  if (name == "utf8" || name == "utf8sig" || name == "utf8bom") return {};
  if (name == "windows1252" || name == "cp1252" || name == "ansi") return {windows_1252};
  if (name == "utf16" || name == "utf32") {
    const std::string family = "UTF-" + name.substr(3);
    return apparent && apparent->name.starts_with(family) ? *apparent : Encoding{family + "LE"};
  }
  // iconv would take the locale's for an empty name, and drop characters for one that ends in //IGNORE.
  const bool plain = !name.empty() && name != "char" && name.find('/') == std::string::npos;
  for (const std::string& spelling : {given, name}) {
    if (plain && converter_from({spelling})) return {spelling};
  }
  throw Error({.code = "bad-option",
               .where = spec.where,
               .message = fmt::format("'{}' is not a known encoding", printable(given)),
               .hint = R"(try "utf-8", "utf-16", "windows-1252", or another name that `iconv -l` lists)"});
}

// The bytes of the character that `text` starts with, or 0 if that is not valid.
std::size_t character_size(std::string_view text) {
  utf8proc_int32_t code_point = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &code_point);
  return size > 0 ? static_cast<std::size_t>(size) : 0;
}

// What a text has beyond ASCII.
struct Survey {
  std::uint64_t valid = 0, invalid = 0;
  std::uint64_t in_runs = 0;  // invalid bytes that follow two other bytes beyond ASCII
  std::uint64_t first_invalid_line = 0;
  bool unassigned = false;  // some byte means nothing in Windows-1252
  std::uint64_t line = 1, run = 0;

  // Leaves the last few bytes, which may be part of a character, unless the text ends with them.
  std::size_t add(std::string_view text, bool last) {
    std::size_t at = 0;
    while (at + (last ? 0 : 4) < text.size()) {
      if (static_cast<unsigned char>(text[at]) < 0x80) {
        line += text[at++] == '\n' ? 1 : 0;
        run = 0;
      } else if (const std::size_t size = character_size(text.substr(at)); size > 0) {
        ++valid;
        at += size;
      } else {
        if (invalid++ == 0) first_invalid_line = line;
        in_runs += run++ >= 2 ? 1 : 0;
        unassigned = unassigned || unassigned_bytes.find(text[at]) != std::string_view::npos;
        ++at;
      }
    }
    return at;
  }
};

}  // namespace

std::optional<Encoding> evident_encoding(const Input& input, const SourceSpec& spec, std::vector<SourceNote>& notes) {
  const std::string head = input.head(512);
  const std::optional<Encoding> marked = marked_encoding(head);
  std::optional<Encoding> apparent = marked ? marked : unmarked_utf16(head);
  if (spec.options.encoding) return encoding_named(spec, apparent);
  if (apparent && !apparent->is_utf8()) {
    notes.push_back({.text = fmt::format("{}: read as {}; `encoding` sets another", input.name(), apparent->name)});
  }
  if (!apparent && spec.options.strict) return Encoding();
  return apparent;
}

Encoding guess_encoding(const Input& input, const Context& context, std::vector<SourceNote>& notes) {
  const StreamPtr stream = input.stream();
  Survey survey;
  std::string text;
  for (bool last = false; !last;) {
    context.check_cancelled();
    const std::size_t kept = text.size();
    text.resize(kept + decoded_block_bytes);
    text.resize(kept + stream->read(std::span(text).subspan(kept)));
    last = text.size() < kept + decoded_block_bytes;
    text.erase(0, survey.add(text, last));
  }
  if (survey.valid >= survey.invalid) return {};
  // Western European words have an accented letter here and there. Other scripts have nothing else.
  const bool doubtful = survey.unassigned || survey.in_runs * 4 > survey.invalid;
  notes.push_back(
      {doubtful ? Severity::warn : Severity::note,
       fmt::format("{}: read as Windows-1252, since line {} is not UTF-8{}; `encoding` sets another", input.name(),
                   survey.first_invalid_line, doubtful ? ", though it does not look like that either" : "")});
  return {windows_1252};
}

StreamPtr decoded_stream(const Input& input, const Encoding& encoding) {
  if (encoding.is_utf8()) return std::make_unique<UnmarkedStream>(input.stream());
  return std::make_unique<UnmarkedStream>(std::make_unique<ConvertedStream>(input, encoding));
}

Buffer<char> read_text(const Input& input, const SourceSpec& spec, const Context& context,
                       std::vector<SourceNote>& notes) {
  const std::optional<Encoding> evident = evident_encoding(input, spec, notes);
  Buffer<char> text = read_to_end(*decoded_stream(input, evident.value_or(Encoding())), input.stored_size(), context);
  if (is_utf8({text.data(), text.size()})) return text;
  const Encoding encoding = evident ? *evident : guess_encoding(input, context, notes);
  if (encoding.is_utf8()) {
    Survey survey;
    survey.add({text.data(), text.size()}, true);
    refuse_bytes(input.name(), survey.first_invalid_line, encoding);
  }
  text = {};
  return read_to_end(*decoded_stream(input, encoding), input.stored_size(), context);
}

std::optional<Buffer<char>> encoded_text(std::string_view text, const Encoding& encoding) {
  const Converter converter = converter_between({}, encoding);
  if (!converter) return std::nullopt;
  Buffer<char> bytes;
  std::array<char, 4096> block{};
  char* in = const_cast<char*>(text.data());
  for (std::size_t left = text.size();;) {
    char* out = block.data();
    std::size_t room = block.size();
    // With no input, iconv returns to its first state.
    const bool last = left == 0;
    const std::size_t guessed = iconv(converter.get(), last ? nullptr : &in, &left, &out, &room);
    const int cause = guessed == static_cast<std::size_t>(-1) ? errno : guessed > 0 ? EILSEQ : 0;
    bytes.append({block.data(), out});
    if (last) return bytes;
    if (cause == 0 || cause == E2BIG) continue;
    const bool is_unassigned = encoding.name == windows_1252 && left >= 2 && in[0] == '\xC2' &&
                               unassigned_bytes.find(in[1]) != std::string_view::npos;
    if (!is_unassigned) return std::nullopt;
    bytes.push_back(in[1]);
    in += 2;
    left -= 2;
  }
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

void refuse_bytes(const std::string& file, std::uint64_t line, const Encoding& encoding) {
  throw Error({.code = "bad-encoding",
               .message = fmt::format("{}:{}: the line has bytes that are not {}", file, line, encoding.name),
               .hint = R"(mend the line, or name the file's encoding, as in: with encoding = "windows-1250")"});
}

}  // namespace limno
