#pragma once

#include <algorithm>
#include <mutex>
#include <optional>
#include <vector>

#include "lake/index/segment.h"

namespace limno::lake {

// A shard as it is stored: its buckets, and then their directory.
struct BuiltShard {
  Buffer<char> bytes;
  std::uint64_t buckets = 0;
};

// Turns postings, in any order, into shards. Each worker fills a chunk for each shard, and full chunks wait in a file
// that has no name. So memory holds only those chunks, and then one shard for each worker.
class PostingSorter {
 public:
  static constexpr std::string_view spill_name = "postings.tmp";

  PostingSorter(const std::filesystem::path& index, std::uint64_t source_bytes, unsigned workers);

  std::size_t shards() const { return shards_; }

  // `hash` is of the spelling's normal form. A column gives each spelling once.
  void add(unsigned worker, std::uint64_t hash, std::string_view spelling, std::uint32_t column, std::uint64_t rows) {
    const std::size_t shard = shard_of(shards_, hash);
    Chunks& chunks = chunks_[worker];
    const std::size_t most = sizeof(std::uint32_t) + spelling.size() + 3 * longest_varint;
    if (chunks.filled[shard] + most > chunk_bytes_) return add_to_full(worker, hash, spelling, column, rows);
    char* const start = chunks.bytes.data() + shard * stride_;
    chunks.filled[shard] = store_record(start + chunks.filled[shard], hash, spelling, column, rows) - start;
    // There are too many chunks for the processor to see that each is written in order.
    __builtin_prefetch(start + chunks.filled[shard] + cache_line, 1);
  }

  // Once all are added. `numbers` gives each column its place in the segment.
  BuiltShard build(std::size_t shard, std::span<const std::uint32_t> numbers, std::uint64_t salt) const;

 private:
  static constexpr std::size_t cache_line = 64;

  struct Chunks {
    Buffer<char> bytes;
    Buffer<std::uint32_t> filled;
  };
  struct Spilled {
    std::uint64_t offset, size;
  };

  static char* store_record(char* at, std::uint64_t hash, std::string_view spelling, std::uint32_t column,
                            std::uint64_t rows) {
    at = store_varint(store(at, static_cast<std::uint32_t>(hash)), spelling.size());
    return store_varint(store_varint(std::ranges::copy(spelling, at).out, column), rows);
  }
  void add_to_full(unsigned worker, std::uint64_t hash, std::string_view spelling, std::uint32_t column,
                   std::uint64_t rows);
  void spill(std::size_t shard, std::span<const char> bytes);
  Buffer<char> gather(std::size_t shard) const;

  std::filesystem::path path_;
  std::size_t shards_, chunk_bytes_, stride_;
  std::vector<Chunks> chunks_;

  std::mutex mutex_;
  std::optional<OpenFile> file_;
  std::uint64_t file_size_ = 0;
  std::vector<Buffer<Spilled>> spilled_;
};

}  // namespace limno::lake
