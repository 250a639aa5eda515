#include "lake/index/posting_sorter.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace limno::lake {
namespace {

constexpr std::size_t kilobyte = 1024;
constexpr std::size_t source_bytes_in_shard = 512 * kilobyte, most_shards = 2048;
constexpr std::size_t spellings_in_bucket = 16;

struct Spelling {
  const char* text;
  std::uint32_t size, hash;
  std::uint32_t last_column;
  std::uint32_t postings;  // their size, and later the place of the next one
};

struct Posting {
  std::uint32_t spelling, rows;
  std::uint64_t head;
};

struct Grouped {
  Buffer<Spelling> spellings;
  Buffer<Posting> postings;
};

struct Record {
  std::uint32_t hash;
  std::string_view text;
  std::uint64_t column, rows;
};

Record read_record(ByteReader& in) { return {in.fixed<std::uint32_t>(), in.text(), in.varint(), in.varint()}; }

// Finds spellings by their text. Its slots hold hashes too, so that a miss touches nothing else.
class SpellingTable {
 public:
  explicit SpellingTable(std::size_t room) : slots_(Buffer<Slot>::zeroed(2 * room + 1)) {}

  void prefetch(std::uint32_t hash) const { __builtin_prefetch(&slots_[scale_to(slots_.size(), hash)]); }

  std::uint32_t intern(const Record& record, Buffer<Spelling>& spellings) {
    for (std::size_t at = scale_to(slots_.size(), record.hash);; at = at + 1 < slots_.size() ? at + 1 : 0) {
      Slot& slot = slots_[at];
      if (slot.code_plus_one == 0) {
        spellings.push_back({record.text.data(), static_cast<std::uint32_t>(record.text.size()), record.hash, 0, 0});
        slot = {record.hash, static_cast<std::uint32_t>(spellings.size())};
        return slot.code_plus_one - 1;
      }
      if (slot.hash != record.hash) continue;
      const Spelling& known = spellings[slot.code_plus_one - 1];
      if (std::string_view(known.text, known.size) == record.text) return slot.code_plus_one - 1;
    }
  }

 private:
  struct Slot {
    std::uint32_t hash, code_plus_one;
  };
  Buffer<Slot> slots_;
};

Grouped group(std::string_view bytes, std::span<const std::uint32_t> numbers, const std::filesystem::path& file) {
  Buffer<Record> records;
  records.reserve(bytes.size() / 8);
  for (ByteReader in(bytes, file); !in.done();) records.push_back(read_record(in));

  Grouped grouped{.postings = Buffer<Posting>(records.size())};
  grouped.spellings.reserve(records.size());
  SpellingTable table(records.size());
  constexpr std::size_t lookahead = 12;
  for (std::size_t at = 0; at < records.size(); ++at) {
    if (at + lookahead < records.size()) table.prefetch(records[at + lookahead].hash);
    const Record& record = records[at];
    const std::uint32_t code = table.intern(record, grouped.spellings), column = numbers[record.column];
    Spelling& spelling = grouped.spellings[code];
    const std::uint64_t head = posting_head(spelling.last_column, column, record.rows);
    spelling.last_column = column;
    spelling.postings += varint_size(head) + (record.rows > 1 ? varint_size(record.rows) : 0);
    grouped.postings[at] = {code, static_cast<std::uint32_t>(record.rows), head};
  }
  return grouped;
}

std::size_t entry_size(const Spelling& spelling) {
  return 1 + varint_size(spelling.size) + spelling.size + varint_size(spelling.postings) + spelling.postings;
}

}  // namespace

PostingSorter::PostingSorter(const std::filesystem::path& index, std::uint64_t source_bytes, unsigned workers)
    : path_(index / spill_name),
      shards_(std::min<std::uint64_t>(source_bytes / source_bytes_in_shard + 1, most_shards)),
      chunk_bytes_(std::clamp(memory_headroom() / 8 / workers / shards_, kilobyte / 2, 32 * kilobyte)),
      // Chunks a power of two apart would all fall in one set of the cache.
      stride_(chunk_bytes_ + cache_line),
      spilled_(shards_) {
  for (unsigned worker = 0; worker < workers; ++worker) {
    chunks_.push_back({Buffer<char>(shards_ * stride_), Buffer<std::uint32_t>::zeroed(shards_)});
  }
}

