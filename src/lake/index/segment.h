#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "lake/index/bytes.h"
#include "lake/index/manifest.h"
#include "lake/minhash/ensemble.h"

// A segment is an immutable hash table from keys to the columns that hold them, and an LSH Ensemble of those columns.
// A key is stored once for each way in which it is spelt, under the hash of its normal form. So one lookup finds all
// its spellings, and serves both forms.
namespace limno::lake {

constexpr std::string_view segment_extension = ".segment";
std::filesystem::path segment_path(const std::filesystem::path& index, std::uint64_t number);

struct Shard {
  std::uint64_t offset = 0, size = 0;  // of its buckets; their directory follows them
  std::uint64_t buckets = 0;
};

struct BucketEnd {
  std::uint32_t end = 0, checksum = 0;
};

struct SegmentFooter {
  std::uint64_t shards = 0, ensemble_offset = 0, ensemble_size = 0;
  std::uint64_t checksum = 0;  // of the list of shards, and of the three numbers above
};

// The ensemble has a checksum for each page.
constexpr std::size_t ensemble_page = 1024;

// A hash's high half chooses the shard, its low half the bucket, and its lowest byte is an entry's tag.
constexpr std::uint64_t scale_to(std::uint64_t count, std::uint32_t hash) { return hash * count >> 32U; }
constexpr std::uint64_t shard_of(std::uint64_t shards, std::uint64_t hash) {
  return scale_to(shards, static_cast<std::uint32_t>(hash >> 32U));
}

// `place` is the number of a page, or place_of_bucket.
inline std::uint32_t placed_checksum(std::string_view bytes, std::uint64_t salt, std::uint64_t place) {
  return static_cast<std::uint32_t>(checksum(bytes, salt + place));
}
constexpr std::uint64_t place_of_bucket(std::uint64_t shard, std::uint64_t bucket) { return (shard << 22U) + bucket; }

// A posting starts with the step from the column before it, and a bit that says whether a count of rows follows.
constexpr std::uint64_t posting_head(std::uint32_t previous, std::uint32_t column, std::uint64_t rows) {
  const std::uint64_t step =
      column >= previous ? std::uint64_t{column - previous} * 2 : std::uint64_t{previous - column} * 2 - 1;
  return step * 2 + (rows > 1 ? 1 : 0);
}

// Mapped, and checked as it is read. Any thread may read it.
class KeySegment {
 public:
  struct Entry {
    std::uint8_t tag = 0;
    std::string_view spelling, postings;
  };

  // Throws Error if it is missing, or is not the file that the manifest describes.
  KeySegment(const std::filesystem::path& index, const SegmentInfo& info);

  const SegmentInfo& info() const { return info_; }
  std::span<const Shard> shards() const { return shards_; }

  // `use(entry)` for each spelling in a bucket.
  template <typename Use>
  void for_each_entry(std::uint64_t shard, std::uint64_t bucket, const Use& use) const {
    for (ByteReader in(read_bucket(shard, bucket), path_); !in.done();) {
      use(Entry{in.fixed<std::uint8_t>(), in.text(), in.text()});
    }
  }

  // `use(entry)` for each spelling whose normal form may have this hash.
  template <typename Use>
  void probe(std::uint64_t hash, const Use& use) const {
    const std::uint64_t shard = shard_of(shards_.size(), hash);
    for_each_entry(shard, scale_to(shards_[shard].buckets, static_cast<std::uint32_t>(hash)), [&](const Entry& entry) {
      if (entry.tag == static_cast<std::uint8_t>(hash)) use(entry);
    });
  }

  // `use(column, rows)` for each column that has the entry's spelling.
  template <typename Use>
  void for_each_posting(const Entry& entry, const Use& use) const {
    const std::uint64_t columns = info_.columns;
    std::uint64_t column = 0;
    for (ByteReader in(entry.postings, path_); !in.done();) {
      const std::uint64_t head = in.varint();
      column += (head >> 2U) ^ -(head >> 1U & 1U);
      if (column >= columns) throw damaged_index(path_, "a key is in a column that it lacks");
      use(static_cast<std::uint32_t>(column), (head & 1U) != 0 ? in.varint() : 1);
    }
  }

  // It must not outlive the segment.
  Ensemble ensemble() const;

 private:
  std::string_view range(std::uint64_t offset, std::uint64_t size) const;
  std::string_view read_bucket(std::uint64_t shard, std::uint64_t bucket) const;
  std::string_view read_ensemble(std::uint64_t offset, std::uint64_t size) const;

  std::filesystem::path path_;
  SegmentInfo info_;
  std::shared_ptr<const char> bytes_;
  SegmentFooter footer_;
  std::vector<Shard> shards_;
  mutable std::vector<std::atomic<bool>> checked_pages_;
};

}  // namespace limno::lake
