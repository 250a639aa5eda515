#include <algorithm>
#include <nlohmann/json.hpp>

#include "server/routes.h"

namespace limno::server {
namespace {

struct FolderEntry {
  std::string name;
  std::filesystem::path path;
  std::optional<std::uint64_t> size;  // none for a folder
};

Response listing_response(Json path, Json parent, const std::vector<FolderEntry>& entries) {
  constexpr std::size_t most_entries = 2000;
  Json shown = Json::array();
  for (std::size_t i = 0; i < std::min(entries.size(), most_entries); ++i) {
    const FolderEntry& entry = entries[i];
    shown.push_back({{"name", entry.name},
                     {"path", entry.path.string()},
                     {"kind", entry.size ? "file" : "folder"},
                     {"size", entry.size ? Json(*entry.size) : Json()}});
  }
  return json_response(
      {{"path", std::move(path)}, {"parent", std::move(parent)}, {"entries", shown}, {"total", entries.size()}});
}

bool may_be_listed(const Served& served, const std::filesystem::path& path) {
  try {
    served.readable(path);
    return true;
  } catch (const HttpError&) {
    return false;
  }
}

std::vector<FolderEntry> entries_of(const Served& served, const std::filesystem::path& folder) {
  std::error_code failure;
  const std::filesystem::directory_iterator all(folder, failure);
  if (failure) {
    throw HttpError(404, "not-found", "cannot list " + folder.string() + ": " + failure.message(),
                    "choose another folder");
  }
  std::vector<FolderEntry> entries;
  for (const std::filesystem::directory_entry& entry : all) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || (entry.is_symlink(failure) && !may_be_listed(served, entry.path()))) continue;
    if (entry.is_directory(failure)) {
      entries.push_back({name, entry.path(), std::nullopt});
    } else if (const std::uint64_t size = entry.file_size(failure); !failure) {
      entries.push_back({name, entry.path(), size});
    }
  }
  std::ranges::sort(entries, {}, [](const FolderEntry& entry) {
    return std::pair(entry.size.has_value(), std::string_view(entry.name));
  });
  return entries;
}

Response list_files(Served& served, const Request& request) {
  const std::string asked = request.query("path");
  if (asked.empty()) {
    std::vector<FolderEntry> roots;
    for (const std::filesystem::path& folder : served.paths().folders) {
      roots.push_back({folder.string(), folder, std::nullopt});
    }
    return listing_response({}, {}, roots);
  }
  std::filesystem::path folder = served.readable(asked);
  if (!folder.has_filename()) folder = folder.parent_path();
  const std::filesystem::path parent = folder.parent_path();
  const bool has_parent = parent != folder && may_be_listed(served, parent);
  return listing_response(folder.string(), has_parent ? Json(parent.string()) : Json(), entries_of(served, folder));
}

// One name that means only itself: no folder, wildcard, variable, Hive partition or hidden file. The end is kept, since
// it tells the format.
std::string safe_upload_name(std::string_view given) {
  constexpr std::size_t longest = 120;
  std::string name(given.substr(given.find_last_of("/\\") + 1));
  const auto is_continuation = [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; };
  // The JSON library turns bytes that are not UTF-8 into U+FFFD, and the answer must name the file exactly.
  name = Json::parse(Json(name).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
  while (name.size() > longest || (!name.empty() && is_continuation(name.front()))) {
    name.erase(0, name.size() > longest ? name.size() - longest : 1);
  }
  const auto is_odd = [](char c) {
    return static_cast<unsigned char>(c) < ' ' ||
           std::string_view("\x7F*?[]{}$=:\"'<>|`").find(c) != std::string_view::npos;
  };
  std::ranges::replace_if(name, is_odd, '_');
  name.erase(0, name.find_first_not_of("._-~ "));
  name.erase(name.find_last_not_of(". ") + 1);
  return name.empty() ? "upload" : name;
}

// Keeps a free name for an upload that is still arriving, so that another of the same name gets the next one.
class UploadName {
 public:
  UploadName(Served& served, const std::string& name) : taken_(served.state<Taken>()) {
    const std::size_t dot = std::min(name.find('.'), name.size());
    const std::scoped_lock lock(taken_.mutex);
    path_ = served.paths().uploads / name;
    for (int number = 2; is_taken(); ++number) {
      path_.replace_filename(name.substr(0, dot) + "-" + std::to_string(number) + name.substr(dot));
    }
    taken_.paths.push_back(path_);
  }
  UploadName(const UploadName&) = delete;
  UploadName& operator=(const UploadName&) = delete;
  ~UploadName() {
    const std::scoped_lock lock(taken_.mutex);
    std::erase(taken_.paths, path_);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  struct Taken {
    std::mutex mutex;
    std::vector<std::filesystem::path> paths;
  };

  bool is_taken() const {
    std::error_code ignored;
    return std::filesystem::exists(std::filesystem::symlink_status(path_, ignored)) ||
           std::ranges::count(taken_.paths, path_) > 0;
  }

  Taken& taken_;
  std::filesystem::path path_;
};

Response store_upload(Served& served, const Request& request) {
  const UploadName name(served, safe_upload_name(request.required_query("name")));
  const std::uint64_t size = request.save_upload(name.path());
  return json_response({{"name", name.path().filename().string()}, {"path", name.path().string()}, {"size", size}},
                       201);
}

}  // namespace

void add_files_routes(Routes& routes) {
  routes.get("/files", list_files);
  routes.upload("POST", "/uploads", store_upload);
}

}  // namespace limno::server
