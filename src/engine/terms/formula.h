#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "engine/expression/node.h"
#include "engine/expression/text_functions.h"
#include "engine/terms/term_value.h"

namespace limno::terms {

using Compile = std::function<expression::NodePtr(const ir::ExprPtr&)>;

// The one column of terms that an expression reads, if it reads nothing else.
ir::ExprPtr sole_column(const ir::Expr& expr);

// A nest of Op::term, which is worked out an item at a time with no spelling in between. Whatever else is below it
// is an *input*, worked out a batch at a time.
class Formula {
 public:
  Formula(const ir::Expr& expr, const Compile& compile);

  std::size_t cost() const { return cost_; }

  // One thread's work on one batch.
  class Run;

 private:
  struct Constant {
    std::string spelling, text;
    TermValue value;
  };
  struct Step {
    enum class Kind : std::uint8_t { call, constant, input };
    Kind kind = Kind::call;
    ir::TermFunction function{};
    std::vector<Step> args;
    std::shared_ptr<const Constant> constant;
    std::optional<std::size_t> index;  // of an input, or of a call's constant pattern
    SourceRange where;
  };

  Step call(const ir::Expr& expr, const Compile& compile, bool memoised);
  Step argument(const ir::ExprPtr& expr, const Compile& compile, bool memoised);

  expression::Nodes inputs_;
  std::vector<std::unique_ptr<expression::RegexPool>> patterns_;
  std::size_t cost_ = 0;
  Step root_;
};

class Formula::Run {
 public:
  Run(const Formula& formula, const expression::Batch& batch);

  TermValue value(std::size_t item) { return value(formula_.root_, item); }

 private:
  TermValue value(const Step& step, std::size_t item);
  TermValue input(std::size_t index, std::size_t item) const;
  TermValue call(const Step& step, std::size_t item);
  TermValue in(const Step& step, std::size_t item);
  TermValue tuple(const Step& step, std::size_t item);
  TermValue with_pattern(const Step& step, std::size_t item);
  const re2::RE2* compiled(const TermValue& pattern, const TermValue& flags);

  const Formula& formula_;
  std::vector<expression::Vector> inputs_;  // stored terms as their codes
  std::vector<std::shared_ptr<const re2::RE2>> patterns_;
  std::map<std::pair<std::string_view, std::string_view>, std::shared_ptr<const re2::RE2>> patterns_in_data_;
};

}  // namespace limno::terms
