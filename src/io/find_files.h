#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/part.h"

namespace limno {

// The files of a source, in name order: at least one. A note names what a folder holds that is not data.
std::vector<FileEntry> find_files(const ReadRequest& request, std::vector<SourceNote>& notes);

// One of those again, perhaps in another process, without listing the others.
FileEntry found_file(const ReadRequest& request, const std::string& name, std::uint64_t size);

// Throws Error if the job is confined, and the location is anything but a path in its folders.
void require_allowed_source(const SourceSpec& spec);

// How sure its name makes it that a file holds data.
enum class Likelihood : std::uint8_t { unlikely, possible, sure };
Likelihood likelihood_of(std::string_view file);

// Such as .git, _SUCCESS, _delta_log and Excel's ~$lock files.
bool is_hidden(const std::string& name);

// In lower case, and before any that stands for compression: "csv" for a.CSV.gz.
std::string data_extension(std::string_view file);
bool is_delimited_text_extension(std::string_view extension);
bool is_named_as_graph(std::string_view file);

// The key and value of each `key=value` folder in a file's name. A null is empty.
std::vector<std::pair<std::string, std::string>> hive_partitions(std::string_view file);

}  // namespace limno
