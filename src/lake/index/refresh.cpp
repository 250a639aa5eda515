#include "lake/index/refresh.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "base/confinement.h"
#include "io/loans.h"
#include "lake/index/index_folder.h"
#include "lake/index/lake_contents.h"
#include "lake/index/segment_writer.h"

namespace limno::lake {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<StoredFile*>;

constexpr std::uint64_t megabyte = std::uint64_t{1} << 20U;

fs::path require_lake(const fs::path& lake, const fs::path& index) {
  require_allowed(lake);
  require_allowed(index);
  require_on_disk(index);
  std::error_code error;
  if (!fs::is_directory(lake, error)) {
    throw Error({.code = "missing-file",
                 .message = fmt::format("{}: {}", lake.string(),
                                        fs::exists(lake, error) ? "it is not a folder" : "there is no such folder"),
                 .hint = "a lake is a folder of tables on this machine"});
  }
  if (fs::equivalent(lake, index, error)) {
    throw Error({.code = "bad-option",
                 .message = fmt::format("{} cannot be both the lake and its index", lake.string()),
                 .hint = "give -o a folder of its own, which may be inside the lake"});
  }
  return fs::canonical(lake);
}

// What one segment is made from.
struct Batch {
  Files fresh;
  std::map<std::uint64_t, Files> kept;  // by the segment that they leave
  std::uint64_t bytes = 0, files = 0;
};

Batch batch_of(const Files& files) {
  Batch batch{.files = files.size()};
  for (const StoredFile* file : files) batch.bytes += unpacked_size(*file);
  return batch;
}

class Refresh {
 public:
  Refresh(const fs::path& lake, const fs::path& index, const Context& context)
      : lake_(require_lake(lake, index)), index_(index), context_(context), folder_(index) {}

  Refreshed run() && {
    if (folder_.damage()) result_.remarks.push_back(folder_.damage()->message + "; the index is made afresh");
    place_lake();
    LakeListing listing = list_lake(lake_, index_, context_);
    next_.files = std::move(listing.files);
    result_.omissions = std::move(listing.omissions);
    open_segments();
    for (const Batch& batch : plan(keep_unchanged())) write_segment(batch);
    context_.check_cancelled();
    summarise();
    folder_.commit(std::move(next_));
    return std::move(result_);
  }

 private:
  void place_lake() {
    const fs::path relative = lake_.lexically_relative(fs::canonical(index_));
    next_.relative_lake = relative.string();
    if (relative.filename() != "..") next_.lake = lake_.string();
    next_.next_segment = folder_.manifest().next_segment;
  }

  void open_segments() {
    for (const SegmentInfo& info : folder_.manifest().segments) {
      try {
        segments_.try_emplace(info.number, index_, info);
      } catch (const Error& error) {
        if (error.diagnostic().code != "damaged-index") throw;
        result_.remarks.push_back(error.diagnostic().message + "; its tables are read again");
      }
    }
  }

  // Whether the file holds the bytes that it did. If only its time differs, it gets a new stamp.
  bool is_unchanged(StoredFile& file, const FileStamp& known, bool trust_time) const {
    if (file.stamp.size != known.size) return false;
    if (trust_time && known.modified != 0 && file.stamp.modified == known.modified) {
      file.stamp = known;
      return true;
    }
    try {
      file.stamp = stamp_file(lake_ / file.path, context_);
      return file.stamp.digest == known.digest;
    } catch (const Error&) {
      return false;  // reading it will say why
    }
  }

  // Gives the files that must be read.
  Files keep_unchanged() {
    const Manifest& old = folder_.manifest();
    const bool same_lake = old.find_lake(index_) == lake_;
    if (!same_lake && !old.files.empty()) {
      result_.remarks.push_back(fmt::format("{} was the index of another folder", index_.string()));
    }
    std::vector<std::uint8_t> kept(next_.files.size());
    parallel_for(context_, next_.files.size(), [&](std::size_t at, unsigned /*worker*/) {
      StoredFile& file = next_.files[at];
      const auto known = std::ranges::lower_bound(old.files, file.path, {}, &StoredFile::path);
      if (known == old.files.end() || known->path != file.path || known->retry) return;
      if (known->segment != 0 && !segments_.contains(known->segment)) return;
      if (!is_unchanged(file, known->stamp, same_lake)) return;
      file.segment = known->segment;
      file.tables = known->tables;
      file.omissions = known->omissions;
      kept[at] = 1;
    });
    Files fresh;
    for (std::size_t at = 0; at < kept.size(); ++at) {
      if (kept[at] == 0) fresh.push_back(&next_.files[at]);
    }
    return fresh;
  }

  bool has_room(const Batch& batch, const Batch& more) const {
    return batch.files == 0 || (batch.bytes + more.bytes <= most_bytes_ && batch.files + more.files <= most_files_);
  }

