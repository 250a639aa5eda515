#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "engine/delta/stored.h"

// Turns change files and streams into what Workspace::apply takes. Where new cells have more digits than a column's
// scale, or are the first of their column, the workspace is first given the wider types, in its open transaction. That
// binds its rules again, so nothing that was taken from it before holds afterwards.
namespace limno {

class Workspace;

enum class EditKind : std::uint8_t { remove, upsert, insert };

struct ChangeFile {
  EditKind kind = EditKind::insert;
  std::string source;    // may be empty in a workspace with one source
  std::string location;  // as a source's, from the working folder
};

// All deletes come first, then upserts, then inserts, each in the order given.
// Throws Error, with file and line, if any row cannot be applied.
Changes read_change_files(Workspace& workspace, std::span<const ChangeFile> files, const Context& context);

struct ChangeBatch {
  Changes changes;
  std::uint64_t first_line = 0, last_line = 0;
  std::uint64_t events = 0;  // lines, less blank ones, tombstones and heartbeats
};

// JSON Lines of changes, from a file or pipe, or from standard input for "-".
class ChangeStream {
 public:
  ChangeStream(const std::string& location, const Context& context);
  ~ChangeStream();

  // Whether it is a named, regular file, all of which is one batch.
  bool is_file() const;

  // Waits for a line, and takes with it all that have arrived. Nothing at the end. Apply and commit a batch before
  // asking for the next. Throws Error for a bad line: at once in a file, and in a stream once the lines before it were
  // given.
  std::optional<ChangeBatch> next(Workspace& workspace);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace limno
