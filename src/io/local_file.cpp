#include "io/local_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/confinement.h"
#include "base/diagnostic.h"

namespace limno {
namespace {

[[noreturn]] void fail(const std::string& name, std::string_view action, std::string hint) {
  const std::string cause = std::generic_category().message(errno);
  throw Error({.code = "unreadable-file",
               .message = fmt::format("{}: cannot {}: {}", name, action, cause),
               .hint = std::move(hint)});
}

[[noreturn]] void fail_to_read(const std::string& name) {
  fail(name, "read the file", "check that it exists and that you may read it");
}

[[noreturn]] void fail_to_copy(const std::string& name) {
  fail(name, "copy the stream to a temporary file", "set TMPDIR to a folder that has room");
}

class LocalFile final : public File {
 public:
  LocalFile(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override { close(descriptor_); }

  std::uint64_t size() const override { return size_; }

  std::size_t read_at(std::uint64_t offset, std::span<char> out) const override {
    out = out.first(offset < size_ ? std::min(out.size(), size_ - offset) : 0);
    for (std::size_t filled = 0; filled < out.size();) {
      const ssize_t count =
          pread(descriptor_, out.data() + filled, out.size() - filled, static_cast<off_t>(start_ + offset + filled));
      if (count < 0 && errno != EINTR) fail_to_read(name_);
      if (count == 0) {
        throw Error({.code = "unreadable-file",
                     .message = name_ + ": the file got shorter while it was being read",
                     .hint = "try again when nothing is writing to it"});
      }
      if (count > 0) filled += static_cast<std::size_t>(count);
    }
    return out.size();
  }

  // Takes what lies past the descriptor's position for the content. False if it cannot be read at any place.
  bool measure() {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) fail_to_read(name_);
    if (!S_ISREG(status.st_mode)) return false;
    const off_t position = std::clamp<off_t>(lseek(descriptor_, 0, SEEK_CUR), 0, status.st_size);
    start_ = static_cast<std::uint64_t>(position);
    size_ = static_cast<std::uint64_t>(status.st_size - position);
    return true;
  }

  // Waits in short turns, so that Ctrl-C is seen while a pipe is silent.
  std::size_t read_next(std::span<char> out, const Context& context) const {
    constexpr int turn_milliseconds = 100;
    for (;;) {
      context.check_cancelled();
      pollfd waiting{.fd = descriptor_, .events = POLLIN};
      if (poll(&waiting, 1, turn_milliseconds) <= 0) continue;
      const ssize_t count = read(descriptor_, out.data(), out.size());
      if (count >= 0) return static_cast<std::size_t>(count);
      if (errno != EINTR && errno != EAGAIN) fail_to_read(name_);
    }
  }

  void append(std::span<const char> bytes) {
    while (!bytes.empty()) {
      const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) fail_to_copy(name_);
      if (count < 0) continue;
      size_ += static_cast<std::uint64_t>(count);
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    }
  }

 private:
  int descriptor_;
  std::string name_;
  std::uint64_t start_ = 0, size_ = 0;
};

std::shared_ptr<LocalFile> temporary_file(const std::string& name) {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "limno-XXXXXX";
  errno = error.value();
  const int descriptor = error ? -1 : mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail_to_copy(name);
  unlink(path.c_str());
  return std::make_shared<LocalFile>(descriptor, name);
}

FilePtr adopt(int descriptor, const std::string& name, const Context& context) {
  if (descriptor < 0) fail_to_read(name);
  const auto file = std::make_shared<LocalFile>(descriptor, name);
  if (file->measure()) return file;
  const auto copy = temporary_file(name);
  Buffer<char> block(std::size_t{1} << 20U);
  while (const std::size_t count = file->read_next(block, context)) copy->append({block.data(), count});
  return copy;
}

}  // namespace

FilePtr open_local_file(const std::filesystem::path& path, const std::string& name, const Context& context) {
  require_allowed(path);
  return adopt(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), name, context);
}

FilePtr open_standard_input(const std::string& name, const Context& context) {
  require_unconfined(name);
  return adopt(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), name, context);
}

}  // namespace limno
