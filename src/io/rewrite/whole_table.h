#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "io/rewrite/rewrite.h"

// The copy of a source whose own format cannot be edited: all its rows in one file of the nearest format that can.
namespace limno::rewrite {

// ".csv", ".nt" or ".nq"
std::string_view nearest_extension(const Table& table);

// `edits` are by row.
void write_whole_table(const Table& table, std::span<Edit* const> edits, const std::filesystem::path& target,
                       const Context& context);

// What of `spec` still holds for that file.
SourceSpec spec_for_whole_table(const SourceSpec& spec, const Table& table);

}  // namespace limno::rewrite
