#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "report/rule_rows.h"

namespace limno {

// The violations that an earlier check found. Row numbers shift, so a violation is known by its rows' keys, and failing
// those by the values that the rule reads. Each one in the baseline excuses one today.
class Baseline {
 public:
  // Keeps what concerns the rules of `program`. `keys` is as its relations. Throws Error.
  Baseline(const std::filesystem::path& path, const ir::Program& program, std::span<const std::vector<ColumnId>> keys,
           const Context& context);

  // Sorts the rule's violations into new and known, and leaves as examples in `detection` only new ones, if any is
  // known. Once for each rule.
  BaselineCounts compare(Engine& engine, const RuleRows& rows, Detection& detection, std::size_t examples);

  // Whether some of the rule's violations in the baseline have other variables or columns than the rule has now.
  bool outdated(const std::string& rule) const;

 private:
  struct RuleEntries {
    std::vector<std::vector<ColumnId>> identifying;  // for each variable
    DictionaryBuilder identities;
    Buffer<std::uint64_t> counts;  // as `identities`
    DictionaryBuilder rows;        // the identity of each row that is in one of them
    std::uint64_t total = 0;
    bool outdated = false;

    void add(std::string_view identity);
  };

  Detection among_recorded_rows(const RuleRows& rows, const RuleEntries& entries, const Detection& detection) const;

  std::map<std::string, RuleEntries> rules_;
  const Context* context_;
};

}  // namespace limno
