#include "api/rules_text.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "io/find_files.h"
#include "io/output_file.h"
#include "rules/parse.h"
#include "rules/text_file.h"
#include "rules/vocabulary.h"
#include "workspace/frozen_rules.h"

namespace limno {
namespace {

namespace fs = std::filesystem;

constexpr FolderKind rules_folder{"a", "folder"};

// What stays the same when a mistake moves to another line.
std::string identity_of(const Diagnostic& mistake) {
  const SourceRange& where = mistake.where;
  return mistake.code + ' ' + (where.file ? where.file->text.substr(where.begin, where.end - where.begin) : "");
}

void refuse_new_mistakes(const syntax::File& before, const syntax::File& after) {
  std::multiset<std::string> known;
  for (const Diagnostic& mistake : all_mistakes(before)) known.insert(identity_of(mistake));
  for (Diagnostic& mistake : all_mistakes(after)) {
    if (known.extract(identity_of(mistake))) continue;
    // Its place is in a text that is never written.
    mistake.where = {};
    throw Error(std::move(mistake));
  }
}

std::set<std::string> relations_in(const syntax::File& file) {
  std::set<std::string> names;
  for (const syntax::Source& source : file.sources) names.insert(source.name.text);
  for (const syntax::View& view : file.views) names.insert(view.name.text);
  return names;
}

void refuse_orphans(const syntax::File& before, const syntax::File& after) {
  const std::set<std::string> kept = relations_in(after);
  for (const std::string& name : relations_in(before)) {
    if (kept.contains(name)) continue;
    std::vector<std::string> readers;
    const auto note = [&](const auto& statement) {
      if (std::ranges::count(syntax::relations_named(statement), name, &syntax::Name::text) > 0)
        readers.push_back(statement.name.text);
    };
    std::ranges::for_each(after.views, note);
    std::ranges::for_each(after.rules, note);
    std::ranges::for_each(after.maps, note);
    if (readers.empty()) continue;
    throw Error({.code = "in-use",
                 .message = fmt::format("'{}' is read by {}", name, listed(readers)),
                 .hint = "remove or change what reads it first"});
  }
}

}  // namespace

SourceText read_rules_text(const fs::path& rules) { return {rules.string(), read_text_file(rules)}; }

syntax::File parse_rules_text(const SourceText& text) { return parse_rules(text, fs::path(text.name).parent_path()); }

std::vector<Diagnostic> all_mistakes(const syntax::File& file) {
  std::vector<Diagnostic> mistakes = file.mistakes;
  const auto add = [&](const auto& one) { mistakes.insert(mistakes.end(), one.mistakes.begin(), one.mistakes.end()); };
  std::ranges::for_each(file.sources, add);
  std::ranges::for_each(file.models, add);
  std::ranges::for_each(file.views, add);
  std::ranges::for_each(file.rules, add);
  std::ranges::for_each(file.maps, add);
  return mistakes;
}

void refuse_rules_named_as_data(const fs::path& output) {
  if (likelihood_of(output.string()) != Likelihood::sure) return;
  throw Error({.code = "bad-option",
               .message = fmt::format("the output is a rules file, but {} is named like data", output.string()),
               .hint = fmt::format("name it {}", fs::path(output).replace_extension(".limno").string())});
}

std::string revision_of(std::string_view text) { return digest(text); }

// The first reading only tells of a file that cannot be read, before its folder is touched.
RulesTurn::RulesTurn(const fs::path& rules)
    : text_(read_rules_text(rules)), folder_(rules_folder, fs::canonical(rules).parent_path(), O_RDONLY | O_DIRECTORY) {
  while (::flock(folder_.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw file_error(rules_folder, rules, "lock", errno);
  }
  text_ = read_rules_text(rules);
}

void RulesTurn::commit(const editing::Editor& edited) const {
  if (edited.text() == text_.text) return;
  const syntax::File before = parse_rules_text(text_);
  const syntax::File after = parse_rules_text({text_.name, edited.text()});
  refuse_new_mistakes(before, after);
  refuse_orphans(before, after);
  write_file(text_.name, edited.text());
}

}  // namespace limno
