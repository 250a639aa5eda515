#include "cli/lost_pages.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "limno/job.h"

namespace limno::cli {
namespace {

using Line = std::array<char, 4352>;

// A line of the map is "BEGIN-END … /PATH".
std::string_view file_if_holding(std::string_view line, std::uintptr_t address) {
  std::uintptr_t begin = 0, end = 0;
  const char* const stop = line.data() + line.size();
  const char* const dash = std::from_chars(line.data(), stop, begin, 16).ptr;
  if (dash != stop) std::from_chars(dash + 1, stop, end, 16);
  const std::size_t path = line.find('/');
  return address >= begin && address < end && path != std::string_view::npos ? line.substr(path) : "";
}

// It allocates nothing, as it runs in a signal handler.
std::string_view file_mapped_at(std::uintptr_t address, Line& line) {
  const int map = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  for (std::size_t size = 0; size < line.size() && read(map, &line[size], 1) == 1;) {
    if (line[size++] != '\n') continue;
    if (const auto file = file_if_holding({line.data(), size - 1}, address); !file.empty()) return file;
    size = 0;
  }
  return {};
}

void on_lost_page(int signal, siginfo_t* about, void* /*context*/) {
  static std::atomic<bool> reported = false;
  while (reported.exchange(true)) pause();
  Line line;
  const auto file =
      about->si_code == BUS_ADRERR ? file_mapped_at(reinterpret_cast<std::uintptr_t>(about->si_addr), line) : "";
  abandon_outputs();
  if (file.empty()) {
    std::ignore = std::signal(signal, SIG_DFL);
    std::ignore = std::raise(signal);
    return;
  }
  const std::string_view cause = " is damaged: it was cut short while in use, or the disk failed\n";
  for (const std::string_view part : {std::string_view("error: "), file, cause}) {
    std::ignore = write(STDERR_FILENO, part.data(), part.size());
  }
  _exit(2);
}

}  // namespace

void catch_lost_pages() {
  struct sigaction action{};
  action.sa_sigaction = on_lost_page;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace limno::cli