void PostingSorter::add_to_full(unsigned worker, std::uint64_t hash, std::string_view spelling, std::uint32_t column,
                                std::uint64_t rows) {
  const std::size_t shard = shard_of(shards_, hash),
                    most = sizeof(std::uint32_t) + spelling.size() + 3 * longest_varint;
  if (most > chunk_bytes_) {
    Buffer<char> record(most);
    spill(shard, {record.data(), store_record(record.data(), hash, spelling, column, rows)});
    return;
  }
  Chunks& chunks = chunks_[worker];
  char* const start = chunks.bytes.data() + shard * stride_;
  spill(shard, {start, chunks.filled[shard]});
  chunks.filled[shard] = store_record(start, hash, spelling, column, rows) - start;
}

void PostingSorter::spill(std::size_t shard, std::span<const char> bytes) {
  const std::scoped_lock lock(mutex_);
  if (!file_) {
    file_.emplace(index_folder, path_, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW);
    ::unlink(path_.c_str());
  }
  file_->write(std::as_bytes(bytes));
  spilled_[shard].push_back({file_size_, bytes.size()});
  file_size_ += bytes.size();
}

Buffer<char> PostingSorter::gather(std::size_t shard) const {
  std::size_t size = 0;
  for (const Spilled& piece : spilled_[shard]) size += piece.size;
  for (const Chunks& chunks : chunks_) size += chunks.filled[shard];
  // Offsets have 32 bits, and a shard is less than twice its records.
  if (size > INT32_MAX) throw file_error(index_folder, path_, "hold so many keys", EOVERFLOW);
  Buffer<char> bytes;
  bytes.reserve(size);
  if (file_) {
    for (const Spilled& piece : spilled_[shard]) {
      bytes.resize(bytes.size() + piece.size);
      file_->read_at(piece.offset, std::as_writable_bytes(std::span(bytes).last(piece.size)));
    }
  }
  for (const Chunks& chunks : chunks_) bytes.append({chunks.bytes.data() + shard * stride_, chunks.filled[shard]});
  return bytes;
}

BuiltShard PostingSorter::build(std::size_t shard, std::span<const std::uint32_t> numbers, std::uint64_t salt) const {
  const Buffer<char> records = gather(shard);
  Grouped grouped = group({records.data(), records.size()}, numbers, path_);

  const std::size_t buckets = grouped.spellings.size() / spellings_in_bucket + 1;
  auto next = Buffer<std::uint32_t>::zeroed(buckets + 1);
  for (const Spelling& spelling : grouped.spellings) next[scale_to(buckets, spelling.hash) + 1] += entry_size(spelling);
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) next[bucket + 1] += next[bucket];

  BuiltShard built{Buffer<char>(next[buckets] + buckets * sizeof(BucketEnd)), buckets};
  char* const start = built.bytes.data();
  for (Spelling& spelling : grouped.spellings) {
    std::uint32_t& place = next[scale_to(buckets, spelling.hash)];
    char* at = store_varint(store(start + place, static_cast<std::uint8_t>(spelling.hash)), spelling.size);
    at = store_varint(std::copy_n(spelling.text, spelling.size, at), spelling.postings);
    place = at - start + spelling.postings;
    spelling.postings = at - start;
  }
  for (const Posting& posting : grouped.postings) {
    std::uint32_t& place = grouped.spellings[posting.spelling].postings;
    char* const at = store_varint(start + place, posting.head);
    place = (posting.rows > 1 ? store_varint(at, posting.rows) : at) - start;
  }
  char* directory = start + next[buckets];
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    const std::string_view bytes(start + (bucket > 0 ? next[bucket - 1] : 0), start + next[bucket]);
    directory = store(directory, BucketEnd{next[bucket], placed_checksum(bytes, salt, place_of_bucket(shard, bucket))});
  }
  return built;
}

}  // namespace limno::lake
