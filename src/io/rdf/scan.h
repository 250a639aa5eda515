#pragma once

// Both look at a vector of bytes at a time, and stop at a line end at the latest. So the text must have one, and lie in
// a Buffer, which may be read past its end.
namespace limno::rdf {

// The first byte that an IRI may not hold as it is, such as its closing bracket.
const char* end_of_plain_iri(const char* at);
// The first `quote`, backslash or control code.
const char* end_of_plain_text(const char* at, char quote);

}  // namespace limno::rdf
