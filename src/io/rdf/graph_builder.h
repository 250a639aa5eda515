#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/loaded_file.h"
#include "io/part.h"

namespace limno::rdf {

// Gathers the statements of one file, on one thread. assemble_graph joins the files and drops repeats.
class GraphBuilder {
 public:
  // `scope` starts the label of each blank node, and differs from file to file: see blank_scope.
  GraphBuilder(std::string file, std::string scope);

  // Terms are spelt as in table/term.h, and are copied. `line` is 0 where the format has none.
  void add(std::string_view subject, std::string_view predicate, std::string_view object, std::uint64_t line,
           std::string_view graph = {});

  // The blank node that the file calls `label`, which must be fit for N-Triples.
  std::string blank(std::string_view label) const;
  void append_blank(std::string& out, std::string_view label) const;
  // A blank node unlike any other.
  std::string fresh_blank();

  // For change number `change` to a graph: a label as Limno prints it means that node, and fresh nodes are new to it.
  void read_as_change(std::uint64_t change);

  void declare_prefix(std::string name, std::string iri);
  // Notes start with the file's name. The one about broken rows is added later.
  std::vector<SourceNote>& notes() { return file_.notes; }
  void add_broken(std::uint64_t line, std::string cause, std::string text);
  const std::vector<BrokenRow>& broken() const { return file_.broken; }

  // For a later stretch of the same file, which another thread may read. Each needs a number of its own, and counts
  // its lines from 1.
  GraphBuilder stretch(std::size_t number) const;
  void append(LoadedFile stretch, std::uint64_t lines_before);

  LoadedFile finish() &&;

 private:
  BlockCode predicate_code(std::string_view predicate);
  void seal_block();

  LoadedFile file_;
  std::string scope_, fresh_start_;
  std::uint64_t fresh_count_ = 0;
  bool is_change_ = false;

  DictionaryBuilder nodes_, predicates_, graphs_;
  Buffer<CodedStatement> statements_;
  std::vector<BlockCode> next_predicates_;  // the one that last came after each
};

// Reads a whole file into `graph`. Several files may be read at once, each on a thread of its own.
using GraphReader = void (*)(const Input& input, const ReadRequest& request, GraphBuilder& graph);

// For file `index` of the `count` files of a source: "places", or "places-2" for the second of several.
std::string blank_scope(std::string_view source, std::size_t index, std::size_t count);

// What relative IRIs in the file `name` start from: the `base` option, or else the file's own IRI.
std::string base_iri(const std::string& name, const SourceSpec& spec);

}  // namespace limno::rdf
