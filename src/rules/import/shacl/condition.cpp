#include "rules/import/shacl/condition.h"

#include <fmt/format.h>

#include <algorithm>

namespace limno::importer::shacl {
namespace {

constexpr std::size_t line_width = 90;

bool is_short(std::string_view text) { return text.size() <= line_width && text.find('\n') == std::string_view::npos; }

// In parentheses, with an operator between the operands.
std::string operation(std::span<const std::string> operands, std::string_view symbol) {
  const auto joined = [&](char space) {
    std::string text;
    for (const std::string& operand : operands) {
      text += text.empty() ? operand : fmt::format("{}{} {}", space, symbol, operand);
    }
    return text;
  };
  const std::string line = joined(' ');
  return is_short(line) ? "(" + line + ")" : "(\n" + indented(joined('\n') + '\n') + ")";
}

}  // namespace

Condition Condition::constant(bool value) { return value ? Condition() : !Condition(); }

Condition Condition::test(std::string holds, std::string fails) {
  Condition made;
  made.shape_ = Shape::test;
  made.holds_ = std::move(holds);
  made.fails_ = std::move(fails);
  return made;
}

Condition Condition::exists(std::string_view pattern) {
  const std::string text = "EXISTS " + group(pattern);
  Condition made = test(text, "NOT " + text);
  made.shape_ = Shape::exists;
  return made;
}

Condition Condition::exactly_one(std::span<const Condition> parts) {
  if (parts.size() < 2) return parts.empty() ? constant(false) : parts.front();
  std::vector<std::string> ones;
  for (const Condition& part : parts) ones.push_back(fmt::format("IF({}, 1, 0)", part.expression()));
  const std::string sum = operation(ones, "+");
  return test(sum + " = 1", sum + " != 1");
}

Condition Condition::join(Shape shape, std::vector<Condition> parts) {
  Condition made;
  made.shape_ = shape;
  for (Condition& part : parts) {
    if (part.shape_ == shape) {
      std::ranges::move(part.parts_, std::back_inserter(made.parts_));
    } else if (part.holds_.empty() && part.parts_.empty()) {
      return part;  // false among conjuncts, or true among alternatives
    } else {
      made.parts_.push_back(std::move(part));
    }
  }
  return made.parts_.size() == 1 ? made.parts_.front() : made;
}

Condition Condition::operator!() const {
  Condition opposite;
  opposite.shape_ = shape_ == Shape::all ? Shape::any : shape_ == Shape::any ? Shape::all : shape_;
  opposite.holds_ = fails_;
  opposite.fails_ = holds_;
  for (const Condition& part : parts_) opposite.parts_.push_back(!part);
  return opposite;
}

std::string Condition::expression() const {
  if (!holds_.empty()) return holds_;
  if (parts_.empty()) return never_holds() ? "false" : "true";
  std::vector<std::string> operands;
  for (const Condition& part : parts_) operands.push_back(part.expression());
  return operation(operands, shape_ == Shape::all ? "&&" : "||");
}

std::string Condition::filters() const {
  if (shape_ == Shape::test || never_holds()) return fmt::format("FILTER ({})\n", expression());
  if (shape_ != Shape::all) return fmt::format("FILTER {}\n", expression());
  std::string lines;
  for (const Condition& part : parts_) lines += part.filters();
  return lines;
}

std::string indented(std::string_view lines) {
  std::string out;
  for (const char c : lines) {
    if (out.empty() || out.back() == '\n') out += "  ";
    out += c;
  }
  return out;
}

std::string group(std::string_view pattern) {
  std::string_view line = pattern.substr(0, pattern.size() - 1);
  if (line.ends_with(" .")) line.remove_suffix(2);
  return is_short(line) ? fmt::format("{{ {} }}", line) : fmt::format("{{\n{}}}", indented(pattern));
}

std::string union_of(std::span<const std::string> patterns) {
  if (patterns.size() == 1) return patterns.front();
  std::string text;
  for (const std::string& pattern : patterns) text += (text.empty() ? "" : "UNION ") + group(pattern) + '\n';
  return text;
}

std::string wrapped(std::span<const std::string> items, std::string_view separator) {
  std::string text;
  std::size_t line_start = 0;
  for (const std::string& item : items) {
    if (!text.empty()) {
      text += separator;
      const bool fits = text.size() - line_start + item.size() < line_width;
      if (!fits) line_start = text.size();
      text += fits ? " " : "\n    ";
    }
    text += item;
  }
  return text;
}

}  // namespace limno::importer::shacl
