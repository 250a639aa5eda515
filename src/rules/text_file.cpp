#include "rules/text_file.h"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "base/confinement.h"
#include "io/loans.h"
#include "rules/syntax.h"

namespace limno {

std::string read_text_file(const std::filesystem::path& path, const SourceRange& where, const Loans* loans) {
  const auto failure = [&](std::string_view cause, std::string hint) {
    return Error({.code = "unreadable-file",
                  .where = where,
                  .message = fmt::format("cannot read {}: {}", path.string(), cause),
                  .hint = std::move(hint)});
  };
  const auto vet_size = [&](const std::string& text) {
    if (text.size() <= syntax::max_file_bytes) return;
    throw failure(fmt::format("it is larger than {} MB", syntax::max_file_bytes >> 20U),
                  "rules are expected here, not data");
  };
  if (is_lent(path)) {
    const auto lent = loans != nullptr ? loans->text(lent_name(path)) : nullptr;
    if (!lent) {
      throw not_lent("text", path, loans != nullptr ? loans->text_names() : std::vector<std::string>(), where,
                     "pass it from the program that holds it, or save it in a file");
    }
    vet_size(*lent);
    return *lent;
  }

  require_allowed(path, where);
  const auto close = [](std::FILE* open) { static_cast<void>(std::fclose(open)); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  if (!file) throw failure(std::generic_category().message(errno), "check the path");

  std::string text;
  std::array<char, 1U << 14U> block{};
  for (std::size_t size = block.size(); size == block.size();) {
    size = std::fread(block.data(), 1, block.size(), file.get());
    text.append(block.data(), size);
    vet_size(text);
  }
  if (std::ferror(file.get()) != 0) throw failure(std::generic_category().message(errno), "check the path");
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) throw failure("it is UTF-16", "save it as UTF-8");
  return text;
}

}  // namespace limno
