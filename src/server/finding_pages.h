#pragma once

#include <cstdint>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "server/routes.h"

namespace limno::server {

// Pages through a findings file of JSON Lines, and holds only where each line starts. The file stays open, so a later
// one of the same name does not disturb it.
class FindingPages {
 public:
  struct Choice {
    std::string target, finding;  // empty for any
    std::uint64_t cause = 0;      // the finding that they wait on; 0 for the root causes
  };

  explicit FindingPages(const std::filesystem::path& file);

  // [{target, finding, count, blocks}] of the root causes.
  Json groups() const;

  // {total, findings}. Those that block most come first.
  Json page(const Choice& choice, std::uint64_t offset, std::uint64_t limit) const;

 private:
  struct Group {
    std::string target, finding;
    std::uint64_t count = 0, blocks = 0;
  };
  struct Line {
    std::streamoff start = 0;
    std::uint64_t blocks = 0;
    std::size_t group = 0;
  };

  mutable std::mutex reading_;
  mutable std::ifstream file_;
  std::vector<Group> groups_;
  std::map<std::uint64_t, std::vector<Line>> by_cause_;
};

}  // namespace limno::server
