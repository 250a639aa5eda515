#include "match/model.h"

#include <fmt/format.h>

#include "base/confinement.h"
#include "base/text.h"
#include "io/loans.h"
#include "learn/model_folder.h"
#include "learn/model_settings.h"
#include "match/embedding.h"
#include "match/lent_classifier.h"
#include "match/onnx_classifier.h"
#include "match/trained/model_file.h"
#include "match/trained/trained_matcher.h"

namespace limno {
namespace {

bool is_one_file(const ModelSpec& spec) {
  if (spec.kind != ModelSpec::Kind::classifier) return false;
  const std::filesystem::path path = spec.folder / spec.location;
  require_allowed(path);
  const std::string extension = ascii_lower(path.extension().string());
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) ? !std::filesystem::is_directory(path, ignored)
                                                : extension == ".onnx" || extension == ".model";
}

MatcherPtr open_classifier(const ModelSpec& spec, const Context& context) {
  if (!spec.options.empty()) {
    throw Error({.code = "unknown-option",
                 .where = spec.options.front().where,
                 .message = fmt::format("a classifier has no option '{}'", spec.options.front().name),
                 .hint = "it takes only a threshold, as in classifier(\"pairs.onnx\") >= 0.8"});
  }
  const std::filesystem::path path = spec.folder / spec.location;
  const std::string extension = ascii_lower(path.extension().string());
  if (!is_one_file(spec)) return open_cross_encoder(find_model_folder(spec.location, spec.folder, context), context);
  if (extension == ".model" || trained::is_model_file(path)) return trained::open_trained_model(path, context);
  return open_onnx_classifier(path);
}

}  // namespace

std::string model_version(const ModelSpec& spec, const Context& context) {
  if (is_lent(spec.location)) return lent_classifier_version(spec, context);
  if (is_one_file(spec)) return fingerprint_model(spec.folder / spec.location, spec.folder / spec.location, context);
  const std::filesystem::path folder = find_model_folder(spec.location, spec.folder, context);
  return fingerprint_model(folder, find_onnx_file(folder), context);
}

MatcherPtr open_model(const ModelSpec& spec, const Context& context) {
  try {
    if (is_lent(spec.location)) return open_lent_classifier(spec, context);
    return spec.kind == ModelSpec::Kind::embedding ? open_embedding(spec, context) : open_classifier(spec, context);
  } catch (const Error& error) {
    Diagnostic located = error.diagnostic();
    if (!located.where.file) located.where = spec.where;
    throw Error(std::move(located));
  }
}

}  // namespace limno
