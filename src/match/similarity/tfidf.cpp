#include <algorithm>
#include <cmath>
#include <numeric>

#include "match/similarities.h"
#include "match/similarity/built_in.h"
#include "match/similarity/postings.h"
#include "match/text_measures.h"

// After "Scaling Up All Pairs Similarity Search" (Bayardo, Ma and Srikant, 2007): with words in one order, rarest
// first, a cosine is at most the length of either vector from their first word in common on.
namespace limno {
namespace similarity {
namespace {

// In how many documents each word is.
struct Corpus {
  DictionaryBuilder words;
  Buffer<std::uint64_t> documents_with;
  std::uint64_t documents = 0;

  void add(std::string_view text) {
    std::vector<std::string> own = words_of(text);
    std::ranges::sort(own);
    for (const std::string& word : std::span(own.begin(), std::ranges::unique(own).begin())) {
      const std::uint32_t code = words.intern(word);
      if (code == documents_with.size()) documents_with.push_back(0);
      ++documents_with[code];
    }
    ++documents;
  }
};

struct Term {
  std::uint64_t rank = 0;  // the word's documents, and below those its number
  double weight = 0;

  std::uint32_t word() const { return static_cast<std::uint32_t>(rank); }
};

class TfidfScorer final : public FilteringScorer {
 public:
  TfidfScorer(const Sides& sides, const Corpus& corpus, const Context& context) : FilteringScorer(sides, false) {
    DictionaryBuilder unseen;
    std::vector<Term> terms;
    for_each_record(sides.size(), context, [&](std::size_t record) {
      std::vector<std::string> words = words_of(sides.text(record));
      std::ranges::sort(words);
      terms.clear();
      double square = 0;
      for (auto word = words.begin(); word != words.end();) {
        const auto next = std::upper_bound(word, words.end(), *word);
        const std::optional<std::uint32_t> code = corpus.words.find(*word);
        const std::uint64_t documents = code ? corpus.documents_with[*code] : 0;
        const double rarity =
            1 + std::log(static_cast<double>(1 + corpus.documents) / static_cast<double>(1 + documents));
        terms.push_back({.rank = (documents << 32U) | (code ? *code : corpus.words.size() + unseen.intern(*word)),
                         .weight = static_cast<double>(next - word) * rarity});
        square += terms.back().weight * terms.back().weight;
        word = next;
      }
      for (Term& term : terms) term.weight /= std::sqrt(square);
      std::ranges::sort(terms, {}, &Term::rank);
      vectors_.add(terms);
    });
    vocabulary_size_ = corpus.words.size() + unseen.size();
  }

  double pair_cost() const override { return 20 + (6 * vectors_.mean_size()); }

  std::optional<double> join_cost(double bound, const Context& context) const override {
    if (bound <= slack) return std::nullopt;
    return estimate_join(bound, 300 + (100 * vectors_.mean_size()), 0.002 * vectors_.mean_size(), context);
  }

 private:
  void prefetch(std::size_t record) const override { vectors_.prefetch(record); }

  double measure(std::size_t a, std::size_t b, std::optional<double> /*bound*/,
                 const Context& /*context*/) const override {
    const std::span<const Term> x = vectors_[a], y = vectors_[b];
    double sum = 0;
    for (std::size_t i = 0, j = 0; i < x.size() && j < y.size();) {
      const Term &one = x[i], &other = y[j];
      sum += one.rank == other.rank ? one.weight * other.weight : 0;
      i += one.rank <= other.rank ? 1 : 0;
      j += other.rank <= one.rank ? 1 : 0;
    }
    // So that texts with the same words have exactly 1.
    constexpr double unit = 1e12;
    return std::min(1.0, std::round(sum * unit) / unit);
  }

  std::uint64_t signature_of(std::size_t record) const {
    std::uint64_t signature = 0;
    for (const Term& term : vectors_[record]) signature |= std::uint64_t{1} << (term.word() % 64);
    return signature;
  }

  // The words that have no more than `spare` of the squared length before them.
  std::span<const Term> front_of(std::size_t record, double spare) const {
    const std::span<const Term> terms = vectors_[record];
    std::size_t size = 0;
    for (double passed = 0; size < terms.size() && passed <= spare; ++size) {
      passed += terms[size].weight * terms[size].weight;
    }
    return terms.first(size);
  }

