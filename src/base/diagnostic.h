#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace limno {

// The text of a rules file, kept for as long as anything points into it.
struct SourceText {
  std::string name;
  std::string text;
};

// Offsets, not lines: only the renderer needs to count newlines. `file` is null where there is no such place.
struct SourceRange {
  std::shared_ptr<const SourceText> file;
  std::uint32_t begin = 0, end = 0;
};

struct Diagnostic {
  std::string code;  // stable, such as "unknown-column"
  SourceRange where;
  std::string message;  // a problem in data starts with its place: "tax.csv:89: …"
  std::string hint;     // the remedy
};

// The job, or one source or rule of it, cannot go on. A violated rule is a result and never an Error.
class Error : public std::runtime_error {
 public:
  explicit Error(Diagnostic diagnostic)
      : std::runtime_error(diagnostic.message), diagnostic_(std::make_shared<Diagnostic>(std::move(diagnostic))) {}
  const Diagnostic& diagnostic() const noexcept { return *diagnostic_; }

 private:
  std::shared_ptr<const Diagnostic> diagnostic_;  // shared, so that copying an Error cannot throw
};

// Throws the Error "bad-option", for an option of a job or, with its place, of a declaration.
[[noreturn]] void refuse_option(std::string message, std::string hint = {});
[[noreturn]] void refuse_option(const SourceRange& where, std::string message, std::string hint);

struct LineAndColumn {
  std::size_t line = 1, column = 1;  // the column counts code points
};
LineAndColumn locate(const SourceRange& where);

// The message, the place, the line with the place underlined, and the hint. Ends with a newline.
std::string render(const Diagnostic& diagnostic, bool colour = false);

// "did you mean 'age'?", or nothing when no candidate is close.
std::string suggest_nearest(std::string_view name, std::span<const std::string> candidates);

}  // namespace limno