  // New files fill segments in order. An old segment, smallest first, is merged in if it is at most twice the size of
  // what it would join, so there are logarithmically many; and it is rewritten once most of it is out of date.
  std::vector<Batch> plan(const Files& fresh) {
    std::vector<Batch> batches(1);
    const auto room_for = [&](const Batch& more) -> Batch& {
      if (!has_room(batches.back(), more)) batches.emplace_back();
      batches.back().bytes += more.bytes;
      batches.back().files += more.files;
      return batches.back();
    };
    for (StoredFile* const file : fresh) room_for(batch_of({file})).fresh.push_back(file);

    std::map<std::uint64_t, Files> by_segment;
    for (StoredFile& file : next_.files) {
      if (file.segment != 0) by_segment[file.segment].push_back(&file);
    }
    std::multimap<std::uint64_t, std::uint64_t> by_size;
    for (const auto& [number, files] : by_segment) by_size.emplace(batch_of(files).bytes, number);
    for (const auto& [bytes, number] : by_size) {
      const Files& files = by_segment[number];
      const SegmentInfo& info = segments_.at(number).info();
      std::uint64_t live_bytes = 0;
      for (const StoredFile* file : files) live_bytes += file->stamp.size;
      const Batch more = batch_of(files);
      if (2 * live_bytes < info.source_bytes || (bytes <= 2 * batches.back().bytes && has_room(batches.back(), more))) {
        room_for(more).kept[number] = files;
      } else {
        next_.segments.push_back(info);
      }
    }
    std::ranges::sort(next_.segments, {}, &SegmentInfo::number);
    total_bytes_ = batch_of(fresh).bytes;
    return batches;
  }

  // With a worker, all on that one's thread.
  void read_file(StoredFile& file, SegmentWriter& writer, std::optional<unsigned> worker) {
    Context quiet = context_;
    quiet.on_progress = nullptr;
    if (worker) quiet.threads = 1;
    const std::uint64_t size = unpacked_size(file);
    read_tables(lake_, file, quiet, [&](const std::string& path, const Table& table) {
      const std::uint32_t first = writer.reserve(table.schema.size());
      std::vector<IndexedColumn> columns(table.schema.size());
      parallel_for(quiet, columns.size(), [&](std::size_t column, unsigned helper) {
        columns[column] = writer.add(worker.value_or(helper), first + column, *table.columns[column]);
        columns[column].name = table.schema[column].name;
      });
      file.tables.push_back({path, table.rows, first, PackedColumns::of(columns)});
    });
    context_.progress("reading the lake", done_bytes_ += size, total_bytes_);
  }

  void write_segment(const Batch& batch) {
    if (batch.files == 0) return;
    SegmentWriter writer(index_, batch.bytes, context_);
    // A file that would keep the other threads waiting, or that memory cannot hold beside theirs, is read by them all.
    const std::uint64_t large =
        std::max(std::min<std::uint64_t>(batch.bytes, headroom_) / 8 / context_.threads, megabyte);
    Files small;
    for (StoredFile* const file : batch.fresh) {
      if (unpacked_size(*file) < large) {
        small.push_back(file);
      } else {
        read_file(*file, writer, std::nullopt);
      }
    }
    parallel_for(context_, small.size(),
                 [&](std::size_t at, unsigned worker) { read_file(*small[at], writer, worker); });

    Files files;
    for (StoredFile* const file : batch.fresh) {
      result_.read += file->tables.size();
      if (!file->tables.empty()) files.push_back(file);
    }
    for (const auto& [number, kept] : batch.kept) {
      writer.copy(segments_.at(number), kept);
      files.insert(files.end(), kept.begin(), kept.end());
    }
    std::ranges::sort(files, {}, &StoredFile::path);
    if (!files.empty()) next_.segments.push_back(writer.finish(next_.next_segment++, files));
  }

  void summarise() {
    std::vector<std::string_view> paths;
    for (const StoredFile& file : next_.files) {
      for (const StoredTable& table : file.tables) {
        paths.emplace_back(table.path);
        result_.columns += table.columns.count;
      }
      result_.omissions.insert(result_.omissions.end(), file.omissions.begin(), file.omissions.end());
    }
    result_.tables = paths.size();
    std::ranges::sort(paths);
    for (const StoredFile& file : folder_.manifest().files) {
      for (const StoredTable& table : file.tables)
        result_.removed += std::ranges::binary_search(paths, table.path) ? 0 : 1;
    }
    for (const SegmentInfo& info : next_.segments) result_.bytes += info.size;
    std::ranges::stable_sort(result_.omissions, {}, &Omission::file);
  }

  fs::path lake_, index_;
  const Context& context_;
  // A segment's shards must each fit in memory, and so must the sketches of all its columns.
  std::uint64_t headroom_ = memory_headroom();
  std::uint64_t most_bytes_ = std::min(16 * headroom_, 4096 * megabyte), most_files_ = 8 * headroom_ / megabyte;
  IndexFolder folder_;
  std::map<std::uint64_t, KeySegment> segments_;
  Manifest next_;
  Refreshed result_;
  std::uint64_t total_bytes_ = 0;
  std::atomic<std::uint64_t> done_bytes_ = 0;
};

}  // namespace

Refreshed refresh_index(const fs::path& lake, const fs::path& index, const Context& context) {
  return Refresh(lake, index, context).run();
}

}  // namespace limno::lake
