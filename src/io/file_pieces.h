#pragma once

#include <optional>
#include <span>

#include "io/input.h"
#include "io/reading.h"

// Reading only some files of a source, or only what was appended to one.
namespace limno {

struct FilePiece {
  FileEntry entry;
  std::uint64_t lines_left_out = 0;  // between its header, if it has one, and its rows
};

// The file's header and all that follows its first `known_bytes`, which end a row. Nothing if the file cannot be read
// from there: it is compressed, or not of a format that has a row on each line.
std::optional<FilePiece> tail_of(const std::string& name, const FilePtr& file, std::uint64_t known_bytes,
                                 const SourceSpec& spec, const Context& context);

// All the columns of these pieces, of which there is at least one. Not for `as = "graph"`.
Source read_pieces(const SourceSpec& spec, std::span<const FilePiece> pieces, const Context& context);

}  // namespace limno
