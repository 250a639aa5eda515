#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "api/loaded_rules.h"
#include "engine/detection.h"
#include "report/rule_rows.h"

namespace limno {

// Copies each source's rows into a good and a bad file. A row is bad if it is in a violation, directly or through a
// view, or has a cell that lacks its declared type.
class Split {
 public:
  // Throws Error if a file that it would write is an input. `rules` and `context` must outlive it.
  // `only` chooses among the sources; when it is empty, all are copied.
  Split(std::filesystem::path folder, const LoadedRules& rules, FileGuard& guard, const Context& context,
        std::span<const TablePtr> only = {});

  const std::filesystem::path& folder() const { return folder_; }

  // `title` says in a few words what the rule asks.
  void add(const RuleRows& rows, const Detection& detection, const std::string& title);
  // Rows that are bad for a reason other than a rule, in rising order.
  void add(const Table& table, Buffer<RowId> rows, std::string reason);
  void write() const;

 private:
  struct Reason {
    std::string rule;  // empty if the reason is no rule
    std::string text;
    Buffer<RowId> rows;  // in rising order
  };
  struct Part {
    const LoadedSource* source = nullptr;
    std::filesystem::path file_name;
    std::vector<Reason> reasons;
  };

  void write_rows_of(const Part& part) const;
  void write_reasons() const;
  void write_broken_rows() const;

  std::filesystem::path folder_;
  std::vector<Part> parts_;
  const Context* context_;
};

}  // namespace limno
