#include "io/rdf/iri.h"

#include <algorithm>

#include "table/ascii.h"

namespace limno::rdf {
namespace {

// Each part keeps its marks (as in "http:", "//host", "?query" and "#fragment"), so only a missing one is empty.
struct IriParts {
  std::string_view scheme, authority, path, query, fragment;
};

IriParts split_iri(std::string_view iri) {
  const auto take = [&iri](std::size_t size) {
    const std::string_view part = iri.substr(0, size);
    iri.remove_prefix(part.size());
    return part;
  };
  IriParts parts;
  if (is_absolute_iri(iri)) parts.scheme = take(iri.find(':') + 1);
  if (iri.starts_with("//")) parts.authority = take(iri.find_first_of("/?#", 2));
  parts.path = take(iri.find_first_of("?#"));
  parts.query = take(iri.find('#'));
  parts.fragment = iri;
  return parts;
}

std::string without_dot_segments(std::string_view path) {
  std::string out;
  while (!path.empty()) {
    if (ascii::consume(path, "../") || ascii::consume(path, "./")) continue;
    if (path == "." || path == "..") break;
    const std::string_view segment = path.substr(0, path.find('/', 1));
    path.remove_prefix(segment.size());
    if (segment != "/." && segment != "/..") {
      out += segment;
      continue;
    }
    if (segment == "/..") out.resize(out.find('/') == std::string::npos ? 0 : out.rfind('/'));
    if (path.empty()) out += '/';
  }
  return out;
}

}  // namespace

bool is_absolute_iri(std::string_view iri) {
  if (iri.empty() || !ascii::is_letter(iri[0])) return false;
  for (const char c : iri) {
    if (!ascii::is_letter(c) && !ascii::is_digit(c) && c != '+' && c != '-' && c != '.') return c == ':';
  }
  return false;
}

std::string resolve_iri(std::string_view base, std::string_view reference) {
  if (is_absolute_iri(reference)) return std::string(reference);
  const IriParts from = split_iri(base);
  const IriParts to = split_iri(reference);
  std::string out(from.scheme);
  out += to.authority.empty() ? from.authority : to.authority;
  if (!to.authority.empty() || to.path.starts_with('/')) {
    out += without_dot_segments(to.path);
  } else if (to.path.empty()) {
    out += from.path;
    if (to.query.empty()) out += from.query;
  } else {
    const bool at_root = !from.authority.empty() && from.path.empty();
    out += without_dot_segments(std::string(at_root ? "/" : from.path.substr(0, from.path.rfind('/') + 1)) += to.path);
  }
  out.append(to.query).append(to.fragment);
  return out;
}

std::string percent_encoded(std::string_view text, std::string_view also) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (is_iri_byte(c) && also.find(c) == std::string_view::npos) {
      out += c;
    } else {
      out += {'%', digits[byte / 16], digits[byte % 16]};
    }
  }
  return out;
}

}  // namespace limno::rdf
