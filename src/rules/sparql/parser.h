#pragma once

#include <map>

#include "rules/sparql/parse.h"
#include "rules/sparql/tokens.h"

namespace limno::sparql {

// Recursive descent through the grammar of "SPARQL 1.1 Query Language". Use parse.h.
class Parser {
 public:
  Parser(std::string_view text, const SourceRange& where, const Prologue& prologue);

  Query query();

 private:
  // One level of nesting, for as long as it lives.
  class Level {
   public:
    explicit Level(Parser& parser);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  // parse.cpp
  void prologue();
  Select select();
  void outputs(Select& select);
  void modifiers(Select& select);
  Select::GroupKey group_key();
  Select::OrderKey order_key();
  std::uint64_t row_count();
  void check_depth(std::size_t more) const;
  void count_pattern();
  [[noreturn]] void refuse(std::string_view what, std::string hint) const;

  // parse_terms.cpp
  bool at_iri() const { return in_.at(TokenKind::iri) || in_.at(TokenKind::prefixed); }
  bool at_constant() const;
  std::string iri();
  std::string constant();
  Node variable();
  Node blank_node();
  Node fresh_node(const SourceRange& where);
  Values values();
  void refuse_quoted_triple() const;

  // parse_patterns.cpp
  Group group();
  Element element();
  bool at_triples() const;
  bool at_verb() const;
  void triples(std::vector<Triple>& out);
  void properties(const Node& subject, std::vector<Triple>& out);
  Node node(std::string_view what, std::vector<Triple>& out);
  Node collection(const SourceRange& open, std::vector<Triple>& out);
  Path path();
  Path path_sequence();
  Path path_step();
  Path path_primary();
  Path path_link();

  // parse_expressions.cpp
  Expr expression();
  Expr bracketed();
  bool at_constraint() const;
  Expr constraint();
  Expr connective(std::string_view sign, Expr (Parser::*operand)());
  Expr conjunction();
  Expr comparison();
  Expr sum();
  Expr product();
  Expr unary();
  Expr primary();
  Expr exists();
  Expr aggregate();
  Expr built_in();
  Expr operation(std::string name, Expr left, Expr right);
  void arguments(std::vector<Expr>& out);

  Tokens in_;
  std::string base_;
  std::vector<Prefix> prefixes_;  // the first of each name counts
  std::size_t depth_ = 0, patterns_ = 0, fresh_nodes_ = 0;
  bool aggregates_allowed_ = false;
  // A blank node's label belongs to one basic graph pattern. They are numbered as they begin.
  std::size_t basic_pattern_ = 0, basic_patterns_ = 0;
  std::map<std::string, std::size_t> labels_;
};

// Fills in `grouped` and the outputs of `*`. Throws Error where a variable is selected or assigned against the rules.
void settle_scope(Select& select);

// Throws Error if `variable`, which AS assigns, is one of `bound`.
void require_unbound(const Node& variable, const std::vector<Node>& bound);

}  // namespace limno::sparql
