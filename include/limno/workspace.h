#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "limno/result.h"

// A workspace is a folder that holds rules, a copy of their data and the result, and keeps the result up to date at a
// cost that follows the change. One job at a time may change it, and any number may read it meanwhile.
// An empty path means "none". `examples` and `reports` are as in CheckOptions, and so is each Result.
namespace limno {

struct InitOptions {
  std::filesystem::path workspace;  // a folder that does not exist, or holds nothing but `files`
  std::filesystem::path rules;
  std::vector<Data> data;  // binds sources, or overrides their paths

  std::optional<std::size_t> examples;
  std::vector<std::filesystem::path> reports;

  JobOptions job;
};

// Makes a workspace and checks it. After any error there is none.
LIMNO_API Result init(const InitOptions& options);

struct UpdateOptions {
  std::filesystem::path workspace;

  // Files of rows, each under the name of its source. Together they are one transaction.
  std::vector<Data> inserts, deletes, upserts;
  // In place of those: JSON Lines of changes. A file is one transaction. A pipe, or "-" for standard input, is followed
  // to its end, and what has arrived is committed in batches.
  std::filesystem::path changes;
  // Called on the job's thread once each batch of a followed stream is durable, with its counts and no examples.
  std::function<void(const Result&)> on_batch;

  std::filesystem::path violations;  // gets those that were added and removed, as .jsonl, .csv or .parquet
  std::optional<std::size_t> examples;
  std::vector<std::filesystem::path> reports;

  JobOptions job;
};

// Changes the workspace's rows. A transaction that meets an error changes nothing.
LIMNO_API Result update(const UpdateOptions& options);

struct SyncOptions {
  std::filesystem::path workspace;
  std::vector<Data> data;  // paths for sources that are new or have moved; they are remembered
  bool retype = false;     // work out the sources' dialects and types again
  bool verify = false;     // test every stored checksum, and not only those of files that were touched

  // Where given, take in the changes of only these rules, and of only these stored sources. The others stay pending.
  std::optional<std::vector<std::string>> only, sources;

  std::filesystem::path violations;  // as in UpdateOptions
  std::optional<std::size_t> examples;
  std::vector<std::filesystem::path> reports;

  JobOptions job;
};

// Applies what changed in the source files and the rules since they were last read.
LIMNO_API Result sync(const SyncOptions& options);

struct StatusOptions {
  std::filesystem::path workspace;
  bool history = false;  // add each rule's violations at the latest commits

  std::optional<std::size_t> examples;
  std::vector<std::filesystem::path> reports;

  JobOptions job;
};

// The stored result, and what is pending. It reads no source.
LIMNO_API Result status(const StatusOptions& options);

}  // namespace limno
