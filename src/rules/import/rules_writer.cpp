#include "rules/import/rules_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "rules/parse.h"
#include "rules/vocabulary.h"

namespace limno::importer {
namespace {

namespace fs = std::filesystem;

std::string claim(std::set<std::string>& taken, const std::string& word) {
  std::string name = word;
  for (int n = 2; !taken.insert(name).second; ++n) name = fmt::format("{}_{}", word, n);
  return name;
}

std::string one_line(std::string text) {
  RE2::GlobalReplace(&text, R"(\s+)", " ");
  return printable(trimmed(text));
}

}  // namespace

std::string as_word(std::string_view text) {
  std::string word = printable(text);
  static const RE2 other_character(R"([^\pL\pM\pN_])");
  RE2::GlobalReplace(&word, other_character, "_");
  const std::string lower = ascii_lower(word);
  const bool taken = is_statement_word(lower) || is_expression_word(lower) || lower == "never";
  return word.empty() || taken || is_number_text(word) ? word + "_" : word;
}

std::string column_list(const std::vector<std::string>& columns) {
  std::vector<std::string> quoted(columns.size());
  std::ranges::transform(columns, quoted.begin(), quote_column);
  return fmt::format("({})", fmt::join(quoted, ", "));
}

bool is_number_text(std::string_view text) {
  static const RE2 number(R"([+-]?(\d+(\.\d+)?|\.\d+)([eE][+-]?\d+)?)");
  return RE2::FullMatch(text, number);
}

void RulesWriter::start(std::span<const fs::path> inputs) {
  input_ = inputs.front();
  std::vector<std::string> names;
  for (const fs::path& input : inputs) names.push_back(input.filename());
  if (!result_.text.empty()) add_blank_line();
  add_comment(fmt::format("Imported from {}", fmt::join(names, ", ")));
}

void RulesWriter::start_folder(const fs::path& folder) {
  const fs::path named = (fs::absolute(folder) / "").lexically_normal().parent_path();
  start({&named, 1});
  input_ = folder / "";
}

std::string RulesWriter::claim_name(std::string_view wanted) { return claim(relation_names_, as_word(wanted)); }

void RulesWriter::add_source(const std::string& name, const std::string& path,
                             const std::vector<std::string>& options) {
  result_.text += '\n';
  // A bare name says nothing, and would clash with the statement of a file that includes this one.
  if (path.empty() && options.empty() && !name.ends_with(')')) return;
  result_.text += "source " + name;
  if (!path.empty()) {
    const fs::path file = fs::path(path).is_absolute() ? fs::path(path) : fs::absolute(input_.parent_path() / path);
    std::string location = fs::path(path).is_absolute() ? file : fs::proximate(file, fs::absolute(folder_ / "."));
    // A contract's path must not read the environment, or standard input.
    RE2::GlobalReplace(&location, R"(\$\{)", "$${");
    result_.text += " = " + quote_text(location == "-" ? "./-" : location);
  }
  if (!options.empty()) result_.text += fmt::format(" with {}", fmt::join(options, ", "));
  result_.text += '\n';
}

void RulesWriter::add_view(const std::string& name, const std::string& select) {
  result_.text += fmt::format("view {} = {}\n", name, select);
}

void RulesWriter::add_rule(const RuleText& rule) {
  const std::string name = claim(rule_names_, as_word(rule.name));
  const std::string description = one_line(rule.description);
  const std::string text =
      fmt::format("rule {}{}{}: {}\n", name, description.empty() ? "" : " " + quote_text(description),
                  rule.warn ? " warn" : "", rule.body);
  // The file must run as it is, whatever the input held: a number of fifty digits, bytes that are not UTF-8.
  const syntax::File parsed = parse_rules({.name = name, .text = text});
  const std::vector<Diagnostic>& mistakes = parsed.rules.empty() ? parsed.mistakes : parsed.rules.front().mistakes;
  if (!mistakes.empty()) {
    skip(rule.name, mistakes.front().message);
    return;
  }
  result_.text += text;
  ++result_.rules;
}

void RulesWriter::add_map(const std::string& name, const std::string& left, const std::string& right) {
  const std::string text = fmt::format("map {}: {}\n    -> {}\n", claim(rule_names_, name), left, right);
  const syntax::File parsed = parse_rules({.name = name, .text = text});
  const std::vector<Diagnostic>& mistakes = parsed.maps.empty() ? parsed.mistakes : parsed.maps.front().mistakes;
  if (!mistakes.empty()) throw Error(mistakes.front());
  result_.text += text;
  ++result_.rules;
}

void RulesWriter::add_comment(const std::string& text) { result_.text += fmt::format("# {}\n", one_line(text)); }

void RulesWriter::skip(std::string file, std::string clause, std::string reason) {
  add_comment(fmt::format("Not enforced: {}: {}", clause, reason));
  result_.skipped.push_back({std::move(file), std::move(clause), std::move(reason)});
}

void RulesWriter::insert_prefixes(std::size_t position, std::span<const Prefix> prefixes) {
  std::string lines = prefixes.empty() ? "" : "\n";
  for (const Prefix& prefix : prefixes) lines += fmt::format("prefix {}: <{}>\n", prefix.name, prefix.iri);
  result_.text.insert(position, lines);
}

}  // namespace limno::importer
