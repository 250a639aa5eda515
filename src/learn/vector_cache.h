#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "learn/sqlite.h"
#include "learn/vectors.h"

namespace limno {

// One model's vectors, by their exact text, in a SQLite file that docs/models.md describes. Vectors can always be
// computed again, so nothing here fails: a damaged file is started afresh, and one that is newer, busy, full or not
// writable is used as far as it can be. For one thread at a time; any number of threads and processes may each have
// their own.
class VectorCache {
 public:
  // With an empty path, it holds nothing and keeps nothing.
  explicit VectorCache(std::filesystem::path file);
  VectorCache(const VectorCache&) = delete;
  VectorCache& operator=(const VectorCache&) = delete;

  // For each i of `wanted`, sets vectors[i] to that of texts[i]. Returns those that it does not hold.
  std::vector<std::size_t> load(std::span<const std::string_view> texts, std::span<const std::size_t> wanted,
                                Vectors& vectors);
  void store(std::span<const std::string_view> texts, std::span<const std::size_t> which, const Vectors& vectors);

 private:
  void open();
  void recover(bool damaged);

  std::filesystem::path file_;
  std::optional<sqlite::Database> database_;
  bool renewed_ = false;
};

}  // namespace limno
