#include "lake/index/segment_writer.h"

#include <random>

#include "io/output_file.h"
#include "lake/counted_keys.h"

namespace limno::lake {
namespace {

constexpr std::uint32_t dropped = UINT32_MAX;

std::uint64_t new_salt() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>()(source);
}

}  // namespace

SegmentWriter::SegmentWriter(std::filesystem::path index, std::uint64_t source_bytes, const Context& context)
    : index_(std::move(index)), context_(context), postings_(index_, source_bytes, context.threads) {}

std::uint32_t SegmentWriter::reserve(std::size_t columns) {
  const std::scoped_lock lock(mutex_);
  sketches_.resize(sketches_.size() + columns);
  return static_cast<std::uint32_t>(sketches_.size() - columns);
}

void SegmentWriter::set_sketches(std::uint32_t number, const ColumnSketches& sketches) {
  const std::scoped_lock lock(mutex_);
  sketches_[number] = sketches;
}

IndexedColumn SegmentWriter::add(unsigned worker, std::uint32_t number, const Column& column) {
  const CountedKeys counted = count_keys(column, context_);
  IndexedColumn indexed{.kind = column.type.kind, .distinct = counted.normal_hashes.size()};
  for (std::size_t at = 0; at < counted.keys.size(); ++at) {
    if (at % morsel_rows == 0) context_.check_cancelled();
    const auto [spelling, hash, rows] = counted.keys[at];
    postings_.add(worker, hash, spelling, number, rows);
    indexed.values += rows;
  }
  const Sketch sketch = sketch_of(counted.normal_hashes);
  set_sketches(number, {sketch, counted.literal_hashes.empty() ? sketch : sketch_of(counted.literal_hashes)});
  return indexed;
}

void SegmentWriter::copy(const KeySegment& from, std::span<StoredFile* const> files) {
  auto numbers = Buffer<std::uint32_t>::filled(from.info().columns, dropped);
  const Ensemble ensemble = from.ensemble();
  for (StoredFile* const file : files) {
    for (StoredTable& table : file->tables) {
      const std::uint32_t old = std::exchange(table.first_column, reserve(table.columns.count));
      for (ColumnId column = 0; column < table.columns.count; ++column) {
        numbers[old + column] = table.first_column + column;
        set_sketches(table.first_column + column, ensemble.sketches(old + column));
      }
    }
  }
  parallel_for(context_, from.shards().size(), [&](std::size_t shard, unsigned worker) {
    std::string normal;
    for (std::uint64_t bucket = 0; bucket < from.shards()[shard].buckets; ++bucket) {
      from.for_each_entry(shard, bucket, [&](const KeySegment::Entry& entry) {
        normal.clear();
        append_normal_key(normal, entry.spelling);
        const std::uint64_t hash = key_hash(normal);
        from.for_each_posting(entry, [&](std::uint32_t column, std::uint64_t rows) {
          if (numbers[column] != dropped) postings_.add(worker, hash, entry.spelling, numbers[column], rows);
        });
      });
    }
  });
}

Buffer<ColumnSketches> SegmentWriter::take_sketches(Buffer<std::uint32_t> numbers) {
  Buffer<ColumnSketches> sketches = std::move(sketches_);
  for (std::uint32_t at = 0; at < numbers.size(); ++at) {
    while (numbers[at] != at) {
      std::swap(sketches[at], sketches[numbers[at]]);
      std::swap(numbers[at], numbers[numbers[at]]);
    }
  }
  return sketches;
}

SegmentInfo SegmentWriter::finish(std::uint64_t number, std::span<StoredFile* const> files) {
  // Columns are numbered in the order of `files`, so that no answer depends on which thread was first.
  SegmentInfo info{.number = number, .salt = new_salt()};
  Buffer<std::uint32_t> numbers(sketches_.size());
  for (StoredFile* const file : files) {
    file->segment = number;
    info.source_bytes += file->stamp.size;
    for (StoredTable& table : file->tables) {
      const std::uint32_t old = std::exchange(table.first_column, info.columns);
      for (ColumnId column = 0; column < table.columns.count; ++column) numbers[old + column] = info.columns++;
    }
  }

  OutputFile out(segment_path(index_, number));
  const auto write = [&](std::string_view bytes) {
    out.write(bytes);
    return std::exchange(info.size, info.size + bytes.size());
  };
  std::vector<Shard> shards(postings_.shards());
  std::size_t done = 0;
  parallel_for(context_, shards.size(), [&](std::size_t shard, unsigned /*worker*/) {
    const BuiltShard built = postings_.build(shard, numbers, info.salt);
    const std::scoped_lock lock(mutex_);
    shards[shard] = {write({built.bytes.data(), built.bytes.size()}),
                     built.bytes.size() - built.buckets * sizeof(BucketEnd), built.buckets};
    context_.progress("writing the index", ++done, shards.size());
  });

  const auto built = build_ensemble(take_sketches(std::move(numbers)), context_);
  const std::string_view ensemble(built.data(), built.size());
  const std::uint64_t ensemble_offset = write(ensemble);
  std::string page_checksums;
  for (std::size_t page = 0; page * ensemble_page < ensemble.size(); ++page) {
    const std::string_view bytes = ensemble.substr(page * ensemble_page, ensemble_page);
    append_fixed(page_checksums, placed_checksum(bytes, info.salt, page));
  }
  write(page_checksums);

  std::string tail;
  for (const Shard& shard : shards) append_fixed(tail, shard);
  append_fixed(tail, std::uint64_t{shards.size()});
  append_fixed(tail, ensemble_offset);
  append_fixed(tail, std::uint64_t{ensemble.size()});
  append_fixed(tail, checksum(tail, info.salt));
  write(tail);
  out.commit();
  return info;
}

}  // namespace limno::lake
