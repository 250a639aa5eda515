// Counts the calls that change anything under FAULT_FOLDER, and makes number FAULT_AT go wrong in the way FAULT says:
//   error   it fails with EIO
//   full    it fails with ENOSPC, and so does each later one that needs room
//   kill    the process is killed first, after half of a write
// Each call is a line of FAULT_LOG.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

#define REAL(name) reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name))

namespace {

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string path_of(int descriptor) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
}

std::string path_of(const char* path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored);
}

void record(const std::string& line) {
  const long log = syscall(SYS_openat, AT_FDCWD, setting("FAULT_LOG").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  if (log < 0) return;
  syscall(SYS_write, log, line.data(), line.size());
  syscall(SYS_close, log);
}

enum class Room { needed, not_needed };

template <typename Call, typename Half = void (*)()>
auto attempt(const char* name, const std::string& path, Room room, Call call, Half half = [] {}) -> decltype(call()) {
  static std::atomic<long> calls = 0;
  const std::string folder = setting("FAULT_FOLDER"), fault = setting("FAULT");
  if (folder.empty() || !path.starts_with(folder)) return call();
  record(name + (" ." + path.substr(folder.size())) + "\n");
  const long number = ++calls, chosen = std::strtol(setting("FAULT_AT").c_str(), nullptr, 10);
  if (fault == "kill" && number == chosen) {
    half();
    std::raise(SIGKILL);
  }
  const bool full = fault == "full" && (number == chosen || (number > chosen && room == Room::needed));
  if (!full && (fault != "error" || number != chosen)) return call();
  errno = full ? ENOSPC : EIO;
  return -1;
}

int open_file(const char* path, int flags, va_list rest) {
  const mode_t mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  const auto call = [&] { return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode)); };
  return (flags & O_CREAT) != 0 ? attempt("create", path_of(path), Room::needed, call) : call();
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int file = open_file(path, flags, rest);
  va_end(rest);
  return file;
}
int open64(const char* path, int flags, ...) __attribute__((alias("open")));

ssize_t write(int file, const void* bytes, size_t size) {
  const auto write_some = [=](size_t some) { return REAL(write)(file, bytes, some); };
  return attempt("write", path_of(file), Room::needed, [&] { return write_some(size); }, [&] { write_some(size / 2); });
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  const auto write_some = [=](size_t some) { return REAL(pwrite)(file, bytes, some, offset); };
  return attempt("write", path_of(file), Room::needed, [&] { return write_some(size); }, [&] { write_some(size / 2); });
}
ssize_t pwrite64(int file, const void* bytes, size_t size, off_t offset) { return pwrite(file, bytes, size, offset); }

// The log shows that a sync was asked for. No test can tell whether it was done, and it is slow.
int fsync(int file) {
  return attempt("sync", path_of(file), Room::not_needed, [] { return 0; });
}
int fdatasync(int file) { return fsync(file); }

int rename(const char* from, const char* to) noexcept {
  return attempt("rename", path_of(to), Room::needed, [&] { return REAL(rename)(from, to); });
}

int unlink(const char* path) noexcept {
  const auto call = [&] { return REAL(unlink)(path); };
  return access(path, F_OK) == 0 ? attempt("unlink", path_of(path), Room::not_needed, call) : call();
}

int mkdir(const char* path, mode_t mode) noexcept {
  return attempt("mkdir", path_of(path), Room::needed, [&] { return REAL(mkdir)(path, mode); });
}
}
#pragma GCC visibility pop
