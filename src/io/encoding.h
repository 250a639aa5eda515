#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/input.h"
#include "io/source.h"

namespace limno {

// By its name in iconv.
struct Encoding {
  std::string name = "UTF-8";

  bool is_utf8() const { return name == "UTF-8"; }
};

// From the `encoding` option, a byte-order mark or the zero bytes of UTF-16. Otherwise nothing, which means UTF-8
// unless some byte of the file says that it is not.
std::optional<Encoding> evident_encoding(const Input& input, const SourceSpec& spec, std::vector<SourceNote>& notes);

// For a file that is not valid UTF-8, and whose encoding was not evident: Windows-1252, with a note, unless most of it
// beyond ASCII is UTF-8 after all.
Encoding guess_encoding(const Input& input, const Context& context, std::vector<SourceNote>& notes);

// The content as UTF-8, with no byte-order mark. What claims to be UTF-8 already is not checked.
StreamPtr decoded_stream(const Input& input, const Encoding& encoding);

// All of the above: a text file's whole content as valid UTF-8.
Buffer<char> read_text(const Input& input, const SourceSpec& spec, const Context& context,
                       std::vector<SourceNote>& notes);

// The way back from UTF-8. Nothing if the encoding lacks one of the characters.
std::optional<Buffer<char>> encoded_text(std::string_view text, const Encoding& encoding);

bool is_utf8(std::string_view text);

[[noreturn]] void refuse_bytes(const std::string& file, std::uint64_t line, const Encoding& encoding);

}  // namespace limno
