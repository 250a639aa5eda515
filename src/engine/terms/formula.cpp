#include "engine/terms/formula.h"

#include <re2/re2.h>

#include <algorithm>

#include "engine/expression/cells.h"
#include "engine/terms/functions.h"
#include "engine/terms/moments.h"
#include "rules/sparql/xpath_pattern.h"

namespace limno::terms {
namespace {

using namespace expression;
using ir::Op;
using ir::TermFunction;

bool takes_pattern(TermFunction function) {
  return function == TermFunction::regex || function == TermFunction::replace;
}

bool is_stored_term(const Node& node) { return node.type.kind == Kind::text && node.cells; }

std::shared_ptr<const RE2> compile_pattern(const TermValue& pattern, const TermValue& flags) {
  const sparql::Re2Pattern translated = sparql::translate_pattern(pattern.text, flags.text);
  if (!translated.problem.empty()) return nullptr;
  const auto regex = std::make_shared<const RE2>(translated.text, RE2::Quiet);
  return regex->ok() ? regex : nullptr;
}

// A function that needs a value for each of its arguments.
TermValue apply(TermFunction function, Values args, const SourceRange& where) {
  using enum TermFunction;
  if (function <= greater_equal) return boolean_or_error(compare(function, args[0], args[1]));
  if (function <= divide) return arithmetic(function, args[0], args[1]);
  if (function <= minus) return number_function(function, args[0]);
  if (function <= cast) return term_function(function, args);
  if (function <= langmatches) return string_function(function, args, where);
  if (function <= floor) return number_function(function, args[0]);
  if (function <= tz) return moment_part(function, args[0]);
  return terms::value_key(args[0], static_cast<ir::KeyDigits>(args[1].exact.units));
}

}  // namespace

ir::ExprPtr sole_column(const ir::Expr& expr) {
  const ir::Expr* first = nullptr;
  bool sole = true;
  ir::walk(expr, [&](const ir::Expr& node) {
    if (!ir::reads_variable(node.op)) return;
    if (first == nullptr) first = &node;
    sole = sole && node.op == Op::column && node.type.kind == Kind::text && node.var == first->var &&
           node.column == first->column;
  });
  return first != nullptr && sole ? ir::make(*first) : nullptr;
}

Formula::Formula(const ir::Expr& expr, const Compile& compile) {
  root_ = call(expr, compile, sole_column(expr) != nullptr);
}

Formula::Step Formula::call(const ir::Expr& expr, const Compile& compile, bool memoised) {
  Step step{.function = expr.function, .where = expr.where};
  for (const ir::ExprPtr& arg : expr.args) step.args.push_back(argument(arg, compile, memoised));
  cost_ += text_cost;
  if (!takes_pattern(expr.function) || !step.args[1].constant || !step.args.back().constant) return step;
  if (const auto regex = compile_pattern(step.args[1].constant->value, step.args.back().constant->value)) {
    step.index = patterns_.size();
    patterns_.push_back(std::make_unique<RegexPool>(regex->pattern(), expr.where));
  }
  return step;
}

Formula::Step Formula::argument(const ir::ExprPtr& expr, const Compile& compile, bool memoised) {
  if (expr->op == Op::term && expr->type.kind == Kind::text && !ir::free_variables(*expr).empty()) {
    // A pattern costs more than a spelling does, so it is worth an input that remembers its results.
    if (memoised || !takes_pattern(expr->function) || !sole_column(*expr)) return call(*expr, compile, memoised);
  }
  NodePtr node = compile(expr);
  if (!node->constant || node->type.kind != Kind::text) {
    cost_ += node->cost + text_cost;
    inputs_.push_back(std::move(node));
    return {.kind = Step::Kind::input, .index = inputs_.size() - 1};
  }
  const auto constant = std::make_shared<Constant>(node->constant->text);
  if (node->constant->state == State::value) {
    const ScratchScope scope;
    constant->value = read_term(constant->spelling);
    constant->text = constant->value.text;
    constant->value.text = constant->text;
  }
  return {.kind = Step::Kind::constant, .constant = constant};
}

Formula::Run::Run(const Formula& formula, const Batch& batch) : formula_(formula) {
  for (const NodePtr& node : formula.inputs_) {
    inputs_.push_back(is_stored_term(*node) ? run_at_width(*node, batch, sizeof(std::int64_t)) : node->run(batch));
  }
  for (const auto& pool : formula.patterns_) patterns_.push_back(pool->borrow());
}

TermValue Formula::Run::value(const Step& step, std::size_t item) {
  if (step.kind == Step::Kind::constant) return step.constant->value;
  if (step.kind == Step::Kind::input) return input(*step.index, item);
  switch (step.function) {
    case TermFunction::identity:
      return value(step.args[0], item);
    case TermFunction::choose: {
      const auto truth = effective_boolean(value(step.args[0], item));
      return truth ? value(step.args[*truth ? 1 : 2], item) : TermValue();
    }
    case TermFunction::coalesce:
      for (const Step& arg : step.args) {
        if (const TermValue first = value(arg, item); !first.is_error()) return first;
      }
      return {};
    case TermFunction::in:
      return in(step, item);
    case TermFunction::tuple:
      return tuple(step, item);
    case TermFunction::regex:
    case TermFunction::replace:
      return with_pattern(step, item);
    default:
      return call(step, item);
  }
}

TermValue Formula::Run::input(std::size_t index, std::size_t item) const {
  const Node& node = *formula_.inputs_[index];
  const Vector& values = inputs_[index];
  if (values.state(item) != State::value) return {};
  if (is_stored_term(node))
    return read_term((*node.cells->column->dictionary)[static_cast<std::size_t>(values.ints()[item])]);
  if (node.type.kind == Kind::text) return read_term(values.texts()[item]);
  return node.type.kind == Kind::boolean ? boolean_value(values.units(item) != 0) : integer_value(values.units(item));
}

TermValue Formula::Run::call(const Step& step, std::size_t item) {
  const auto result = [&](Values args) {
    return std::ranges::any_of(args, &TermValue::is_error) ? TermValue() : apply(step.function, args, step.where);
  };
  if (step.args.size() == 1) return result(std::array{value(step.args[0], item)});
  if (step.args.size() == 2) return result(std::array{value(step.args[0], item), value(step.args[1], item)});
  std::vector<TermValue> args;
  args.reserve(step.args.size());
  for (const Step& arg : step.args) args.push_back(value(arg, item));
  return result(args);
}

TermValue Formula::Run::in(const Step& step, std::size_t item) {
  const TermValue sought = value(step.args[0], item);
  bool failed = false;
  for (const Step& member : std::span(step.args).subspan(1)) {
    const auto equal = compare(TermFunction::equal, sought, value(member, item));
    if (equal.value_or(false)) return boolean_value(true);
    failed = failed || !equal;
  }
  return failed ? TermValue() : boolean_value(false);
}

TermValue Formula::Run::tuple(const Step& step, std::size_t item) {
  std::string text;
  for (const Step& arg : step.args) {
    if (const TermValue part = value(arg, item); !part.is_error()) append_term(text, part);
    text += '\n';  // which no spelling holds
  }
  return {.sort = Sort::blank, .text = scratch_copy(text)};
}

TermValue Formula::Run::with_pattern(const Step& step, std::size_t item) {
  const TermValue pattern = value(step.args[1], item);
  const TermValue flags = value(step.args.back(), item);
  if (pattern.sort != Sort::string || flags.sort != Sort::string) return {};
  const RE2* const regex = step.index ? patterns_[*step.index].get() : compiled(pattern, flags);
  if (regex == nullptr) return {};
  const TermValue text = value(step.args[0], item);
  if (step.function == TermFunction::regex) return regex_matches(text, *regex);
  const bool verbatim = flags.text.find('q') != std::string_view::npos;
  return regex_replace(text, *regex, value(step.args[2], item), verbatim, step.where);
}

const RE2* Formula::Run::compiled(const TermValue& pattern, const TermValue& flags) {
  const auto [place, added] = patterns_in_data_.try_emplace({pattern.text, flags.text});
  if (added) place->second = compile_pattern(pattern, flags);
  return place->second.get();
}

}  // namespace limno::terms
