#include "server/child_process.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

namespace limno::server {
namespace {

constexpr std::chrono::milliseconds look_at_child_every(50), time_for_child_to_end(15'000);

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> with_inherited(std::vector<std::string> settings) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry, name = inherited.substr(0, inherited.find('=') + 1);
    const auto replaces = [&](const std::string& setting) { return setting.starts_with(name); };
    if (std::ranges::none_of(settings, replaces)) settings.emplace_back(inherited);
  }
  return settings;
}

// Gives 0 or an errno.
int spawn_in_own_group(pid_t& id, char* const* command, char* const* environment, int input) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  sigset_t all, none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawnp(&id, command[0], &actions, &attributes, command, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

ChildProcess::ChildProcess(std::vector<std::string> command, std::vector<std::string> settings) {
  std::vector<std::string> environment = with_inherited(std::move(settings));
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  const int error = spawn_in_own_group(id_, pointers_to(command).data(), pointers_to(environment).data(), ends[1]);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  throw std::system_error(error, std::generic_category());
}

ChildProcess::~ChildProcess() {
  if (id_ != 0) {
    interrupt();
    finish();
  }
  close(socket_);
}

void ChildProcess::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::optional<std::string> ChildProcess::read_line(const std::atomic<bool>* cancel) {
  std::size_t end = 0;
  while ((end = unread_.find('\n')) == std::string::npos) {
    if (cancel != nullptr && *cancel) return std::nullopt;
    // Something that it started may keep the socket open.
    const bool ended = has_ended();
    pollfd waited{.fd = socket_, .events = POLLIN};
    if (poll(&waited, 1, static_cast<int>(look_at_child_every.count())) <= 0) {
      if (ended) return std::nullopt;
      continue;
    }
    std::array<char, 16'384> buffer{};
    const ssize_t size = recv(socket_, buffer.data(), buffer.size(), 0);
    if (size == 0 || (size < 0 && errno != EINTR)) return std::nullopt;
    if (size > 0) unread_.append(buffer.data(), static_cast<std::size_t>(size));
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

void ChildProcess::interrupt() const {
  if (id_ != 0) kill(-id_, SIGTERM);
}

bool ChildProcess::has_ended() const {
  siginfo_t state{};
  return waitid(P_PID, static_cast<id_t>(id_), &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0;
}

std::string ChildProcess::finish() {
  const auto limit = std::chrono::steady_clock::now() + time_for_child_to_end;
  while (!has_ended() && std::chrono::steady_clock::now() < limit) std::this_thread::sleep_for(look_at_child_every);
  kill(-id_, SIGKILL);
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return WIFSIGNALED(status) ? "signal " + std::to_string(WTERMSIG(status))
                             : "exit code " + std::to_string(WEXITSTATUS(status));
}

}  // namespace limno::server
