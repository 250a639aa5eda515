#pragma once

#include <sys/types.h>

#include <atomic>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace limno::server {

// A program in a process group of its own. Its standard input is a socket, on which it also answers; all that it
// prints goes to the server's standard error. No shell is involved.
class ChildProcess {
 public:
  // `settings` are NAME=VALUE, and replace those of the server's environment. Throws std::system_error.
  ChildProcess(std::vector<std::string> command, std::vector<std::string> settings);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // What a program that has ended does not take is dropped.
  void send(std::string_view bytes) const;
  // Without its line break. None once the program has said all, or `cancel` is set.
  std::optional<std::string> read_line(const std::atomic<bool>* cancel);

  // Asks the group to stop.
  void interrupt() const;
  // Gives the program a while to end, kills what is left of its group, and says how it ended: "exit code 1".
  std::string finish();

 private:
  bool has_ended() const;

  pid_t id_ = 0;  // of the group too; it cannot be reused before `finish` has waited for it
  int socket_ = -1;
  std::string unread_;
};

}  // namespace limno::server
