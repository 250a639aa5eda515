#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "limno/job.h"

namespace limno::server {

struct ServeOptions {
  std::filesystem::path workspace;           // an empty one is made where there is none
  std::string host = "127.0.0.1";            // the name or address to listen on
  std::optional<std::size_t> port;           // 0 for any; none for the usual one if it is free, else any
  std::vector<std::filesystem::path> allow;  // more folders that may be read
  std::optional<std::size_t> max_upload;     // in MB
  std::string spark;                         // the master that checks and discovery are submitted to; empty for none

  // Every job's threads, memory and clock. Its `cancel` stops the server.
  JobOptions job;
};

struct Listening {
  std::string url;  // with the token
  std::vector<std::filesystem::path> folders;
  bool loopback = true;

  std::string json() const;  // in one line
};

// Why the server could not start, or go on.
struct ServeFailure {
  std::string messages;  // for a person
  std::string json;
};

// Serves until it is cancelled. `announce` is called once connections are taken, and stops the server by saying false.
std::optional<ServeFailure> serve(const ServeOptions& options, const std::function<bool(const Listening&)>& announce);

}  // namespace limno::server
