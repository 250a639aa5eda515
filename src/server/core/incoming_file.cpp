#include "server/core/incoming_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>

namespace limno::server {
namespace {

constexpr std::string_view unfinished_prefix = ".upload-";

int rename_unless_taken(const char* from, const char* to) {
  const int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
  // NFS lacks the flag.
  return result != 0 && errno == EINVAL ? link(from, to) : result;
}

}  // namespace

IncomingFile::IncomingFile(const Paths& paths, std::filesystem::path file) : file_(std::move(file)) {
  const std::filesystem::path inner = file_.lexically_relative(paths.uploads.parent_path());
  if (inner.empty() || *inner.begin() == "..") {
    throw HttpError(403, "outside-folders", "an upload must lie under " + paths.uploads.string());
  }
  if (std::filesystem::exists(file_)) fail(EEXIST);
  std::random_device random;
  temporary_ = paths.uploads.parent_path() /
               (std::string(unfinished_prefix) + std::to_string(random()) + std::to_string(random()));
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail(errno);
  flock(descriptor_, LOCK_EX);  // tells another server that it is still being written
}

IncomingFile::~IncomingFile() {
  unlink(temporary_.c_str());
  close(descriptor_);
}

void IncomingFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void IncomingFile::finish() {
  if (fsync(descriptor_) != 0) fail(errno);
  std::filesystem::create_directories(file_.parent_path());
  if (rename_unless_taken(temporary_.c_str(), file_.c_str()) != 0) fail(errno);
  const int folder = open(file_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

void IncomingFile::fail(int error) const {
  const std::string name = file_.filename().string();
  if (error == EEXIST) {
    throw HttpError(409, "file-exists", "there is a file called " + name + " already", "upload it again");
  }
  throw HttpError(422, "cannot-write", "cannot write " + name + ": " + std::generic_category().message(error));
}

void remove_unfinished_uploads(const Paths& paths) {
  for (const auto& entry : std::filesystem::directory_iterator(paths.uploads.parent_path())) {
    if (!entry.path().filename().string().starts_with(unfinished_prefix)) continue;
    const int descriptor = open(entry.path().c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) continue;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) unlink(entry.path().c_str());
    close(descriptor);
  }
}

}  // namespace limno::server