  // How many of its words a match may lack: the lightest, up to `spare`.
  std::size_t count_dispensable(std::size_t record, double spare) const {
    std::vector<double> squares;
    for (const Term& term : vectors_[record]) squares.push_back(term.weight * term.weight);
    std::ranges::sort(squares);
    std::partial_sum(squares.begin(), squares.end(), squares.begin());
    return static_cast<std::size_t>(std::ranges::upper_bound(squares, spare) - squares.begin());
  }

  void find_candidates(double bound, const Context& context, const Offer& offer) const override {
    const double least = std::min(bound, 1.0), spare = 1 - (least * least) + slack;
    const Buffer<RowId> order = right_in_order([](std::size_t /*record*/) { return 0; });
    const auto describe = [&](RowId place, Buffer<std::uint64_t>& keys) {
      for (const Term& term : front_of(sides().first_right() + place, spare)) keys.push_back(term.word());
      return signature_of(sides().first_right() + place);
    };
    const Postings postings(order.size(), vocabulary_size_, describe, context);
    const auto probe = [&](RowId left, RowId end, Buffer<RowId>& places) {
      const Leeway leeway{.missing = count_dispensable(left, spare), .extra = 64};
      const std::uint64_t signature = signature_of(left);
      for (const Term& term : front_of(left, spare)) postings.find(term.word(), 0, end, signature, leeway, places);
    };
    probe_all(order, context, probe, offer);
  }

  Lists<Term> vectors_;  // of length 1, by rising rank
  std::size_t vocabulary_size_ = 0;
};

Corpus corpus_of(std::span<const Records> documents, const Context& context) {
  Corpus corpus;
  for (const Records& records : documents) {
    for_each_record(records.size(), context, [&](std::size_t record) {
      if (const auto text = text_of(records, record)) corpus.add(*text);
    });
  }
  return corpus;
}

Corpus corpus_of(const WordCounts& counts) {
  Corpus corpus;
  for (std::size_t row = 0; row < counts.words->size; ++row) {
    const std::string_view word = (*counts.words->dictionary)[static_cast<std::size_t>(counts.words->ints[row])];
    const auto documents = static_cast<std::uint64_t>(counts.documents->ints[row]);
    if (word.empty()) {
      corpus.documents = documents;
    } else {
      corpus.words.intern(word);
      corpus.documents_with.push_back(documents);
    }
  }
  return corpus;
}

WordCounts counts_of(const Corpus& corpus) {
  ColumnBuilder words({Kind::text}), documents({Kind::integer});
  words.append(Value::of_text(""));
  documents.append(Value::integer(corpus.documents));
  for (std::size_t code = 0; code < corpus.words.size(); ++code) {
    words.append(Value::of_text(std::string(corpus.words[code])));
    documents.append(Value::integer(corpus.documents_with[code]));
  }
  return {share(std::move(words).finish()), share(std::move(documents).finish())};
}

Matcher::Traits traits() { return {.join_method = "weighted prefix filter"}; }

}  // namespace
}  // namespace similarity

MatcherPtr tfidf_matcher(std::span<const Records> corpus, const Context& context) {
  using namespace similarity;
  const auto counted = std::make_shared<const Corpus>(corpus_of(corpus, context));
  return make_matcher(traits(), [counted](const Sides& sides, const Context& job) {
    return std::make_unique<TfidfScorer>(sides, *counted, job);
  });
}

WordCounts count_words(std::span<const Records> corpus, const Context& context) {
  return similarity::counts_of(similarity::corpus_of(corpus, context));
}

MatcherPtr tfidf_matcher(LookUpWords look_up) {
  using namespace similarity;
  return make_matcher(traits(), [look_up = std::move(look_up)](const Sides& sides, const Context& job) {
    Corpus needed;
    for_each_record(sides.size(), job, [&](std::size_t record) { needed.add(sides.text(record)); });
    return std::make_unique<TfidfScorer>(sides, corpus_of(look_up(counts_of(needed).words, job)), job);
  });
}

}  // namespace limno
