#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/source.h"
#include "rules/derivation.h"
#include "table/graph.h"

// All that a workspace's rules are bound to, so that binding them again gives the same program and reads no source.
namespace limno {

struct FrozenSource {
  Schema schema;
  std::optional<GraphFacts> graph;
  std::string location;  // the one that was given in place of the rules', if any, without its secrets
  std::shared_ptr<const Reading> reading;

  // Of the last time that it was read.
  std::vector<SourceNote> notes;
  std::uint64_t bad_rows = 0, files = 0;

  std::vector<std::uint64_t> misfits;  // for each column, among the stored rows; the workspace keeps them up
};

FrozenSource freeze_source(const Source& source, std::string_view given_location);

// Takes account of a change to the source's rows in `misfits`, and in the notes that tell of them. Either table may be
// null. True if anything is different.
bool recount_misfits(FrozenSource& source, const Table* removed, const Table* added);

// A `sparql` view.
struct FrozenView {
  Schema schema;
  std::vector<std::string> doubts;  // names in it that may be misspelt; they hold until its rows change
  bool likely_typo = false;
  std::vector<ir::Cells::Notation> notations;  // as `schema`
};

struct Definition {
  std::filesystem::path home;     // absolute: what the relative paths in `texts` and `sources` start from
  std::vector<SourceText> texts;  // the rules file, then all that it includes, named by their paths
  std::map<std::string, FrozenSource> sources;
  std::map<std::string, FrozenView> graph_views;
};

}  // namespace limno
