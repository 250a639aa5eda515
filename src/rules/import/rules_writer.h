#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "rules/import/import.h"
#include "table/graph.h"

namespace limno::importer {

// A rule on its way into the file.
struct RuleText {
  std::string name;  // any text; it is made a word, and one that no other rule has
  std::string body;
  std::string description;
  bool warn = false;
};

// Collects the statements of a rules file, and the clauses that none of them enforces.
class RulesWriter {
 public:
  explicit RulesWriter(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // All that follows comes from these files.
  void start(std::span<const std::filesystem::path> inputs);
  void start_folder(const std::filesystem::path& folder);
  void note_input(std::filesystem::path file) { result_.inputs.push_back(std::move(file)); }
  const std::filesystem::path& input() const { return input_; }

  // A word like `wanted` that no source or view has.
  std::string claim_name(std::string_view wanted);
  bool is_claimed(const std::string& name) const { return relation_names_.contains(name); }

  // `path` starts from the input's folder; with none, the source is bound on the command line.
  void add_source(const std::string& name, const std::string& path, const std::vector<std::string>& options);
  void add_target(const std::string& declaration) { result_.text += "target " + declaration + '\n'; }
  // Throws Error if the parser would refuse it.
  void add_map(const std::string& name, const std::string& left, const std::string& right);
  void add_view(const std::string& name, const std::string& select);
  void add_rule(const RuleText& rule);
  void add_comment(const std::string& text);
  void add_blank_line() { result_.text += '\n'; }
  void skip(std::string clause, std::string reason) { skip(input_.string(), std::move(clause), std::move(reason)); }
  void skip(std::string file, std::string clause, std::string reason);

  // Prefixes belong above the views, but which are needed is known only after them.
  std::size_t position() const { return result_.text.size(); }
  void insert_prefixes(std::size_t position, std::span<const Prefix> prefixes);

  ImportedRules finish() && { return std::move(result_); }

 private:
  std::filesystem::path folder_, input_;
  std::set<std::string> relation_names_, rule_names_;
  ImportedRules result_;
};

// Letters, digits and underscores that are no keyword.
std::string as_word(std::string_view text);

// "(a, "b c")"
std::string column_list(const std::vector<std::string>& columns);

// Whether a rule may hold this text, with no quotes, as a number.
bool is_number_text(std::string_view text);

}  // namespace limno::importer
