#include "learn/model_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <thread>

#include "base/confinement.h"
#include "base/diagnostic.h"
#include "base/text.h"
#include "io/local_file.h"
#include "io/location.h"
#include "learn/download.h"
#include "learn/user_settings.h"
#include "learn/weight_files.h"

namespace limno {
namespace {

namespace fs = std::filesystem;

constexpr std::array onnx_files{"onnx/model.onnx", "model.onnx"};
constexpr std::array settings_files{"config.json", "tokenizer_config.json", "sentence_bert_config.json", "modules.json",
                                    "1_Pooling/config.json"};
constexpr std::string_view folder_advice = "give the path of a folder with its tokenizer.json and model.onnx instead";

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// It cannot start with a dot or hold a slash, so it stays within the cache and within the hub's address.
bool is_plain_name(std::string_view name) {
  constexpr std::size_t longest = 96;
  const auto allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '-' ||
           c == '.';
  };
  return !name.empty() && name.size() <= longest && name[0] != '.' && std::ranges::all_of(name, allowed);
}

bool is_hub_name(std::string_view name) {
  const std::size_t slash = name.find('/');
  return slash != std::string_view::npos && is_plain_name(name.substr(0, slash)) &&
         is_plain_name(name.substr(slash + 1));
}

// While it lasts, no other process fetches the same model. Its folder is cleared before and after.
class Staging {
 public:
  Staging(const fs::path& target, const Context& context)
      : folder_(target.parent_path() / ("." + target.filename().string() + ".partial")) {
    fs::create_directories(target.parent_path());
    const fs::path lock = fs::path(folder_).replace_extension("lock");
    descriptor_ = open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) throw fs::filesystem_error("open", lock, {errno, std::generic_category()});
    try {
      while (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        context.check_cancelled();
        context.progress("waiting for another download of the model", 0, 0);
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
      }
      fs::remove_all(folder_);
    } catch (...) {
      close(descriptor_);
      throw;
    }
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
    close(descriptor_);
  }
  const fs::path& folder() const { return folder_; }

 private:
  fs::path folder_;
  int descriptor_ = -1;
};

class HubModel {
 public:
  HubModel(std::string name, const Context& context)
      : name_(std::move(name)),
        endpoint_(environment_variable("HF_ENDPOINT")),
        token_(environment_variable("HF_TOKEN")),
        context_(context) {
    if (endpoint_.empty()) endpoint_ = "https://huggingface.co";
    while (endpoint_.ends_with('/')) endpoint_.pop_back();
    if (!endpoint_.starts_with("https://") && !endpoint_.starts_with("http://")) {
      fail("HF_ENDPOINT does not start with https:// or http://", "correct it, or unset it");
    }
    if (std::ranges::any_of(token_, [](char c) { return c <= ' ' || c > '~'; })) {
      fail("HF_TOKEN holds characters that no token has", "correct it, or unset it");
    }
  }

  void fetch_into(const fs::path& folder) const {
    const auto fetch = [&](const std::string& file) { return fetch_file(file, folder); };
    if (!fetch("tokenizer.json") && !fetch("vocab.txt")) {
      fail("there is no such model, or it has neither tokenizer.json nor vocab.txt",
           "check the name; a folder's path is taken from the rules file");
    }
    for (const char* file : settings_files) fetch(file);
    for (const char* file : onnx_files) {
      if (!fetch(file)) continue;
      for (const std::string& name : weight_files(folder / file, context_)) {
        if (is_plain_name(name)) fetch(fs::path(file).replace_filename(name).string());
      }
      return;
    }
    fail("it has neither onnx/model.onnx nor model.onnx",
         "name an ONNX export of it, such as Xenova/all-MiniLM-L6-v2, or export it to a folder yourself");
  }

