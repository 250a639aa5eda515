#include "io/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <system_error>
#include <utility>

#include "base/diagnostic.h"
#include "io/loans.h"

namespace limno {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{1} << 18U;

// A list that only grows and whose slots are reused, so that a signal handler can walk it with no lock.
struct PendingSlot {
  std::atomic<const char*> name;
  PendingSlot* next = nullptr;
};
std::atomic<PendingSlot*> pending_slots = nullptr;

std::atomic<const char*>* mark_pending(const char* name) {
  for (PendingSlot* slot = pending_slots; slot != nullptr; slot = slot->next) {
    const char* vacant = nullptr;
    if (slot->name.compare_exchange_strong(vacant, name)) return &slot->name;
  }
  auto* const slot = new PendingSlot{name, pending_slots};
  while (!pending_slots.compare_exchange_weak(slot->next, slot)) {
  }
  return &slot->name;
}

std::string remedy_for(int cause) {
  if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG) return "free some space, or write to another disk";
  if (cause == EISDIR) return "name a file inside that folder";
  return "choose a place that you can write to";
}

// /dev/stdout may lead to a regular file, which the shell has opened and which must not be replaced.
bool names_a_descriptor(const std::filesystem::path& path) {
  const std::string& name = path.native();
  return name == "/dev/stdout" || name == "/dev/stderr" || name.starts_with("/dev/fd/");
}

// Lets the disk work while more is made, so that the last sync has little to wait for. That sync reports any failure.
void start_writeback(int descriptor, std::size_t just_written) {
  constexpr off_t step = off_t{8} << 20U;
  const off_t end = lseek(descriptor, 0, SEEK_CUR);
  if (end >= step && end % step < static_cast<off_t>(just_written)) {
    sync_file_range(descriptor, 0, end - end % step, SYNC_FILE_RANGE_WRITE);
  }
}

}  // namespace

OutputFile::OutputFile(std::filesystem::path path) : path_(std::move(path)) {
  require_on_disk(path_);
  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists && (!S_ISREG(old.st_mode) || names_a_descriptor(path_))) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
    return;
  }
  if (!path_.has_filename()) fail(path_.empty() ? ENOENT : EISDIR);
  if (exists && access(path_.c_str(), W_OK) != 0) fail(errno);
  std::error_code error;
  target_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path_), error);
  if (!error) std::filesystem::create_directories(target_.parent_path(), error);
  if (error) fail(error.value());
  create_temporary();
  // A private file stays private. Some file systems have no modes, so a failure here is no reason to stop.
  if (exists) fchmod(descriptor_, old.st_mode & ACCESSPERMS);
}

OutputFile::~OutputFile() { discard(); }

void OutputFile::create_temporary() {
  static std::atomic<std::uint64_t> serial = 0;
  do {
    discard();
    // Hidden, so that nobody who reads the folder as a source takes it for data.
    temporary_ = target_.parent_path() / fmt::format(".limno-{}-{}.tmp", getpid(), serial++);
    pending_ = mark_pending(temporary_.c_str());
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  } while (descriptor_ < 0 && errno == EEXIST);
  if (descriptor_ < 0) fail(errno);
}

void OutputFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() < buffer_bytes) {
    buffer_ += bytes;
    return;
  }
  const std::size_t size = buffer_.size() + bytes.size();
  write_through(buffer_);
  buffer_.clear();
  write_through(bytes);
  if (pending_ != nullptr) start_writeback(descriptor_, size);
}

void OutputFile::write_through(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void OutputFile::publish() {
  write_through(buffer_);
  buffer_.clear();
  if (pending_ != nullptr) {
    // Some file systems tell of a full disk only now.
    if (fdatasync(descriptor_) != 0 && errno != EINVAL) fail(errno);
    if (rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
    *std::exchange(pending_, nullptr) = nullptr;
  }
}

void OutputFile::commit() {
  publish();
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
}

void OutputFile::discard() noexcept {
  if (descriptor_ >= 0) {
    close(std::exchange(descriptor_, -1));
    if (pending_ != nullptr) unlink(temporary_.c_str());
  }
  if (pending_ != nullptr) *std::exchange(pending_, nullptr) = nullptr;
}

void OutputFile::fail(int cause) {
  discard();
  throw Error({.code = "cannot-write",
               .message = fmt::format("cannot write {}: {}", path_.string(), std::generic_category().message(cause)),
               .hint = remedy_for(cause)});
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

void remove_pending_outputs() noexcept {
  for (const PendingSlot* slot = pending_slots; slot != nullptr; slot = slot->next) {
    if (const char* name = slot->name) unlink(name);
  }
}

}  // namespace limno
