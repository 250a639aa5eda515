#pragma once

#include <span>

#include "match/matcher.h"

// The built-in similarities as matchers. Those of text take text columns, and join a record's cells with spaces.
namespace limno {

MatcherPtr levenshtein_matcher();
MatcherPtr jaro_winkler_matcher();
MatcherPtr jaccard_matcher();
MatcherPtr trigram_matcher();

// Each record of `corpus` that is not null throughout is one document, repeats included.
MatcherPtr tfidf_matcher(std::span<const Records> corpus, const Context& context);

// The same in two steps, so that weights can be kept. Counts have a row for each word that some document has, in order
// of first sight, after one for the empty word, which all documents have.
struct WordCounts {
  ColumnPtr words, documents;
};
WordCounts count_words(std::span<const Records> corpus, const Context& context);
// `look_up` gives those rows of the counts that have these words, and perhaps others, in their order.
using LookUpWords = std::function<WordCounts(const ColumnPtr& words, const Context& context)>;
MatcherPtr tfidf_matcher(LookUpWords look_up);

// Takes two float columns: latitude and longitude in degrees.
MatcherPtr geo_km_matcher();

}  // namespace limno
