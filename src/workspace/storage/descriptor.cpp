#include "workspace/storage/descriptor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace limno::storage {

Error file_error(const std::filesystem::path& path, std::string_view action, int cause) {
  const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  const bool barred = cause == EACCES || cause == EPERM || cause == EROFS;
  return Error(
      {.code = "workspace-io",
       .message = fmt::format("{}: cannot {}: {}", path.string(), action, std::generic_category().message(cause)),
       .hint = full     ? "make room on the disk, and run the command again"
               : barred ? "check the permissions of the workspace's folder and files"
                        : "check the path and the disk, and run the command again"});
}

Descriptor::Descriptor(std::filesystem::path path, int flags)
    : path_(std::move(path)), number_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) throw file_error(path_, (flags & O_CREAT) != 0 ? "write" : "open", errno);
}

Descriptor::~Descriptor() { ::close(number_); }

void Descriptor::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw file_error(path_, "write", errno);
    if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
}

void Descriptor::sync() const {
  // Some file systems cannot sync a folder, and have no need to.
  if (::fsync(number_) != 0 && errno != EINVAL) throw file_error(path_, "write", errno);
}

void sync_folder(const std::filesystem::path& folder) { Descriptor(folder, O_RDONLY | O_DIRECTORY).sync(); }

}  // namespace limno::storage
