#include "lake/lake_file.h"

#include <fmt/format.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <chrono>

#include "base/confinement.h"
#include "base/text.h"
#include "io/loans.h"
#include "io/local_file.h"

namespace limno::lake {
namespace {

namespace fs = std::filesystem;

UInt128 digest_of(const fs::path& path, const Context& context) {
  const FilePtr file = open_local_file(path, path.string(), context);
  Buffer<char> block(std::min<std::uint64_t>(file->size(), std::uint64_t{1} << 17U));
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  for (std::uint64_t at = 0; at < file->size(); at += block.size()) {
    context.check_cancelled();
    XXH3_128bits_update(&state, block.data(), file->read_at(at, block));
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return UInt128{hash.high64} << 64U | hash.low64;
}

std::uint64_t nanoseconds_of(const timespec& time) {
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000U + time.tv_nsec;
}

// A file system's clock moves in ticks, of up to two seconds where it keeps no fraction.
bool is_within_a_tick(const timespec& time) {
  using namespace std::chrono;
  const auto now = static_cast<std::uint64_t>(nanoseconds(system_clock::now().time_since_epoch()).count());
  const std::uint64_t tick = time.tv_nsec == 0 ? 2'000'000'000 : 20'000'000, then = nanoseconds_of(time);
  return std::max(now, then) - std::min(now, then) < tick;
}

Error no_such_table(const fs::path& file) {
  if (!is_allowed(file)) return Error(current_confinement()->refusal(file.string(), {}));
  return Error({.code = "missing-file",
                .message = fmt::format("{}: the lake has no such file now", printable(file.string())),
                .hint = "put it back, or bring the index up to date with `limno index`"});
}

}  // namespace

fs::path file_of_table(const fs::path& table) {
  const std::string name = table.filename().string(), lower = ascii_lower(name);
  const std::size_t extension = std::min(lower.find(".xlsx#"), lower.find(".xlsm#"));
  if (extension == std::string::npos || glance_at(table)) return table;
  return table.parent_path() / name.substr(0, name.find('#', extension));
}

std::optional<FileStamp> glance_at(const fs::path& file) {
  struct stat status{};
  if (!is_allowed(file) || ::stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  // `cp -p`, `tar` and `rsync` set the first time, but nothing can set the second.
  const std::uint64_t times = nanoseconds_of(status.st_mtim) + nanoseconds_of(status.st_ctim);
  const bool recent = is_within_a_tick(status.st_mtim) || is_within_a_tick(status.st_ctim);
  return FileStamp{static_cast<std::uint64_t>(status.st_size), recent ? 0 : static_cast<std::int64_t>(times)};
}

FileStamp stamp_file(const fs::path& file, const Context& context) {
  const fs::path path = file_of_table(file);
  std::optional<FileStamp> stamp = glance_at(path);
  if (!stamp) throw no_such_table(path);
  stamp->digest = digest_of(path, context);
  return *stamp;
}

bool has_changed(const fs::path& file, const FileStamp& stamp, const Context& context) {
  const fs::path path = file_of_table(file);
  const std::optional<FileStamp> now = glance_at(path);
  if (!now || now->size != stamp.size) return true;
  return (stamp.modified == 0 || now->modified != stamp.modified) && digest_of(path, context) != stamp.digest;
}

Source read_lake_table(const fs::path& lake, const std::string& path, const Context& context) {
  const fs::path table = lake / path, file = file_of_table(table);
  // What is not there would be tried as a pattern.
  if (!glance_at(file)) throw no_such_table(file);
  const std::size_t suffix = table.native().size() - file.native().size();
  SourceSpec spec{.name = path, .location = path.substr(0, path.size() - suffix), .base = lake};
  if (spec.location == "-" || is_lent(spec.location)) spec.location.insert(0, "./");
  if (suffix > 0) spec.options.sheet = path.substr(path.size() - suffix + 1);
  spec.options.warn_of_bad_rows = true;
  return read_source(spec, {.all = true}, context);
}

}  // namespace limno::lake
