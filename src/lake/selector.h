#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lake/features.h"
#include "lake/merge.h"
#include "lake/search.h"

namespace limno::lake {

enum class Selection : std::uint8_t { none, containment, best, full, greedy, automatic };

// The base table, less the rows that have no target.
struct Task {
  std::vector<ColumnPtr> key;
  std::vector<std::string> names;  // of `columns`
  std::vector<ColumnPtr> columns;  // those to learn from
  learn::Labels labels;
  Buffer<RowId> groups;  // rows that share the key's first column, in its normal form, share a group
};

// A candidate that has been merged. Its containment is that of the training rows' keys.
struct Offer {
  Candidate candidate;
  std::shared_ptr<const Merged> merged;
};

// A column of an offer, or with no offer one of Task::columns.
struct Input {
  std::optional<std::size_t> offer;
  std::size_t column = 0;
  Encoding encoding;
};

// An offer, or one column, that was left out before any model saw it.
struct SetAside {
  enum class Reason : std::uint8_t { accidental_overlap, near_copy, empty, leak };

  Reason reason = Reason::empty;
  std::optional<std::size_t> offer, column;
  std::string why;  // for a person
};

struct Fitted {
  std::vector<Input> inputs;  // the model's features, in order
  learn::PredictorPtr model;
  std::vector<SetAside> set_aside;

  Buffer<double> predict(const Task& task, std::span<const Offer> offers, std::span<const RowId> rows,
                         const Context& context) const;
};

// Chooses among the offers and fits a model, looking at no row but `rows`. Every selector leaves out leaks.
Fitted fit_selector(Selection selection, const Task& task, std::span<const Offer> offers, std::span<const RowId> rows,
                    learn::ModelKind model, std::uint64_t seed, const Context& context);

}  // namespace limno::lake
