#include "api/keep_edits.h"

#include <fmt/format.h>

#include "api/run_job.h"
#include "discover/rules_file.h"
#include "io/loans.h"
#include "rules/text_file.h"

namespace limno {

namespace fs = std::filesystem;

std::optional<fs::path> keep_edits(const fs::path& output) {
  std::error_code error;
  if (is_lent(output) || !fs::is_regular_file(output, error) || fs::is_empty(output, error)) return std::nullopt;
  bool unedited = false;
  // What cannot be read as rules is none of ours.
  if (!attempt([&] { unedited = discovery::is_unedited(read_text_file(output)); }) && unedited) return std::nullopt;

  // Beside the file itself, from where its relative paths start.
  const fs::path file = fs::is_symlink(output, error) ? fs::canonical(output, error) : output;
  for (std::size_t number = 1;; ++number) {
    fs::path copy =
        file.parent_path() / fmt::format("{}.edited-{}{}", file.stem().string(), number, file.extension().string());
    if (fs::exists(fs::symlink_status(copy, error))) continue;
    if (fs::copy_file(file, copy, error)) return copy;
    throw Error({.code = "cannot-write",
                 .message = fmt::format("{} was left as it is, since its edits cannot be saved as {}: {}",
                                        output.string(), copy.string(), error.message()),
                 .hint = "choose another path for the output"});
  }
}

}  // namespace limno
