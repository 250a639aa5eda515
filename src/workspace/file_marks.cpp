#include "workspace/file_marks.h"

#include <fmt/format.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <chrono>
#include "base/confinement.h"

namespace limno {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 18U;

std::string combined(std::span<const XXH128_hash_t> blocks) {
  const XXH128_hash_t hash = XXH3_128bits(blocks.data(), blocks.size_bytes());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

std::string stamp_of(const std::filesystem::path& path) {
  struct stat status{};
  if (!is_allowed(path) || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  return fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

bool is_freshly_written(const std::filesystem::path& path) {
  using namespace std::chrono;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return true;
  const nanoseconds written = seconds(status.st_ctim.tv_sec) + nanoseconds(status.st_ctim.tv_nsec);
  const milliseconds tick(status.st_ctim.tv_nsec == 0 ? 2000 : 20);
  return system_clock::now().time_since_epoch() - written < tick;
}

ContentHashes hash_content(const File& file, std::uint64_t start_bytes, const Context& context) {
  const auto count_blocks = [](std::uint64_t bytes) { return (bytes + block_bytes - 1) / block_bytes; };
  std::vector<XXH128_hash_t> blocks(count_blocks(file.size()));
  std::vector<Buffer<char>> buffers(context.threads);
  const auto hash_block = [&](std::uint64_t block, std::uint64_t end, unsigned worker) {
    Buffer<char>& bytes = buffers[worker];
    bytes.resize(std::min<std::uint64_t>(block_bytes, end - block * block_bytes));
    const std::size_t size = file.read_at(block * block_bytes, bytes);
    blocks[block] = XXH3_128bits(bytes.data(), size);
  };
  parallel_for(context, blocks.size(),
               [&](std::size_t block, unsigned worker) { hash_block(block, file.size(), worker); });
  ContentHashes hashes{combined(blocks)};
  if (start_bytes == 0 || start_bytes >= file.size()) return hashes;
  blocks.resize(count_blocks(start_bytes));
  hash_block(blocks.size() - 1, start_bytes, 0);
  hashes.start = combined(blocks);
  return hashes;
}

}  // namespace limno
