#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// The tokens that N-Triples, Turtle and SPARQL share. Each function gives the number of bytes of its token at the start
// of `text`, or 0 if there is none.
namespace limno::rdf {

std::size_t prefix_length(std::string_view text);       // before the colon
std::size_t blank_label_length(std::string_view text);  // after _:
std::size_t language_length(std::string_view text);     // after @
// After the colon. Appends the name to `out` without its backslashes.
std::size_t read_local_name(std::string_view text, std::string& out);

struct NumberToken {
  std::size_t size = 0;
  std::string_view type;  // "integer", "decimal" or "double"
};
NumberToken scan_number(std::string_view text);  // with or without a sign

// Such as \n, \u00E9 or \U0001F600. Appends the character to `out`.
std::size_t read_escape(std::string_view text, std::string& out);

}  // namespace limno::rdf