 private:
  // Whether the model has such a file.
  bool fetch_file(const std::string& file, const fs::path& folder) const {
    const DownloadResult result = download({.url = fmt::format("{}/{}/resolve/main/{}", endpoint_, name_, file),
                                            .token = token_,
                                            .target = folder / file,
                                            .step = "fetching " + name_},
                                           context_);
    if (result.status == 404) return false;
    if (result.status == 401 || result.status == 403) {
      fail(result.failure, "check the name; for a private or gated model, set HF_TOKEN to a token that may read it");
    }
    if (!result.failure.empty()) {
      fail(result.failure, fmt::format("it is fetched only once, so run this again when online (HF_ENDPOINT, "
                                       "HTTPS_PROXY and SSL_CERT_FILE apply), or {}",
                                       folder_advice));
    }
    // A proxy's login page must not stay in the cache as if it were the model.
    const std::string head = Input(file, open_local_file(folder / file, file, context_)).head(64);
    if (head.empty() || ascii_lower(trimmed(head)).starts_with("<!doctype") ||
        ascii_lower(trimmed(head)).starts_with("<html")) {
      fail(fmt::format("the server sent {} for {}", head.empty() ? "nothing" : "a web page", file),
           "check HF_ENDPOINT, and whether a proxy asks for a login");
    }
    return true;
  }

  [[noreturn]] void fail(std::string_view cause, std::string hint) const {
    throw Error(
        {.code = "model-download",
         .message = fmt::format("cannot fetch the model '{}' from {}: {}", name_, without_secrets(endpoint_), cause),
         .hint = std::move(hint)});
  }

  std::string name_, endpoint_, token_;
  const Context& context_;
};

bool is_offline() {
  const std::string value = ascii_lower(environment_variable("HF_HUB_OFFLINE"));
  return value == "1" || value == "true" || value == "yes" || value == "on";
}

fs::path cached_model(const std::string& name, const Context& context) {
  require_unconfined(fmt::format("the model '{}' from the hub", name));
  const auto no_cache = [&](std::string_view cause) {
    return Error({.code = "model-download",
                  .message = fmt::format("cannot keep the model '{}': {}", name, cause),
                  .hint = fmt::format("set LIMNO_CACHE to a folder that you may write to, or {}", folder_advice)});
  };
  const auto cache = cache_folder();
  if (!cache) throw no_cache("there is no cache folder, as HOME is not set");
  fs::path target = *cache / "models" / name;
  if (is_folder(target)) return target;
  if (is_offline()) {
    throw Error({.code = "model-download",
                 .message = fmt::format("the model '{}' is not in {}, and HF_HUB_OFFLINE forbids fetching it", name,
                                        (*cache / "models").string()),
                 .hint = fmt::format("run this once online without HF_HUB_OFFLINE, or {}", folder_advice)});
  }
  const HubModel model(name, context);
  try {
    const Staging staging(target, context);
    if (is_folder(target)) return target;
    model.fetch_into(staging.folder());
    fs::rename(staging.folder(), target);
  } catch (const fs::filesystem_error& error) {
    throw no_cache(fmt::format("{}: {}", error.path1().string(), error.code().message()));
  }
  return target;
}

}  // namespace

fs::path find_model_folder(const std::string& name, const fs::path& base, const Context& context) {
  fs::path local = base / name;
  require_allowed(local);
  if (!name.empty() && is_folder(local)) return local;
  std::error_code ignored;
  if (fs::is_regular_file(local, ignored)) {
    throw Error({.code = "bad-model",
                 .message = fmt::format("expected a model's folder, but {} is a file", local.string()),
                 .hint = "name the folder that holds tokenizer.json and model.onnx"});
  }
  // Where `models` is a folder, "models/typo" is a slip, and no reason to ask the hub.
  if (is_hub_name(name) && !is_folder(local.parent_path())) return cached_model(name, context);
  throw Error(
      {.code = "missing-model",
       .message = fmt::format("there is no model at '{}'", without_secrets(is_url(name) ? name : local.string())),
       .hint = "give a path from the rules file's folder, or a Hugging Face name such as Xenova/all-MiniLM-L6-v2"});
}

fs::path find_onnx_file(const fs::path& folder) {
  for (const char* file : onnx_files) {
    require_allowed(folder / file);
    std::error_code ignored;
    if (fs::is_regular_file(folder / file, ignored)) return folder / file;
  }
  throw Error({.code = "bad-model",
               .message = fmt::format("{} holds neither model.onnx nor onnx/model.onnx", folder.string()),
               .hint = "export the model to ONNX under one of these names"});
}

}  // namespace limno
