#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "io/part.h"
#include "io/rdf/graph_builder.h"

namespace limno {

namespace mapping {
class Documents;
}

// A format other than delimited text, which is what a file is taken for when nothing here claims it.
struct Format {
  std::string_view name;                     // for the `format` option
  std::vector<std::string_view> extensions;  // in lower case, such as "json"
  // Whether a file that starts with these bytes (up to 4,096) can only be of this format. It outranks the extension.
  bool (*has_signature)(std::string_view head) = nullptr;
  // Whether a file with no known extension, or standard input, looks like this format.
  bool (*resembles)(std::string_view head) = nullptr;
  // Several files may be read at once, each on a thread of its own.
  Content (*read)(const Input& input, const ReadRequest& request) = nullptr;
  rdf::GraphReader read_graph = nullptr;  // in place of `read`, for a format of triples
  // In place of `read` under `as = "graph"`, for a format whose records nest.
  void (*add_documents)(const Input& input, const ReadRequest& request, mapping::Documents& documents) = nullptr;
};

std::span<const Format> file_formats();

// Null for delimited text, and for text that `extract` reads.
const Format* choose_format(const Input& input, const SourceSpec& spec);

// Nothing unless the source's location is that of a database.
std::optional<Content> read_database(const ReadRequest& request);

// A file system that a URL names. Its paths are URLs with no query and no password.
struct RemoteFiles {
  std::string path;  // of the source's location, wildcards and all
  // The file at a path with no wildcard, or all the files at any depth under it; none if there is no such place.
  // Each is named by its path.
  std::function<std::vector<FileEntry>(const std::string& path)> list;
};

// Nothing unless the source's location is the URL of an object store.
std::optional<RemoteFiles> open_remote_files(const ReadRequest& request);

}  // namespace limno
