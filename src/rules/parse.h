#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "rules/syntax.h"
#include "table/graph.h"

// The stages are: parse, choose_rules, find_sources (sources.h), read the sources, bind (bind.h).
namespace limno {

// Mistakes are kept in the result, and `bind` hands them all back. Throws Error only if `path` cannot be read.
// `texts` gets that of the file, and then those that it includes. `loans` has any that are in memory.
syntax::File parse_rules_file(const std::filesystem::path& path, std::vector<SourceText>* texts = nullptr,
                              const Loans* loans = nullptr);

// The same again from those texts, with no file read.
syntax::File parse_stored_rules(std::span<const SourceText> texts);

// Where a statement stands. One with a mistake reaches to the next.
struct StatementPlace {
  std::string word;  // "source", "target", "model", "view", "rule" or "map"
  std::string name;
  std::string file;  // the name of its text
  std::uint32_t begin = 0, end = 0;
};
// Those of parse_stored_rules, in the order read.
std::vector<StatementPlace> statements_in(std::span<const SourceText> texts);

// What a file that includes `path` gets from it, besides its statements.
struct Inclusion {
  std::vector<std::filesystem::path> files;  // it, and all that it includes
  std::vector<Prefix> prefixes;
};
Inclusion inclusion_of(const std::filesystem::path& path, const Loans* loans = nullptr);

// Includes and the paths of sources start from `base`; empty is the working folder.
syntax::File parse_rules(SourceText text, const std::filesystem::path& base = {}, const Loans* loans = nullptr);

// For parse_stored_rules: `text`, as if it stood in the file that it is named after, and then all that it includes.
std::vector<SourceText> with_included_texts(const SourceText& text, const Loans* loans);

// What may follow `with`, as in `delimiter = ";", header = false`. Throws Error.
ReadOptions parse_read_options(SourceText text);

// Drops every rule that is not named. Throws Error for a name that no rule has.
void choose_rules(syntax::File& file, std::span<const std::string> names);

}  // namespace limno
