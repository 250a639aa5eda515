#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "rules/parse.h"

namespace limno {

// How one version of some rules files differs from an earlier one, statement by statement.
class Revision {
 public:
  enum class Change : std::uint8_t { none, added, edited, removed };

  struct Entry {
    std::string name;
    Change change = Change::none;
  };

  // Both are as parse_stored_rules takes them, and must outlive this. Their names start from `home`.
  Revision(std::span<const SourceText> before, std::span<const SourceText> after, std::filesystem::path home);

  // All that either version has. A rule or map is edited also if a view or model that it reads is.
  std::vector<Entry> rules() const;
  std::vector<Entry> sources() const;

  // The later texts, with only some of their changes: those of the chosen rules and sources, and those that the chosen
  // rules need. What a remaining statement reads is not removed.
  using Chooser = std::function<bool(const std::string& name)>;
  std::vector<SourceText> in_part(const Chooser& takes_rule, const Chooser& takes_source) const;

 private:
  // Rules and maps have names apart from all others.
  struct Key {
    bool is_check = false;
    std::string name;
    auto operator<=>(const Key&) const = default;
  };
  struct Statement {
    StatementPlace place;
    std::string_view text;
    std::set<Key> reads;

    bool is_source() const { return place.word == "source" || place.word == "target"; }
  };
  struct Version {
    explicit Version(std::span<const SourceText> all);
    const Statement* find(const Key& key) const;

    std::span<const SourceText> texts;
    std::vector<Key> order;
    std::map<Key, Statement> statements;
  };
  using Selection = std::map<Key, const Statement*>;

  std::filesystem::path path_of(const std::string& file) const { return (home_ / file).lexically_normal(); }
  bool can_move(const Statement& statement, const std::string& file) const;
  Change change_of(const Key& key) const;
  std::set<Key> all_read_by(const Key& key) const;
  const Statement& latest(const Key& key) const;
  Selection select(const Chooser& takes_rule, const Chooser& takes_source) const;
  std::vector<SourceText> write(const Selection& selection) const;

  Version before_, after_;
  std::filesystem::path home_;
  std::vector<Key> keys_;  // those of the later version in its order, and then the removed ones
};

}  // namespace limno
