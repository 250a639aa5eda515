#include "rules/lent_models.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "io/loans.h"
#include "rules/vocabulary.h"

namespace limno {

std::vector<syntax::Model> models_in_force(const syntax::File& file, const Loans* loans,
                                           std::vector<Diagnostic>* mistakes) {
  std::vector<syntax::Model> models = file.models;
  if (loans == nullptr) return models;
  for (const std::string& word : loans->classifier_names()) {
    const std::string name = loans->classifier(word)->name;
    if (function_named(word) != nullptr || aggregate_named(word) || word == "cast") {
      if (mistakes == nullptr) continue;
      mistakes->push_back({.code = "duplicate-name",
                           .message = fmt::format("a model was given as '{}', which is the name of a function", name),
                           .hint = "rename the model"});
      continue;
    }
    auto model = std::ranges::find(models, word, [](const syntax::Model& one) { return ascii_lower(one.name.text); });
    if (model == models.end()) model = models.insert(model, {.name = {.text = name}});
    model->spec.kind = ModelSpec::Kind::classifier;
    model->spec.location = lent_location(name);
    model->spec.options.clear();
  }
  for (syntax::Model& model : models) {
    const auto lent = is_lent(model.spec.location) ? loans->classifier(lent_name(model.spec.location)) : nullptr;
    if (lent && lent->threshold) model.spec.threshold = lent->threshold;
  }
  return models;
}

}  // namespace limno
