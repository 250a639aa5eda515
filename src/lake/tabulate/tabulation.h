#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/context.h"
#include "table/table.h"

// Turns a graph into tables, as "Retrieve, Merge, Predict: Augmenting Tables with Data Lakes" builds its lake YADL.
namespace limno::lake {

enum class LakeShape : std::uint8_t { binary, by_class };

struct TabulateSettings {
  LakeShape shape = LakeShape::binary;
  bool subtables = false;
  std::size_t min_rows = 1, min_subtable_rows = 100;
};

// Sub-tables grow with the cube of the columns, so a class draws them from only so many, the fullest.
constexpr std::size_t most_subtable_columns = 32;

struct TabulatedFile {
  enum class Role : std::uint8_t {
    predicate,  // all triples of one
    wide,       // a row for each member of a class
    side,       // a class's values of a property that has too many, or too few, to be columns
    subtable,   // two or three columns of a wide table
  };
  struct Heading {
    std::string name;
    std::optional<std::string> predicate;  // none for the subject and for language tags
  };

  std::string name;
  Role role = Role::predicate;
  std::optional<std::string> of_class;
  std::vector<Heading> columns;
  std::size_t rows = 0;
};

struct Tabulation {
  std::vector<TabulatedFile> files;  // by name
  std::size_t triples = 0;           // distinct ones
  std::size_t left_out = 0;          // those that no table holds, because of `min_rows`
  std::size_t narrowed_classes = 0;  // with more than `most_subtable_columns`
};

// Writes CSV files into `folder`.
Tabulation tabulate_graph(const Table& graph, const TabulateSettings& settings, const std::filesystem::path& folder,
                          const Context& context);

}  // namespace limno::lake
