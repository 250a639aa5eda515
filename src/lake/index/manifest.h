#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "lake/index.h"

// The one file of an index that is ever replaced. It says what the lake held, and which segment has each table's keys.
namespace limno::lake {

constexpr std::string_view manifest_name = "manifest";

// The columns of a table, kept as they are stored, since a search looks at few of them.
struct PackedColumns {
  std::uint32_t count = 0;
  std::string bytes;

  static PackedColumns of(std::span<const IndexedColumn> columns);
  IndexedColumn operator[](ColumnId column) const;
};

struct StoredTable {
  std::string path;
  std::uint64_t rows = 0;
  std::uint32_t first_column = 0;  // in its file's segment; the others follow
  PackedColumns columns;
};

// A file or a sheet that is not in the index, or not all of it.
struct Omission {
  std::string file, reason;
  bool partial = false;

  bool operator==(const Omission&) const = default;
};

struct StoredFile {
  std::string path;
  FileStamp stamp;
  std::uint64_t segment = 0;  // 0 if it has no tables
  bool retry = false;         // it failed for a reason that may pass while it stays the same
  std::vector<StoredTable> tables;
  std::vector<Omission> omissions;
};

struct SegmentInfo {
  std::uint64_t number = 0, size = 0;
  std::uint64_t salt = 0;  // of its checksums, so that sound bytes from elsewhere do not pass
  std::uint32_t columns = 0;
  std::uint64_t source_bytes = 0;  // of the files that it was made from, some of which may be gone
};

struct Manifest {
  std::string lake;           // absolute; empty where the index is inside it
  std::string relative_lake;  // from the index, for when both have been moved
  std::uint64_t next_segment = 1;
  std::vector<SegmentInfo> segments;
  std::vector<StoredFile> files;  // in order of path

  std::filesystem::path find_lake(const std::filesystem::path& index) const;
};

// Whether the folder has a manifest that starts as one should.
bool has_manifest(const std::filesystem::path& index);

// Throws Error: no-index, damaged-index, later-index or index-io.
Manifest read_manifest(const std::filesystem::path& index);
std::string encode_manifest(const Manifest& manifest);

}  // namespace limno::lake
