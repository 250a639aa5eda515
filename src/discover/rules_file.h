#pragma once

#include <span>
#include <string>
#include <string_view>

#include "discover/discovery.h"

namespace limno::discovery {

struct FileSection {
  std::string source;
  std::string statement;  // empty if the known rules declare it
};

// `remark`, which may be empty, ends the heading, and `includes` follows. Each source has a section with its rules, in
// the order given.
std::string rules_file_text(const std::string& includes, std::span<const FileSection> sections,
                            std::span<const FoundRule> rules, std::string_view remark = {});

// Whether `text` is just as rules_file_text gave it, by the checksum on its last line.
bool is_unedited(std::string_view text);

// "100%", "99.95%": never 100% unless it is.
std::string confidence_text(double confidence);

}  // namespace limno::discovery
