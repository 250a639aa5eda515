#include "io/descriptor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <tuple>
#include "base/confinement.h"

namespace limno {
namespace {

std::string this_process() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return fmt::format("process {} on {}", ::getpid(), host.data());
}

int open_if_allowed(const std::filesystem::path& path, int flags) {
  require_allowed(path);
  return ::open(path.c_str(), flags | O_CLOEXEC, 0666);
}

}  // namespace

Error file_error(FolderKind kind, const std::filesystem::path& path, std::string_view action, int cause) {
  const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  const bool barred = cause == EACCES || cause == EPERM || cause == EROFS;
  return Error(
      {.code = fmt::format("{}-io", kind.noun),
       .message = fmt::format("{}: cannot {}: {}", path.string(), action, std::generic_category().message(cause)),
       .hint = full     ? "make room on the disk, and run the command again"
               : barred ? fmt::format("check the permissions of the {}'s folder and files", kind.noun)
                        : "check the path and the disk, and run the command again"});
}

OpenFile::OpenFile(FolderKind kind, std::filesystem::path path, int flags)
    : kind_(kind), path_(std::move(path)), number_(open_if_allowed(path_, flags)) {
  if (number_ < 0) throw file_error(kind_, path_, (flags & O_CREAT) != 0 ? "write" : "open", errno);
}

OpenFile::~OpenFile() { ::close(number_); }

void OpenFile::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw file_error(kind_, path_, "write", errno);
    if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
}

void OpenFile::read_at(std::uint64_t offset, std::span<std::byte> out) const {
  for (std::size_t filled = 0; filled < out.size();) {
    const ssize_t count =
        ::pread(number_, out.data() + filled, out.size() - filled, static_cast<off_t>(offset + filled));
    if (count == 0 || (count < 0 && errno != EINTR)) throw file_error(kind_, path_, "read", count == 0 ? EIO : errno);
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
}

void OpenFile::sync() const {
  // Some file systems cannot sync a folder, and have no need to.
  if (::fsync(number_) != 0 && errno != EINVAL) throw file_error(kind_, path_, "write", errno);
}

FolderLock::FolderLock(FolderKind kind, const std::filesystem::path& folder, std::string_view file_name)
    : file_(kind, folder / file_name, O_RDWR | O_CREAT | O_NOFOLLOW) {
  const bool taken = ::flock(file_.get(), LOCK_EX | LOCK_NB) != 0;
  if (taken && errno != EWOULDBLOCK) throw file_error(kind, folder / file_name, "lock", errno);
  // A first writer that fails removes the file, and a lock on that one would keep nobody out.
  if (struct stat status{}; taken || (::fstat(file_.get(), &status) == 0 && status.st_nlink == 0)) {
    std::array<char, 320> holder{};
    const bool named = ::read(file_.get(), holder.data(), holder.size() - 1) > 0;
    throw Error({.code = fmt::format("{}-locked", kind.noun),
                 .message = fmt::format("{} is locked: {} is writing to it", folder.string(),
                                        named ? holder.data() : "another process"),
                 .hint = fmt::format("{} {} has one writer at a time: wait for that one to end, or stop it",
                                     kind.article, kind.noun)});
  }
  // The name is a courtesy, so a full disk does not matter yet.
  const std::string name = this_process();
  std::ignore = ::ftruncate(file_.get(), 0);
  std::ignore = ::write(file_.get(), name.data(), name.size());
}

FolderLock::~FolderLock() { std::ignore = ::ftruncate(file_.get(), 0); }

}  // namespace limno
