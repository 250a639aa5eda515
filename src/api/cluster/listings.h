#pragma once

#include <memory>
#include <span>

#include "api/cluster/findings.h"
#include "io/table_writer.h"

// The frames that a job's findings can be listed as.
namespace limno::cluster::detect {

// Runs the driver's part of a listing.
Listing run_listing(const JobOptions& options, const std::function<Dataset(const Job&)>& list);

// Cluster::tabulate with these columns.
Dataset tabulate_as(Cluster& cluster, Dataset input, std::string_view task, std::span<const OutputColumn> columns);

// For that task: hands each batch to its output.
std::unique_ptr<TableWriter> open_frame_writer(Task& task, std::vector<OutputColumn> columns);

bool reads_graphs(const Agenda& agenda);

// The tasks.
void list_partition_violations(Task& task, const Agenda& agenda);
void list_rowless_violations(Task& task);
void list_suspect_counts(Task& task, const Agenda& agenda);

}  // namespace limno::cluster::detect
