#include "match/lent_classifier.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <unordered_map>

#include "base/text.h"
#include "io/arrow_export.h"
#include "io/columnar/arrow_owner.h"
#include "io/loans.h"
#include "match/pair_scores.h"

namespace limno {
namespace {

// One side of a call, as the caller gets it.
class LentSide {
 public:
  explicit LentSide(const Records& records) : numbers_(Buffer<RowId>::filled(records.size(), no_row)) {
    for (std::size_t i = 0; i < records.columns.size(); ++i) {
      std::string name = i < records.names.size() ? records.names[i] : "";
      if (name.empty()) name = fmt::format("column_{}", i + 1);
      while (std::ranges::count(header_, name, &OutputColumn::name) > 0) name += fmt::format("_{}", i + 1);
      const Column& cells = *columns_.emplace_back(misfits_as_nulls(records.columns[i]));
      heading_ += fmt::format("{}:{} {} {};", name.size(), name, kind_name(cells.type.kind), cells.type.scale);
      header_.push_back(output_column(std::move(name), cells));
    }
  }

  // Equal records have one number in `known`, whichever call they come from. `known` holds the headings too.
  RowId number_of(RowId record, DictionaryBuilder& known) {
    if (numbers_[record] != no_row) return numbers_[record];
    std::string text = fmt::format("#{}", known.intern(heading_));
    for (const ColumnPtr& column : columns_) {
      const std::string cell = to_text(column->value(record));
      text += column->state(record) == State::value ? fmt::format(" {}:{}", cell.size(), cell) : " null";
    }
    return numbers_[record] = known.intern(text);
  }

  void export_records(std::span<const RowId> records, ArrowArrayStream& out) const {
    Batches::Batch batch{.rows = records.size()};
    for (const ColumnPtr& column : columns_) batch.cells.push_back(share(column->take(records)));
    export_batches(std::make_shared<const Batches>(Batches{header_, {std::move(batch)}}), out);
  }

  std::string describe(RowId record) const {
    constexpr std::size_t most_cells = 4;
    std::vector<std::string> cells;
    for (const ColumnPtr& column : std::span(columns_).first(std::min(columns_.size(), most_cells))) {
      cells.push_back(column->state(record) == State::value ? printable(column->spelling(record)) : "null");
    }
    return fmt::format("({}{})", fmt::join(cells, ", "), columns_.size() > most_cells ? ", …" : "");
  }

 private:
  // So that a column's type does not depend on the other records.
  static ColumnPtr misfits_as_nulls(const ColumnPtr& column) {
    if (column->misfits == 0) return column;
    ColumnBuilder cells(column->type);
    for (std::size_t row = 0; row < column->size; ++row) {
      cells.append(column->state(row) == State::value ? column->value(row) : Value::null(column->type));
    }
    return share(std::move(cells).finish());
  }

  std::vector<OutputColumn> header_;
  std::vector<ColumnPtr> columns_;
  std::string heading_;
  Buffer<RowId> numbers_;  // no_row until a record is first met
};

// The engine may ask for a pair again: in another rule, or to list what it has counted. The caller is asked once.
class LentMatcher final : public Matcher {
 public:
  LentMatcher(std::shared_ptr<const LentClassifier> classifier, SourceRange where)
      : classifier_(std::move(classifier)), where_(std::move(where)) {}

  Traits traits() const override { return {.symmetric = classifier_->symmetric, .threshold = 0.5}; }

  std::unique_ptr<Scorer> prepare(const RecordsPtr& left, const RecordsPtr& right,
                                  const Context& context) const override;

  void score(LentSide& left, LentSide& right, std::span<const RowId> lefts, std::span<const RowId> rights,
             std::span<double> scores, const Context& context) const {
    const std::scoped_lock turn(classifier_->turn);
    context.check_cancelled();
    std::unordered_map<PairScores::Key, std::size_t> places;  // among the new pairs
    std::vector<std::pair<std::size_t, std::size_t>> waiting;
    std::vector<RowId> new_lefts, new_rights;
    for (std::size_t i = 0; i < scores.size(); ++i) {
      RowId a = left.number_of(lefts[i], records_), b = right.number_of(rights[i], records_);
      if (classifier_->symmetric && a > b) std::swap(a, b);
      const PairScores::Key key = PairScores::key_of(a, b);
      if (const std::optional<double> known = scores_.find(key)) {
        scores[i] = *known;
        continue;
      }
      const auto [place, is_new] = places.emplace(key, new_lefts.size());
      waiting.emplace_back(i, place->second);
      if (!is_new) continue;
      new_lefts.push_back(lefts[i]);
      new_rights.push_back(rights[i]);
    }
    if (waiting.empty()) return;
    const std::vector<double> fresh = ask(left, right, new_lefts, new_rights, context);
    for (const auto& [i, place] : waiting) scores[i] = fresh[place];
    for (const auto& [key, place] : places) {
      if (!scores_.remember(key, fresh[place])) break;
    }
  }

