#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/diagnostic.h"

// Where each statement of one text stands. No include is followed and no name is looked up.
namespace limno::editing {

struct Statement {
  std::string kind;  // its first word, in lower case
  std::string name;  // of an include, its path
  SourceRange where, name_where;
  std::vector<std::string> reads;  // the sources and views that it names, each once
  std::string value;               // a source's location, or a prefix's IRI

  bool is_source() const { return kind == "source" || kind == "target"; }
  bool is_relation() const { return is_source() || kind == "view"; }
  // `where.file` has its passwords hidden, so this takes the text that was scanned.
  std::string_view text_in(std::string_view text) const { return text.substr(where.begin, where.end - where.begin); }
};

struct Outline {
  std::vector<Statement> statements;  // broken ones too, if they have a name
  std::vector<Diagnostic> mistakes;
};

Outline outline_of(SourceText text);

// What follows `with` in a source's statement, as it is written.
struct WrittenOptions {
  std::string all;
  std::vector<std::pair<std::string, std::string>> values;
};
WrittenOptions written_options(std::string_view statement);

// Equal for statements that differ only in comments and layout.
std::string canonical_form(std::string_view statement);
// The same for what follows the colon of a rule.
std::string canonical_body(std::string_view rule);

}  // namespace limno::editing
