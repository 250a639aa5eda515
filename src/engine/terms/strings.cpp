#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "engine/expression/batch.h"
#include "engine/expression/text_functions.h"
#include "engine/terms/functions.h"

namespace limno::terms {
namespace {

using namespace expression;
using ir::TermFunction;
using Text = std::string_view;

// In the language of `model`.
TermValue like(const TermValue& model, Text text) { return {.sort = model.sort, .text = text, .tag = model.tag}; }

TermValue substr(Values args) {
  if (!args[0].is_string() || args[1].sort != Sort::integer || args.back().sort != Sort::integer) return {};
  const Int128 start = args[1].exact.units;
  const Text rest = args[0].text.substr(start <= 1 ? 0 : advance(args[0].text, 0, start - 1));
  if (args.size() == 2) return like(args[0], rest);
  // Positions before the first use up length too.
  const Int128 length = std::max<Int128>(args[2].exact.units, 0) + std::min<Int128>(start - 1, 0);
  return like(args[0], rest.substr(0, length <= 0 ? 0 : advance(rest, 0, length)));
}

TermValue concat(Values args, const SourceRange& where) {
  std::string text;
  bool one_language = !args.empty();
  for (const TermValue& arg : args) {
    check_length((text += arg.text).size(), where);
    one_language = one_language && arg.tag == args[0].tag;
  }
  return one_language ? like(args[0], scratch_copy(text)) : string_value(scratch_copy(text));
}

TermValue encode_for_uri(Text text) {
  constexpr Text hex = "0123456789ABCDEF";
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
        Text("-_.~").find(c) != Text::npos) {
      out += c;
    } else {
      out += {'%', hex[byte >> 4U], hex[byte & 15U]};
    }
  }
  return string_value(scratch_copy(out));
}

TermValue language_matches(const TermValue& tag, const TermValue& range) {
  if (tag.sort != Sort::string || range.sort != Sort::string) return {};
  if (range.text == "*") return boolean_value(!tag.text.empty());
  const std::size_t size = range.text.size();
  return boolean_value(ascii_lower(tag.text.substr(0, size)) == ascii_lower(range.text) &&
                       (tag.text.size() == size || tag.text[size] == '-'));
}

TermValue search(TermFunction function, const TermValue& whole, const TermValue& part) {
  if (part.sort == Sort::language && part.tag != whole.tag) return {};
  if (function == TermFunction::strstarts) return boolean_value(whole.text.starts_with(part.text));
  if (function == TermFunction::strends) return boolean_value(whole.text.ends_with(part.text));
  const std::size_t at = whole.text.find(part.text);
  if (function == TermFunction::contains) return boolean_value(at != Text::npos);
  if (at == Text::npos) return string_value({});
  return like(
      whole, function == TermFunction::strbefore ? whole.text.substr(0, at) : whole.text.substr(at + part.text.size()));
}

bool is_digit_at(Text text, std::size_t at) { return at < text.size() && text[at] >= '0' && text[at] <= '9'; }

// Returns whether the replacement is valid. A group that the pattern lacks is empty.
bool append_replacement(std::string& out, Text replacement, std::span<const absl::string_view> groups) {
  for (std::size_t at = 0; at < replacement.size();) {
    const char c = replacement[at++];
    if (c == '\\') {
      if (at == replacement.size() || (replacement[at] != '\\' && replacement[at] != '$')) return false;
      out += replacement[at++];
    } else if (c == '$') {
      if (!is_digit_at(replacement, at)) return false;
      const auto digit = [&] { return static_cast<std::size_t>(replacement[at] - '0'); };
      std::size_t group = digit();
      for (++at; is_digit_at(replacement, at) && group * 10 + digit() < groups.size(); ++at)
        group = group * 10 + digit();
      if (group < groups.size()) out += groups[group];
    } else {
      out += c;
    }
  }
  return true;
}

}  // namespace

TermValue string_function(TermFunction function, Values args, const SourceRange& where) {
  if (function == TermFunction::substr) return substr(args);
  if (!std::ranges::all_of(args, &TermValue::is_string)) return {};
  switch (function) {
    case TermFunction::strlen:
      return integer_value(count_code_points(args[0].text));
    case TermFunction::ucase:
    case TermFunction::lcase: {
      std::string text;
      append_in_case(text, args[0].text, function == TermFunction::ucase);
      return like(args[0], scratch_copy(text));
    }
    case TermFunction::encode_for_uri:
      return encode_for_uri(args[0].text);
    case TermFunction::concat:
      return concat(args, where);
    case TermFunction::langmatches:
      return language_matches(args[0], args[1]);
    default:
      return search(function, args[0], args[1]);
  }
}

TermValue regex_matches(const TermValue& text, const RE2& regex) {
  if (!text.is_string()) return {};
  return boolean_value(regex.Match(text.text, 0, text.text.size(), RE2::UNANCHORED, nullptr, 0));
}

TermValue regex_replace(const TermValue& text, const RE2& regex, const TermValue& replacement, bool verbatim,
                        const SourceRange& where) {
  if (!text.is_string() || replacement.sort != Sort::string) return {};
  std::string out;
  if (!verbatim && !append_replacement(out, replacement.text, {})) return {};
  out.clear();
  const bool names_groups = !verbatim && replacement.text.find('$') != Text::npos;
  std::vector<absl::string_view> groups(names_groups ? static_cast<std::size_t>(regex.NumberOfCapturingGroups()) + 1
                                                     : 1);
  const Text all = text.text.empty() ? "" : text.text;
  std::size_t copied = 0;
  for (std::size_t from = 0;
       regex.Match(all, from, all.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()));) {
    const auto begin = static_cast<std::size_t>(groups[0].data() - all.data());
    // An empty match counts, unless it touches the match before it.
    if (!groups[0].empty() || begin > copied || from == 0) {
      out += all.substr(copied, begin - copied);
      if (verbatim) {
        out += replacement.text;
      } else {
        append_replacement(out, replacement.text, groups);
      }
      check_length(out.size(), where);
      copied = begin + groups[0].size();
    }
    if (copied == all.size() || begin == all.size()) break;
    from = groups[0].empty() ? advance(all, begin, 1) : copied;
  }
  return like(text, scratch_copy(out += all.substr(copied)));
}

}  // namespace limno::terms
