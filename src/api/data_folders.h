#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "limno/job.h"
#include "rules/sources.h"

// A folder as DATA, where its files are the data of several sources.
namespace limno {

constexpr std::string_view changes_file = "changes.csv";

// Whether `repair` left its mark there, so that its list of changes is no data.
bool is_repair_folder(const std::filesystem::path& folder);

// The files and folders in `data` that are named as one of the sources, or as its path, each under that source's name.
// None if `data` is no such folder, and so is the data of one source or of none.
std::vector<Data> data_in_folder(const Data& data, std::span<const SourceNeed> sources);

// How to read `location`, if it is a copy that `repair` had to write in another format, which the options of `original`
// do not fit.
std::optional<ReadOptions> options_for_copy(const std::string& location, const SourceSpec& original);

}  // namespace limno
