#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "match/matcher.h"
#include "table/value.h"

namespace limno {

// What a `model` statement says.
struct ModelSpec {
  enum class Kind : std::uint8_t { embedding, classifier };

  // `with name = value`. The value is a number, a boolean or text; a bare word is text.
  struct Option {
    std::string name;  // in lower case, and given once
    Value value;
    SourceRange where;
  };

  Kind kind = Kind::embedding;
  std::string location;          // a path or a hub name, as it was written
  std::filesystem::path folder;  // that of the rules file, from which a relative path starts
  std::vector<Option> options;
  SourceRange where;  // of the location
  std::optional<double> threshold;
};

// Throws a located Error for a model that is missing, damaged or of the wrong shape, and for an unknown option.
MatcherPtr open_model(const ModelSpec& spec, const Context& context);

// A digest of the files of a model that open_model has opened.
std::string model_version(const ModelSpec& spec, const Context& context);

}  // namespace limno
