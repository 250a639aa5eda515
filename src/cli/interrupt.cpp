#include "cli/interrupt.h"

#include <sys/time.h>

#include <csignal>

#include "cli/lost_pages.h"
#include "limno/job.h"

namespace limno::cli {
namespace {

constexpr suseconds_t grace_microseconds = 700'000;

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): a signal handler can reach nothing else
std::atomic<bool> interrupted = false;
std::atomic<int> caught_signal = 0;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

void set_handler(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  sigaction(signal, &action, nullptr);
}

void on_timeout(int /*signal*/) { end_if_interrupted(); }

void on_interrupt(int signal) {
  caught_signal = signal;
  if (interrupted.exchange(true)) return;
  set_handler(SIGALRM, on_timeout);
  const itimerval once{.it_value = {.tv_usec = grace_microseconds}};
  setitimer(ITIMER_REAL, &once, nullptr);
}

}  // namespace

const std::atomic<bool>& catch_interrupts() {
  set_handler(SIGPIPE, SIG_IGN);
  set_handler(SIGXFSZ, SIG_IGN);
  catch_lost_pages();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    // `nohup` and a shell's background jobs rely on an ignored signal staying ignored.
    if (inherited.sa_handler != SIG_IGN) set_handler(signal, on_interrupt);
  }
  return interrupted;
}

void end_if_interrupted() {
  if (!interrupted) return;
  abandon_outputs();
  set_handler(caught_signal, SIG_DFL);
  static_cast<void>(std::raise(caught_signal));
}

}  // namespace limno::cli
