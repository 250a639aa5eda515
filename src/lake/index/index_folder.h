#pragma once

#include <filesystem>
#include <optional>

#include "io/descriptor.h"
#include "lake/index/manifest.h"

namespace limno::lake {

// The folder of an index, held by its one writer.
class IndexFolder {
 public:
  // Takes an index, a missing or empty folder, or what a first build left unfinished. Throws Error for anything else.
  explicit IndexFolder(std::filesystem::path path);
  IndexFolder(const IndexFolder&) = delete;
  IndexFolder& operator=(const IndexFolder&) = delete;
  // Removes the segments that no manifest names, and a folder that it made in vain.
  ~IndexFolder();

  // Empty if there was none, or only a damaged one.
  const Manifest& manifest() const { return manifest_; }
  const std::optional<Diagnostic>& damage() const { return damage_; }

  // Replaces the manifest in one step, once the segments that it names are durable.
  void commit(Manifest manifest);

 private:
  void require_ours() const;
  void sweep() const;

  std::filesystem::path path_;
  bool is_new_ = false;
  bool in_doubt_ = false;  // whether the old manifest or the new one would survive a loss of power
  std::optional<FolderLock> lock_;
  Manifest manifest_;
  std::optional<Diagnostic> damage_;
};

}  // namespace limno::lake
