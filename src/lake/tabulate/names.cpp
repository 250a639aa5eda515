#include "lake/tabulate/names.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "table/ascii.h"
#include "table/schema.h"
#include "table/term.h"

namespace limno::lake {
namespace {

constexpr std::size_t longest_plain_name = 48;  // bytes

bool is_word_part(utf8proc_int32_t code_point) {
  const utf8proc_category_t category = utf8proc_category(code_point);
  const bool letter = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
  return letter || category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ||
         category == UTF8PROC_CATEGORY_ND;
}

std::string without_percent_escapes(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char* const here = &text[at];
    unsigned char byte = 0;
    const bool escape =
        *here == '%' && at + 2 < text.size() && std::from_chars(here + 1, here + 3, byte, 16).ptr == here + 3;
    bytes += escape ? static_cast<char>(byte) : *here;
    if (escape) at += 2;
  }
  return bytes;
}

std::string last_part(std::string_view spelling) {
  const Term term = split_term(spelling);
  if (term.kind != TermKind::iri) return term.text();
  const std::string_view iri = term.body.substr(0, term.body.find_last_not_of("/#:") + 1);
  std::size_t cut = iri.find_last_of("/#");
  if (cut == std::string_view::npos) cut = iri.rfind(':');
  return without_percent_escapes(iri.substr(cut + 1));
}

// Windows takes these for devices, whatever the extension.
void reserve_device_names(DistinctNames& names) {
  for (const std::string_view name : {"con", "prn", "aux", "nul"}) names.claim(name);
  for (int port = 1; port <= 9; ++port) {
    names.claim(fmt::format("com{}", port));
    names.claim(fmt::format("lpt{}", port));
  }
}

}  // namespace

std::string plain_name(std::string_view text) {
  std::string name;
  std::string gap;  // held back, so that no name starts or ends with one
  while (!text.empty()) {
    utf8proc_int32_t code_point = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                   static_cast<utf8proc_ssize_t>(text.size()), &code_point);
    const std::string_view character = text.substr(0, size > 0 ? static_cast<std::size_t>(size) : 1);
    text.remove_prefix(character.size());
    if (size <= 0 || !is_word_part(code_point)) {
      if (!name.empty()) gap = character == "-" ? "-" : "_";
      continue;
    }
    // A header that starts with a digit could pass for data.
    if (name.empty() && ascii::is_digit(character.front())) name = "n";
    if (name.size() + gap.size() + character.size() > longest_plain_name) break;
    name.append(gap).append(character);
    gap.clear();
  }
  return name.empty() ? "unnamed" : name;
}

bool DistinctNames::claim(std::string_view name) { return last_number_.try_emplace(fold_name(name), 1).second; }

std::string DistinctNames::take(const std::string& name) {
  if (claim(name)) return name;
  std::size_t& number = last_number_[fold_name(name)];
  for (;;) {
    std::string numbered = fmt::format("{}-{}", name, ++number);
    if (claim(numbered)) return numbered;
  }
}

std::vector<std::string> name_terms(std::span<const std::string_view> terms, const Prefixes& prefixes,
                                    std::string_view reserved) {
  std::vector<std::string> names;
  std::unordered_map<std::string, std::size_t> uses = {{std::string(reserved), 1}};
  for (const std::string_view term : terms) ++uses[fold_name(names.emplace_back(plain_name(last_part(term))))];

  DistinctNames given;
  given.claim(reserved);
  reserve_device_names(given);
  // Those that clash go last, so that they cannot take the name of one that does not.
  std::vector<std::size_t> clashing;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (uses[fold_name(names[i])] > 1 || !given.claim(names[i])) clashing.push_back(i);
  }
  std::ranges::sort(clashing, {}, [&](std::size_t i) { return terms[i]; });
  for (const std::size_t i : clashing) {
    const std::string prefixed = terms[i].starts_with('<') ? prefixes.shorten(terms[i]) : std::string(terms[i]);
    names[i] = given.take(prefixed == terms[i] ? names[i] : plain_name(prefixed));
  }
  return names;
}

}  // namespace limno::lake
