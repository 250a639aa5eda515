#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "engine/delta/rule_delta.h"
#include "workspace/definition.h"
#include "workspace/store.h"

// The small state of a workspace, as records of its store. Each is a CBOR map. Loading throws Error for a damaged one.
namespace limno {

struct StoredResults {
  Value clock;  // what now() gave when the rules were last evaluated
  bool reads_clock = false;
  std::string layout;  // as layout_of gave it
  std::vector<RuleState> rules;
};

// What the store holds for the rules, so that it can be dropped even when they no longer bind.
struct DerivedNames {
  std::vector<std::string> views, counts;
};

struct HistoryEntry {
  std::uint64_t commit = 0;
  std::string time;
  std::vector<std::pair<std::string, Count>> violations;  // by the name of the rule
};

// `folder` is the workspace's. Where it has moved together with its rules, `home` moves along.
Definition load_definition(const Store& store, const std::filesystem::path& folder);
void save_definition(Store& store, const std::filesystem::path& folder, const Definition& definition);
void save_source(Store& store, const std::string& name, const FrozenSource& source);

StoredResults load_results(const Store& store);
void save_results(Store& store, const StoredResults& results);

DerivedNames load_derived_names(const Store& store);
void save_derived_names(Store& store, const DerivedNames& names);

// Oldest first. Only the latest are kept.
std::vector<HistoryEntry> load_history(const Store& store);
void add_to_history(Store& store, const HistoryEntry& entry);

}  // namespace limno
