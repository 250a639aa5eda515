#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "limno/result.h"
#include "limno/unstable/cluster.h"

// The jobs that run on a cluster. Like the others they tell of bad rules, data and options in a Result, and do not
// throw.
namespace limno::cluster {

// For benchmarks and tests. No answer depends on it.
struct Tactics {
  bool split = true;           // cut heavy blocks
  bool force_split = false;    // cut blocks however light they are
  bool single_shuffle = true;  // else each rule has a shuffle of its own
  bool copy_small = true;      // else subqueries on small tables are answered as those on large ones are
};

struct CheckJob {
  std::filesystem::path rules;
  std::vector<Data> data;         // a location may be one of the cluster's frames
  std::vector<std::string> only;  // the rules to run; empty for all

  // A source with no key has its deleted rows found by all their values. With this such a source is read whole at
  // once. Without it, the first update that deletes from one starts by checking again.
  bool for_updates = false;

  std::optional<std::size_t> examples;         // as in CheckOptions
  std::vector<std::filesystem::path> reports;  // written by the driver
  Tactics tactics;
  JobOptions job;
};

struct UpdateJob {
  std::vector<Data> inserts, deletes;  // paths or frames, each under the name of its source; deletes come first

  std::optional<std::size_t> examples;
  std::vector<std::filesystem::path> reports;
  JobOptions job;
};

// Of all rules together.
struct Figures {
  std::uint64_t blocks = 0;        // that were dealt to partitions
  std::uint64_t split = 0;         // blocks that were cut from heavy ones
  std::uint64_t rows_shipped = 0;  // a row counts once for each partition that it went to
};

// What a job leaves on the cluster: its rows, and all that is needed to go on from them. It never changes, and serves
// only with the Cluster that made it.
struct Findings;

struct Run {
  Result result;  // that of `check`; of an update, with what a workspace's adds
  Figures figures;
  std::shared_ptr<const Findings> findings;  // null if the job ended early
};

// Finds the violations of the rules. A rule that cannot be evaluated or distributed does not stop the others.
LIMNO_API Run check(Cluster& cluster, const CheckJob& job);

// Inserts and deletes rows, and ships only those that the change can affect. `earlier` is from a check or an update,
// and stays as it is. A change that meets an error has no findings.
LIMNO_API Run update(Cluster& cluster, const Findings& earlier, const UpdateJob& job);

struct Listing {
  Result result;                 // errors alone
  std::optional<Dataset> frame;  // from Cluster::tabulate; none after an error
};

// The columns of a `violations` file. Those of an update are the ones that came and went, with `change`. Nothing is
// listed until the frame is used.
LIMNO_API Listing violations(Cluster& cluster, const Findings& findings, const JobOptions& job);

// source, row, line, column, value, violations, rules: each cell or triple that is in a violation, as
// `limno suspects --rank count` counts them. After an update this takes a check of all the rows.
LIMNO_API Listing suspects(Cluster& cluster, const Findings& findings, const JobOptions& job);

}  // namespace limno::cluster