 private:
  [[noreturn]] void fail(std::string_view what, std::string hint) const {
    throw Error({.code = "bad-classifier",
                 .where = where_,
                 .message = fmt::format("the model '{}' {}", classifier_->name, what),
                 .hint = std::move(hint)});
  }

  std::vector<double> ask(const LentSide& left, const LentSide& right, std::span<const RowId> lefts,
                          std::span<const RowId> rights, const Context& context) const {
    ArrowOwner<ArrowArrayStream> left_stream, right_stream;
    left.export_records(lefts, *left_stream);
    right.export_records(rights, *right_stream);
    std::vector<double> scores;
    std::optional<std::string> failure;
    try {
      scores = classifier_->score(*left_stream, *right_stream);
    } catch (const std::exception& thrown) {
      failure = trimmed(thrown.what());
    } catch (...) {
      failure = "it threw something that is no exception";
    }
    // A caller that is interrupted sets the flag, and throws to get out.
    context.check_cancelled();
    if (failure) fail("failed: " + *failure, "mend its function, which must also take cells that are null");
    if (scores.size() != lefts.size()) {
      fail(fmt::format("gave {} for {}", counted(scores.size(), "score"), counted(lefts.size(), "pair")),
           "return one number for each pair, in their order");
    }
    for (std::size_t i = 0; i < scores.size(); ++i) {
      if (std::isfinite(scores[i])) continue;
      fail(fmt::format("gave {} for {} and {}", std::isnan(scores[i]) ? "NaN" : "an infinite score",
                       left.describe(lefts[i]), right.describe(rights[i])),
           "return a finite number for each pair, also where a cell is null");
    }
    return scores;
  }

  std::shared_ptr<const LentClassifier> classifier_;
  SourceRange where_;
  // Used only in the classifier's turn, as are the sides' numbers.
  mutable DictionaryBuilder records_;
  mutable PairScores scores_;
};

class LentScorer final : public Scorer {
 public:
  LentScorer(const LentMatcher& matcher, const RecordsPtr& left, const RecordsPtr& right)
      : matcher_(matcher),
        left_(std::make_shared<LentSide>(*left)),
        right_(left == right ? left_ : std::make_shared<LentSide>(*right)) {}

  void score(std::span<const RowId> left, std::span<const RowId> right, std::span<double> scores,
             const Context& context) const override {
    matcher_.score(*left_, *right_, left, right, scores, context);
  }

  // Unknown, and taken to be dearer than any similarity.
  double pair_cost() const override { return 50'000; }

 private:
  const LentMatcher& matcher_;
  std::shared_ptr<LentSide> left_, right_;
};

std::unique_ptr<Scorer> LentMatcher::prepare(const RecordsPtr& left, const RecordsPtr& right,
                                             const Context& /*context*/) const {
  return std::make_unique<LentScorer>(*this, left, right);
}

std::shared_ptr<const LentClassifier> find_lent_classifier(const ModelSpec& spec, const Context& context) {
  const Loans none;
  const Loans& loans = context.loans != nullptr ? *context.loans : none;
  if (auto found = loans.classifier(lent_name(spec.location))) return found;
  throw not_lent("classifier", spec.location, loans.classifier_names(), spec.where,
                 "run the rules from the program that has the model, and pass it under that name");
}

}  // namespace

MatcherPtr open_lent_classifier(const ModelSpec& spec, const Context& context) {
  if (spec.kind != ModelSpec::Kind::classifier) {
    throw Error({.code = "bad-model",
                 .message = "a model in memory scores pairs, and so is no embedding",
                 .hint = fmt::format("write classifier(\"{}\")", spec.location)});
  }
  const auto classifier = find_lent_classifier(spec, context);
  if (!std::isfinite(spec.threshold.value_or(0))) {
    throw Error({.code = "bad-option",
                 .message = fmt::format("the model '{}' has the threshold {}", classifier->name, *spec.threshold),
                 .hint = "give the least score of a match, such as 0.5"});
  }
  return std::make_shared<const LentMatcher>(classifier, spec.where);
}

std::string lent_classifier_version(const ModelSpec& spec, const Context& context) {
  const auto classifier = find_lent_classifier(spec, context);
  if (!classifier->version.empty()) {
    return fmt::format(" lent {} {} {}", spec.threshold.value_or(0.5), classifier->symmetric, classifier->version);
  }
  throw Error({.code = "unversioned-model",
               .where = spec.where,
               .message = fmt::format("a workspace keeps its results, and cannot tell when the model '{}' changes",
                                      classifier->name),
               .hint = "give the model a version, and another whenever its scores change"});
}

}  // namespace limno
