#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "report/json_writer.h"

// The file of discovered rules and the verdicts on them. docs/editing-rules.md gives its format.
namespace limno {

enum class ProposalState : std::uint8_t { open, accepted, rejected };

struct Proposal {
  std::string id;  // the same whenever this rule is found
  ProposalState state = ProposalState::open;
  std::string name, kind, source, english, text;
  std::vector<std::string> needs;
  std::uint64_t support = 0, exceptions = 0, violations = 0;
  double confidence = 0;
  std::string accepted_as;  // the statement that joined the rules, which may have been edited first
};

struct DiscoveryRun {
  std::string time;
  std::vector<std::string> sources;
  double seconds = 0;
  bool timed_out = false;
  std::uint64_t unreliable = 0, implied = 0, known = 0;
  std::vector<std::string> notes;
};

struct Proposals {
  std::vector<Proposal> all;
  std::optional<DiscoveryRun> last_run;
};

// None if there is no such file. Throws Error if it is damaged, or of a later version.
Proposals load_proposals(const std::filesystem::path& path);
void save_proposals(const std::filesystem::path& path, const Proposals& proposals);

// The fields of the file, which are those of a result too.
void write_proposals(JsonWriter& out, const Proposals& proposals);

std::string_view state_name(ProposalState state);

}  // namespace limno
