#include "io/line_feed.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/confinement.h"
#include "base/diagnostic.h"
#include "io/csv/dialect.h"

namespace limno {
namespace {

constexpr std::size_t read_bytes = std::size_t{1} << 20U;
constexpr std::size_t most_batch_bytes = std::size_t{64} << 20U;
// So much at once comes from a writer that is only waiting for room in the pipe.
constexpr std::size_t backlog_bytes = std::size_t{32} << 10U;
constexpr int backlog_milliseconds = 3;
constexpr int feed_wait_milliseconds = 100;

int open_feed(const std::string& location) {
  if (location == "-") {
    require_unconfined("standard input");
    return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  }
  require_allowed(location);
  return open(location.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

}  // namespace

LineFeed::LineFeed(const std::string& location, const Context& context)
    : name_(location == "-" ? "standard input" : location), context_(context), descriptor_(open_feed(location)) {
  struct stat status{};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) fail();
  is_file_ = location != "-" && S_ISREG(status.st_mode);
  // A larger pipe lets more arrive during a commit. It does no harm if that is refused.
  if (S_ISFIFO(status.st_mode)) fcntl(descriptor_, F_SETPIPE_SZ, static_cast<int>(read_bytes));
}

LineFeed::~LineFeed() { close(descriptor_); }

void LineFeed::fail() const {
  throw Error({.code = "unreadable-file",
               .message = fmt::format("{}: cannot read the file: {}", name_, std::generic_category().message(errno)),
               .hint = "check that it exists and that you may read it"});
}

bool LineFeed::read_more(int milliseconds) {
  context_.check_cancelled();
  pollfd waiting{.fd = descriptor_, .events = POLLIN};
  if (ended_ || poll(&waiting, 1, milliseconds) <= 0) return false;
  const std::size_t known = bytes_.size();
  bytes_.reserve(known + read_bytes);
  const ssize_t count = read(descriptor_, bytes_.data() + known, read_bytes);
  if (count < 0 && errno != EINTR && errno != EAGAIN) fail();
  if (count < 0) return false;
  bytes_.resize(known + static_cast<std::size_t>(count));
  ended_ = count == 0;
  if (ended_ && whole_ < known) bytes_.push_back('\n');
  const std::size_t end = std::string_view(bytes_.data() + known, bytes_.size() - known).rfind('\n');
  if (end != std::string_view::npos) whole_ = known + end + 1;
  return !ended_;
}

Buffer<char> LineFeed::next() {
  while (!ended_ && (whole_ == 0 || is_file_)) {
    if (bytes_.size() - whole_ > csv::max_row_bytes) {
      throw Error({.code = "limit",
                   .message = name_ + ": a line is longer than 64 MiB, which is the limit",
                   .hint = "put each change on a line of its own"});
    }
    read_more(feed_wait_milliseconds);
  }
  while (bytes_.size() < most_batch_bytes && read_more(bytes_.size() >= backlog_bytes ? backlog_milliseconds : 0)) {
  }
  Buffer<char> lines = std::move(bytes_);
  bytes_ = Buffer<char>::copy_of({lines.data() + whole_, lines.size() - whole_});
  lines.resize(std::exchange(whole_, 0));
  return lines;
}

}  // namespace limno
