#pragma once

#include <filesystem>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostic.h"

// What a job with JobOptions::confine_to may read. The job's threads carry it, so no code can be reached without it.
// Ask before opening, listing or testing for a path that a user gave. No answer depends on whether an outside path
// exists.
namespace limno {

class Confinement {
 public:
  // Throws Error for one that is not a folder.
  explicit Confinement(std::span<const std::filesystem::path> folders);

  // Whether `path` leads into one of the folders, and not to a device, pipe or socket.
  bool allows(const std::filesystem::path& path) const;
  // `what` is the subject of the message.
  Diagnostic refusal(const std::string& what, const SourceRange& where) const;

  // Lets paths start from this folder and climb out of it. It has no link in it.
  void add_origin(const std::filesystem::path& folder) const;

 private:
  bool holds(const std::filesystem::path& real) const;
  bool may_climb_from(const std::filesystem::path& real) const;

  std::vector<std::filesystem::path> folders_;
  mutable std::mutex mutex_;
  mutable std::set<std::filesystem::path> origins_;
};

// While it lasts, this thread is confined so, or with null not at all. parallel_for passes that on to its workers.
class ConfinedThread {
 public:
  explicit ConfinedThread(const Confinement* confinement);
  ConfinedThread(const ConfinedThread&) = delete;
  ConfinedThread& operator=(const ConfinedThread&) = delete;
  ~ConfinedThread();

 private:
  const Confinement* outer_;
};

// That of this thread; null if it may read anything.
const Confinement* current_confinement();

bool is_allowed(const std::filesystem::path& path);

// These throw the Error "outside-folders". The second is for what is no file, such as "standard input".
void require_allowed(const std::filesystem::path& path, const SourceRange& where = {});
void require_unconfined(const std::string& what, const SourceRange& where = {});

}  // namespace limno
