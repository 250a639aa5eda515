#pragma once

#include <string>

#include "io/file_slice.h"
#include "io/part.h"

struct ArrowArrayStream;
struct ArrowSchema;

// Arrow data in, through the C data interface. The members of a struct become dotted columns, lists and maps become
// JSON text, and NaN is a misfit.
namespace limno {

Content read_parquet(const Input& input, const ReadRequest& request);
Content read_parquet_slice(const Input& input, Slice slice, const ReadRequest& request);
Content read_arrow_ipc(const Input& input, const ReadRequest& request);

// Consumes and releases `stream`, a million rows or so at a time. Needs no Arrow library.
Content read_arrow_stream(ArrowArrayStream& stream, const ReadRequest& request);

// The table in memory that the spec's location names (loans.h).
Content read_lent_table(const ReadRequest& request);

// The columns that a schema gives, each with the way to it through structs.
struct ColumnPaths {
  std::vector<std::string> names;
  std::vector<std::vector<int>> paths;
};
ColumnPaths column_paths(const ArrowSchema& schema, const std::string& file);

}  // namespace limno
