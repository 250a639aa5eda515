#pragma once

#include <filesystem>

#include "server/routes.h"
#include "server/serve.h"

namespace limno::server {

// A job's error that keeps the server from starting.
struct StartFailure : std::exception {
  explicit StartFailure(Result failed) : result(std::move(failed)) {}
  Result result;
};

// Makes the workspace if there is none, and its folders for files. Throws HttpError or StartFailure.
Paths prepare_folders(const ServeOptions& options);

// As Served::readable.
std::filesystem::path within_folders(const Paths& paths, const std::filesystem::path& path);

}  // namespace limno::server
