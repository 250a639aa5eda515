#include "engine/terms/aggregates.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/expression/bag.h"
#include "engine/expression/grouping.h"
#include "engine/expression/text_functions.h"
#include "engine/terms/functions.h"

// The order of a group's terms may depend on the threads, so wherever it could show, they are sorted first.
namespace limno::terms {
namespace {

using namespace expression;
using ir::TermFunction;
using Spellings = std::span<std::string_view>;

// ORDER BY's order, with ties broken by the spelling.
bool is_before(const TermValue& a, const TermValue& b) {
  const auto order = order_of(a, b);
  return std::is_eq(order) ? std::pair(a.text, a.tag) < std::pair(b.text, b.tag) : std::is_lt(order);
}

TermValue extreme(Spellings terms, bool greatest) {
  TermValue best;
  for (const std::string_view term : terms) {
    const TermValue value = read_term(term);
    if (best.is_error() || (greatest ? is_before(best, value) : is_before(value, best))) best = value;
  }
  return best;
}

// No sum of 2^32 such numbers loses a digit.
bool is_small(Decimal number) { return number.scale <= 10 && std::max(number.units, -number.units) < power_of_ten(18); }

TermValue total(Spellings terms) {
  Sort sort = Sort::integer;
  std::optional<Decimal> exact = Decimal();
  Buffer<Decimal> large;
  Buffer<double> reals;
  long double real = 0;
  for (const std::string_view term : terms) {
    const TermValue value = read_term(term);
    if (!value.is_number()) return {};
    sort = std::max(sort, value.sort);
    if (value.is_exact() && is_small(value.exact)) {
      exact = sum(*exact, value.exact);
    } else if (value.is_exact()) {
      large.push_back(value.exact);
    } else if (std::isfinite(value.real)) {
      reals.push_back(value.real);
    } else {
      real += value.real;
    }
  }
  std::ranges::sort(large, {}, [](Decimal number) { return std::pair(number.scale, number.units); });
  for (const Decimal number : large) exact = exact ? sum(*exact, number) : exact;
  if (!exact || sort <= Sort::decimal) return exact_value(sort, exact);
  std::ranges::sort(reals);
  for (const double each : reals) real += each;
  return real_value(sort, static_cast<double>(real + to_double(exact->units, exact->scale)));
}

class TermAggregator : public Aggregator {
 public:
  TermAggregator(const ir::Expr& aggregate, std::size_t groups, const Context& context)
      : function_(aggregate.function),
        distinct_(aggregate.args[1]->value.units != 0),
        separator_(aggregate.args.back()->value.text),
        where_(aggregate.where),
        context_(context),
        has_error_(Buffer<bool>::zeroed(groups)) {}

  void add(const Column* values, std::span<const RowId> groups) override {
    dictionaries_.push_back(values->dictionary);
    values->ints.visit([&](const auto* codes) {
      for (std::size_t row = 0; row < groups.size(); ++row) {
        if (row % morsel_rows == 0) context_.check_cancelled();
        if (groups[row] == no_row) continue;
        if (values->state(row) == State::value) {
          bag_.add(groups[row], (*values->dictionary)[static_cast<std::size_t>(codes[row])]);
        } else if (function_ != TermFunction::sample) {
          has_error_[groups[row]] = true;
        }
      }
    });
  }

  Column finish() override {
    bag_.arrange(has_error_.size(), context_);
    return column_of_groups<std::string_view>(
        {}, {}, has_error_.size(), context_, [&](std::size_t group, std::string_view& out) {
          context_.check_cancelled();
          const TermValue result = has_error_[group] ? TermValue() : fold(bag_.of(group));
          if (result.is_error()) return State::null;
          out = scratch_spelling(result);
          return State::value;
        });
  }

 private:
  TermValue fold(Spellings terms) const {
    if (function_ == TermFunction::min || function_ == TermFunction::max || function_ == TermFunction::sample) {
      return extreme(terms, function_ == TermFunction::max);
    }
    if (distinct_) {
      std::ranges::sort(terms);
      terms = {terms.begin(), std::ranges::unique(terms).begin()};
    }
    if (function_ == TermFunction::group_concat) return joined(terms);
    if (function_ == TermFunction::sum || terms.empty()) return total(terms);
    return arithmetic(TermFunction::divide, total(terms), integer_value(terms.size()));
  }

  TermValue joined(Spellings terms) const {
    std::vector<TermValue> values;
    for (const std::string_view term : terms) values.push_back(read_term(term));
    std::ranges::sort(values, is_before);
    std::string text;
    for (const TermValue& value : values) {
      if (value.sort == Sort::blank) return {};
      if (&value != values.data()) text += separator_;
      check_length((text += value.text).size(), where_);
    }
    return string_value(scratch_copy(text));
  }

  TermFunction function_;
  bool distinct_;
  std::string separator_;
  SourceRange where_;
  const Context& context_;
  Buffer<bool> has_error_;  // for each group
  Bag<std::string_view> bag_;
  std::vector<DictionaryPtr> dictionaries_;  // where the terms lie
};

}  // namespace

std::unique_ptr<Aggregator> create_aggregator(const ir::Expr& aggregate, std::size_t groups, const Context& context) {
  return std::make_unique<TermAggregator>(aggregate, groups, context);
}

}  // namespace limno::terms
