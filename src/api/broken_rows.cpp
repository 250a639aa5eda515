#include "api/broken_rows.h"

#include <fmt/format.h>

#include "base/text.h"

namespace limno {

void refuse_broken_rows(const Source& source, const ReadOptions& options, OptionsIn place, std::string_view outcome) {
  if (source.broken.empty() || options.warn_of_bad_rows) return;
  const BrokenRow& first = source.broken.front();
  const std::string count = counted(source.broken.size(), source.table->graph ? "statement" : "row");
  throw Error(
      {.code = "broken-rows",
       .message =
           fmt::format("{}:{}: {}; {} could not be read, so {}", first.file, first.line, first.cause, count, outcome),
       .hint = place == OptionsIn::flag ? R"(mend the file, or leave such rows out with --with 'bad_rows = "warn"')"
                                        : R"(mend the file, or leave such rows out: with bad_rows = "warn")"});
}

}  // namespace limno
