#pragma once

#include "match/model.h"

// The model of a spec whose location is in memory: a function of the job's caller. Both throw Error if it is not lent.
namespace limno {

MatcherPtr open_lent_classifier(const ModelSpec& spec, const Context& context);

// Also throws if the caller gave it no version.
std::string lent_classifier_version(const ModelSpec& spec, const Context& context);

}  // namespace limno
