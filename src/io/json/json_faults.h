#pragma once

#include <simdjson.h>

#include <span>
#include <stdexcept>
#include <string_view>

#include "io/source.h"

// What makes a JSON record broken, be it read as a row or as triples.
namespace limno::json_faults {

class BadRecord : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string_view cause_of(simdjson::error_code code);

// These two throw BadRecord.
void check_depth(std::size_t depth);
// A number, a boolean or null. Numbers stay as they were written, so that no digit is lost.
std::string_view checked_word(std::string_view token, const ReadOptions& options);

// Throws Error if all of a file's records are broken.
void check_some_record_is_read(std::size_t records, std::span<const BrokenRow> broken);

}  // namespace limno::json_faults
