#include "api/data_names.h"

#include <algorithm>
#include <functional>

#include "base/confinement.h"
#include "base/text.h"
#include "io/loans.h"
#include "io/location.h"

namespace limno {
namespace {

std::filesystem::path uncompressed_name(const std::filesystem::path& file) {
  const std::string extension = ascii_lower(file.extension().string());
  const bool packed = extension == ".gz" || extension == ".zst" || extension == ".zstd" || extension == ".bz2";
  return packed ? file.stem() : file.filename();
}

}  // namespace

bool is_name_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || byte >= 0x80;
}

std::string name_of(const Data& data) {
  if (!data.name.empty()) return data.name;
  if (data.location == "-") return "stdin";
  if (is_lent(data.location)) {
    std::string name = std::filesystem::path(lent_name(data.location)).filename();
    std::ranges::replace_if(name, std::not_fn(is_name_character), '_');
    return name.empty() ? "data" : name;
  }
  std::string location = without_secrets(data.location);
  if (is_url(location)) location.resize(std::min(location.find('?'), location.size()));

  std::string name = "data";
  std::error_code ignored;
  const bool literal = is_allowed(location) && std::filesystem::exists(location, ignored);
  for (const std::filesystem::path& part : std::filesystem::path(location).relative_path()) {
    const bool pattern = !literal && part.string().find_first_of("*?[") != std::string::npos;
    if (!part.empty() && part != "." && part != ".." && !pattern) name = uncompressed_name(part).stem().string();
  }
  std::ranges::replace_if(name, std::not_fn(is_name_character), '_');
  return name;
}

SourceSpec spec_of(const Data& data) {
  if (data.location.empty()) {
    throw Error({.code = "no-path",
                 .message = "no path was given for " + name_of(data),
                 .hint = "write PATH or NAME=PATH, with no space after the ="});
  }
  return {.name = name_of(data), .location = data.location};
}

}  // namespace limno
