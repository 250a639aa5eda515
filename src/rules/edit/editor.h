#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rules/edit/outline.h"

namespace limno::editing {

// Changes statements in a text, and leaves the other bytes as they are. A change that is refused throws Error.
class Editor {
 public:
  explicit Editor(SourceText text);

  const std::string& text() const { return source_.text; }
  const std::vector<Statement>& statements() const { return statements_; }

  // Each statement in `text`, with its comments, unless it is there already.
  void add(const std::string& text);
  // The statement in `text` that is most like the old one takes its place, and any others are added.
  void replace(std::string_view kind, std::string_view name, const std::optional<std::string>& expected,
               const std::string& text);
  // A statement that is a paragraph of its own takes the comment above it along.
  void remove(std::string_view kind, std::string_view name, const std::optional<std::string>& expected);

 private:
  struct Piece;
  static std::vector<Piece> pieces_of(const std::string& text);

  const Statement& find(std::string_view kind, std::string_view name, const std::optional<std::string>& expected) const;
  const Statement* rival_of(const Statement& statement, const Statement* ignored = nullptr) const;
  void add_piece(const Piece& piece);
  void splice(std::size_t begin, std::size_t end, const std::string& text, std::size_t statements_after);

  SourceText source_;
  std::string newline_;
  std::vector<Statement> statements_;
};

}  // namespace limno::editing
