#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Every other symbol of the library is hidden.
#define LIMNO_API __attribute__((visibility("default")))

namespace limno {

// Such as "0.1.0".
LIMNO_API std::string_view version();

struct Progress {
  std::string_view step;  // for people, such as "reading tax"; valid only during the call
  std::uint64_t done = 0;
  std::uint64_t total = 0;  // 0 when it is not known
};

class Lent;

// What every job takes. A job runs on the calling thread, with the help of others, and keeps no reference to its
// options once it returns. Any number of jobs may run at once.
struct JobOptions {
  unsigned threads = 0;  // 0 for one on each core
  std::string memory;    // a budget such as "512MB"; empty for most of what the machine has
  std::string now;       // the timestamp that `now()` gives; empty for the clock's

  // Set it from any thread, or from a signal handler, to stop the job. The caller owns it.
  const std::atomic<bool>* cancel = nullptr;

  // Called from any of the job's threads, one call at a time. It should return quickly.
  std::function<void(const Progress&)> on_progress;

  // For rules and paths from someone who is not trusted. Unless this is empty, the job reads only files under these
  // folders, after links are followed: no URL, database, model hub, standard input or environment variable.
  std::vector<std::filesystem::path> confine_to;

  // Tables, rules and models that are in memory and not in files: see lent.h. The caller owns it.
  const Lent* lent = nullptr;
};

// Removes the temporary files of all running jobs. For a signal handler that is about to end the process.
LIMNO_API void abandon_outputs() noexcept;

// Data for a source.
struct Data {
  std::string name;      // of the source; empty to name it after the location's stem
  std::string location;  // a file, folder, glob or URL, or "-" for standard input
};

// Reads `PATH` or `NAME=PATH`. A path that exists, such as `day=1/a.csv`, is never taken apart.
LIMNO_API Data data_from_argument(std::string_view argument);

}  // namespace limno
