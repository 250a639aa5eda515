#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/csv/read_csv.h"
#include "io/file_slice.h"
#include "io/findings.h"
#include "io/part.h"

// Reading a source in portions, each perhaps in another process. A portion infers types from its own values alone.
namespace limno {

// Consecutive files of a source, or a slice of one.
struct FilePortion {
  struct File {
    std::string name;
    std::uint64_t size = 0;
  };
  std::vector<File> files;
  std::size_t files_before = 0, files_after = 0;
  Slice slice;
};

struct PortionFindings {
  SourceFindings source;                  // the rows and lines of a slice count from its start
  std::uint64_t lines = 0;                // of a slice
  std::optional<csv::Oddities> oddities;  // of a slice of delimited text
  std::optional<GraphFacts> graph;
};

struct PortionRead {
  TablePtr table;
  PortionFindings findings;
};

// Whether its format and the options allow that: Parquet, delimited text, JSON Lines, N-Triples and N-Quads may.
bool can_slice(const FileEntry& entry, const ReadRequest& request);

// Nothing if a slice holds what only the whole file can make sense of, such as a quote that it does not close.
// Not for `as = "graph"`.
std::optional<PortionRead> read_portion(const FilePortion& portion, const SourceSpec& spec, const ColumnChoice& choice,
                                        const Context& context);

// Of content that comes from no file.
PortionRead portion_from(Content content, const ReadRequest& request);

// Throws Error if the options name a column that the whole source lacks.
void check_options_apply(const SourceSpec& spec, const Schema& schema);
// What they say of each of these columns.
std::vector<TypeOptions> options_of_columns(const SourceSpec& spec, const Schema& schema);

}  // namespace limno
