#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "rules/parser/lexer.h"
#include "rules/syntax.h"

namespace limno::parser {

// A place in the tokens of one file. A `key` is a symbol, or a word in lower case. What expects something throws Error.
class Cursor {
 public:
  explicit Cursor(SourceText source);

  const Token& peek(std::size_t ahead = 0) const;
  const Token& take();
  bool at(std::string_view key, std::size_t ahead = 0) const;
  bool at(TokenKind kind, std::size_t ahead = 0) const { return peek(ahead).kind == kind; }
  bool accept(std::string_view key);
  void expect(std::string_view key, std::string hint = {});

  // `what` completes "expected …".
  syntax::Name expect_name(std::string_view what);
  syntax::Name expect_text(std::string_view what);
  syntax::Name expect_column();
  Kind expect_kind();
  syntax::Names expect_columns();                                // `(a, b)`, or one with no parentheses
  std::vector<syntax::ColumnDeclaration> expect_declarations();  // `(a, b: date "%Y%m%d")`

  // Whether the next statement starts here, or the file ends. Its first word alone might be a column.
  bool at_statement() const;
  // "did you mean 'rule'?" at the start of a line such as `rul name:`, and otherwise nothing.
  std::string misspelt_statement() const;
  void skip_to_statement();

  SourceRange here() const { return range_of(peek()); }
  SourceRange range_of(const Token& token) const { return {source_, token.begin, token.end}; }
  SourceRange since(std::uint32_t begin) const;  // to the end of the last token taken

  [[noreturn]] void expected(std::string_view what, std::string hint = {}) const;

 private:
  std::vector<Token> tokens_;
  std::shared_ptr<const SourceText> source_;
  std::size_t next_ = 0;
};

}  // namespace limno::parser
