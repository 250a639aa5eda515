#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "io/rdf/turtle.h"

namespace limno::rdf {

// Parses the triples of Turtle's statements, and holds them back until their statement is known to be whole.
class TurtleTriples {
 public:
  // Where a term is spelt among those that are held.
  struct Held {
    std::size_t start = 0, size = 0;
  };
  struct Subject {
    Held term;
    bool may_name_graph = true, needs_predicates = true;
  };

  TurtleTriples(Lexer& lexer, const TurtleSettings& settings, GraphBuilder& graph)
      : lexer_(lexer), file_(settings.file), graph_(graph), base_(settings.base) {}

  // What follows the keyword of a directive.
  void read_prefix();
  void read_base() { base_ = read_resolved_iri(); }

  Subject read_subject();
  // Does nothing where the subject needs no predicates and the statement ends.
  void read_predicates(const Subject& subject);

  std::string_view operator[](Held term) const { return {terms_.data() + term.start, term.size}; }
  void commit(std::string_view graph_name);
  void discard();

  // The word at the next token, unless that is part of a prefixed name.
  std::string_view keyword();

 private:
  struct Triple {
    Held subject, predicate, object;
    std::uint64_t line;
  };

  Held hold(std::string_view term);
  Held held_since(std::size_t start) const { return {start, terms_.size() - start}; }
  Held hold_rdf(std::string_view name);

  std::string read_resolved_iri();
  bool read_iri(std::string& out);
  Held read_named_node(std::string_view wanted);
  Held read_literal();
  void read_object(Held subject, Held predicate);
  void read_predicate_list(Held subject);
  bool read_properties(Held node);
  void read_members(Held head);
  void descend();

  Lexer& lexer_;
  const std::string& file_;
  GraphBuilder& graph_;
  std::string base_;
  std::unordered_map<std::string, std::string> prefixes_;

  std::string terms_, text_, datatype_;
  Buffer<Triple> triples_;
  std::size_t depth_ = 0;
};

}  // namespace limno::rdf
