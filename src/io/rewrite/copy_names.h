#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "io/part.h"

namespace limno::rewrite {

// Where a source's copies go, within the output folder.
struct Placement {
  std::filesystem::path root;                // the one file, or the folder of all
  std::string pattern;                       // picks them out of that folder, if the source is a glob
  std::vector<std::filesystem::path> files;  // as the source's
};

// A file keeps its name, and a folder or glob its last folder with all below it. `key=value` folders above those are
// kept too, since they give columns. Throws NotRewritable for a name that would lead out of the folder.
Placement place_files(const ReadRequest& request, std::span<const FileEntry> files);

// Fit to be one step of a path.
std::string safe_name(std::string name);

// Gives out the names at the top of the output folder. Letter case does not tell two apart, as on some disks.
class TopNames {
 public:
  // Announces a path that `folder_for` will be asked about.
  void expect(const std::filesystem::path& path);
  void give_up(const std::filesystem::path& path);
  // Nothing if `path` can have its first name to itself, and otherwise a new folder that is named after `source`.
  std::filesystem::path folder_for(const std::filesystem::path& path, const std::string& source);

 private:
  std::map<std::string, std::size_t> claims_;
};

}  // namespace limno::rewrite
