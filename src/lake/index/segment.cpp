#include "lake/index/segment.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <cerrno>

namespace limno::lake {
namespace {

std::shared_ptr<const char> map_file(const std::filesystem::path& path, std::uint64_t size) {
  const std::optional<FileStamp> found = glance_at(path);
  if (!found) {
    throw Error({.code = "damaged-index",
                 .message = path.string() + " is missing",
                 .hint = "run `limno index` again, which makes up for it"});
  }
  if (found->size != size || size < sizeof(SegmentFooter)) throw damaged_index(path, "its size is wrong");
  const OpenFile file(index_folder, path, O_RDONLY);
  void* const bytes = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (bytes == MAP_FAILED) throw file_error(index_folder, path, "map", errno);
  return {static_cast<const char*>(bytes), [bytes, size](const char* /*start*/) { ::munmap(bytes, size); }};
}

}  // namespace

std::filesystem::path segment_path(const std::filesystem::path& index, std::uint64_t number) {
  return index / fmt::format("{}{}", number, segment_extension);
}

KeySegment::KeySegment(const std::filesystem::path& index, const SegmentInfo& info)
    : path_(segment_path(index, info.number)),
      info_(info),
      bytes_(map_file(path_, info.size)),
      footer_(load<SegmentFooter>(bytes_.get() + info.size - sizeof(SegmentFooter))) {
  const std::uint64_t room = info.size - sizeof(SegmentFooter);
  if (footer_.shards == 0 || footer_.shards > room / sizeof(Shard)) throw damaged_index(path_, "its footer is wrong");
  const std::uint64_t start = room - footer_.shards * sizeof(Shard);
  const std::string_view tail = range(start, info.size - start - sizeof(footer_.checksum));
  if (checksum(tail, info.salt) != footer_.checksum) throw damaged_index(path_, "its footer is wrong");
  shards_.resize(footer_.shards);
  std::memcpy(shards_.data(), tail.data(), shards_.size() * sizeof(Shard));
  checked_pages_ =
      std::vector<std::atomic<bool>>(range(footer_.ensemble_offset, footer_.ensemble_size).size() / ensemble_page + 1);
}

std::string_view KeySegment::range(std::uint64_t offset, std::uint64_t size) const {
  if (offset > info_.size || size > info_.size - offset) throw damaged_index(path_, "it points past its end");
  return {bytes_.get() + offset, size};
}

std::string_view KeySegment::read_bucket(std::uint64_t shard, std::uint64_t bucket) const {
  const Shard& within = shards_[shard];
  const auto end_of = [&](std::uint64_t number) {
    return load<BucketEnd>(range(within.offset + within.size + number * sizeof(BucketEnd), sizeof(BucketEnd)).data());
  };
  const std::uint64_t begin = bucket > 0 ? end_of(bucket - 1).end : 0;
  const BucketEnd end = end_of(bucket);
  const std::string_view bytes = range(within.offset + begin, end.end - begin);
  if (placed_checksum(bytes, info_.salt, place_of_bucket(shard, bucket)) != end.checksum) {
    throw damaged_index(path_, "the checksum of some keys is wrong");
  }
  return bytes;
}

std::string_view KeySegment::read_ensemble(std::uint64_t offset, std::uint64_t size) const {
  const std::string_view all = range(footer_.ensemble_offset, footer_.ensemble_size);
  if (offset > all.size() || size > all.size() - offset) throw damaged_index(path_, "it points past its sketches");
  const std::uint64_t checksums = footer_.ensemble_offset + all.size();
  for (std::uint64_t page = offset / ensemble_page; page * ensemble_page < offset + size; ++page) {
    if (checked_pages_[page].load(std::memory_order_relaxed)) continue;
    const auto stored = load<std::uint32_t>(range(checksums + page * 4, 4).data());
    if (placed_checksum(all.substr(page * ensemble_page, ensemble_page), info_.salt, page) != stored) {
      throw damaged_index(path_, "the checksum of some sketches is wrong");
    }
    checked_pages_[page].store(true, std::memory_order_relaxed);
  }
  return all.substr(offset, size);
}

Ensemble KeySegment::ensemble() const {
  return Ensemble([this](std::uint64_t offset, std::uint64_t size) { return read_ensemble(offset, size); });
}

}  // namespace limno::lake
