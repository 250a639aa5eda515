#include "io/own_libraries.h"

#include <dlfcn.h>

#include <string_view>

namespace limno {
namespace {

// Packages put this before the name of each library that they carry.
constexpr std::string_view carried_prefix = "limno-";

std::filesystem::path find_own_folder() {
  Dl_info self{};
  const bool named = dladdr(carried_prefix.data(), &self) != 0 && self.dli_fname != nullptr;
  // For a program, the name is only its first argument.
  const bool shared = named && std::string_view(self.dli_fname).find(".so") != std::string_view::npos;
  std::error_code error;
  return std::filesystem::canonical(shared ? self.dli_fname : "/proc/self/exe", error).parent_path();
}

// Found at start-up, since the loader's path may be relative to a working folder that the process later leaves.
const std::filesystem::path own_folder = find_own_folder();

}  // namespace

std::optional<std::filesystem::path> own_library(const std::string& name) {
  if (own_folder.empty()) return std::nullopt;
  for (const auto& path : {own_folder / name, own_folder / "limno" / name}) {
    if (std::error_code error; std::filesystem::exists(path, error)) return path;
  }
  return std::nullopt;
}

void* open_library(const std::string& name) {
  const auto carried = own_library(std::string(carried_prefix) + name);
  return dlopen(carried ? carried->c_str() : name.c_str(), RTLD_LAZY | RTLD_LOCAL);
}

}  // namespace limno
