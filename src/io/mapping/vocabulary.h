#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/rdf/graph_builder.h"

// What the mappings of tables and of documents to triples have in common.
namespace limno::mapping {

constexpr std::string_view default_namespace = "urn:limno:";

// The IRIs of a source that is read `as = "graph"`.
class Vocabulary {
 public:
  explicit Vocabulary(const SourceSpec& spec);

  // The term of a class or property.
  std::string term(std::string_view name) const;
  // The IRIs of record `row`, counted from 0, and of the record with this key.
  std::string row_iri(std::size_t row) const;
  std::string key_iri(std::span<const std::string> key) const;

  // With the empty prefix standing for the namespace.
  rdf::GraphBuilder start_file(const std::string& name) const;

 private:
  std::string namespace_, records_;
};

// A name or value as one step of an IRI's path.
std::string path_step(std::string_view text);

// The literal of a cell that is not null. A misfit is a plain string, and so is a date whose order is not settled.
void append_cell(std::string& out, const Field& field, const Column& column, std::size_t row);

// The place of each column of the `key` option. Throws Error if one is not there.
std::vector<ColumnId> find_key(const ReadOptions& options, const Schema& schema, std::string_view remedy);

// Counts the records that a key does not tell apart.
class KeyFlaws {
 public:
  void add_missing(const std::string& file, std::uint64_t line) { missing_.add(file, line); }
  // Gives whether the subject is new.
  bool add_subject(std::string_view iri, const std::string& file, std::uint64_t line);
  void note(std::vector<SourceNote>& notes) const;

 private:
  struct Count {
    std::size_t records = 0;
    std::string first;

    void add(const std::string& file, std::uint64_t line);
  };
  Count missing_, repeated_;
  DictionaryBuilder subjects_;
};

}  // namespace limno::mapping
