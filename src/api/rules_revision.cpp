#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "api/run_job.h"
#include "limno/rules_file.h"
#include "rules/text_file.h"

namespace limno {

std::string rules_revision(const std::filesystem::path& rules) {
  std::string revision;
  attempt([&] {
    const std::string text = read_text_file(rules);
    revision = fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
  });
  return revision;
}

}  // namespace limno
