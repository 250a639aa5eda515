#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// SPARQL as text. A pattern is lines that each end with a newline; no term holds one, so patterns can be indented.
namespace limno::importer::shacl {

// A SPARQL condition that is never an error, so that it can be negated freely. By default it always holds.
class Condition {
 public:
  static Condition constant(bool value);
  // Both bind more tightly than &&. A test may be an error only where one before it in `all` has failed.
  static Condition test(std::string holds, std::string fails);
  static Condition call(const std::string& text) { return test(text, "!" + text); }
  static Condition exists(std::string_view pattern);
  static Condition all(std::vector<Condition> parts) { return join(Shape::all, std::move(parts)); }
  static Condition any(std::vector<Condition> parts) { return join(Shape::any, std::move(parts)); }
  static Condition exactly_one(std::span<const Condition> parts);

  Condition operator!() const;
  bool never_holds() const { return shape_ == Shape::any && parts_.empty(); }

  // A FILTER for each conjunct, so that each EXISTS can become a join of its own.
  std::string filters() const;

 private:
  enum class Shape : std::uint8_t { test, exists, all, any };

  static Condition join(Shape shape, std::vector<Condition> parts);
  std::string expression() const;

  Shape shape_ = Shape::all;
  std::string holds_, fails_;
  std::vector<Condition> parts_;
};

std::string indented(std::string_view lines);
// In braces, on one line if it is short. No newline follows.
std::string group(std::string_view pattern);
std::string union_of(std::span<const std::string> patterns);
// With `separator` between the items, and a line break after it where a line would grow long.
std::string wrapped(std::span<const std::string> items, std::string_view separator);

}  // namespace limno::importer::shacl
