#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "api/cluster/sources.h"
#include "api/run_job.h"
#include "cluster/detect/round.h"
#include "limno/unstable/cluster_jobs.h"

namespace limno::cluster {

struct Findings {
  // What a check and all its updates share.
  struct Basis {
    RulesFile file;
    Value now;
    Tactics tactics;
    SpreadRules rules;
    detect::Agenda agenda;
    std::vector<detect::RuleId> chosen;  // the rules that could be bound, and their helpers
    std::size_t homes = 1;
    std::vector<Diagnostic> mistakes;  // in reading and binding, which no update mends
  };
  struct Change {
    std::vector<Data> inserts, deletes;
  };

  std::shared_ptr<const Basis> basis;
  std::vector<Change> updates;  // since the check, in order

  // As the relations. A shape's `rows` is the next id, and `rows` counts those that are there.
  Supplies relations;
  std::vector<std::uint64_t> rows;
  std::vector<std::optional<Dataset>> copies;  // the pieces that were written again for deletes, and are kept
  std::vector<SourceReport> sources;
  // The views as they were last computed. In `relations` a row keeps its id, and its lineage, while its values last.
  std::vector<std::optional<Relation>> views;

  // As the agenda's rules. `totals` are of all the data, and the rest is from the latest job that touched the rule.
  std::vector<detect::Totals> totals;
  std::vector<detect::Summary> summaries;
  std::vector<std::pair<detect::RuleId, Diagnostic>> notes;
  detect::Survey survey;
  std::optional<Dataset> counts;

  std::vector<detect::CountedStage> stages;  // of the latest job

  bool is_counted(detect::RuleId rule) const { return !summaries[rule].error; }
};

namespace detect {

// On the relations as they are, with no rules yet.
Round round_on(const Findings& findings, std::size_t examples);

// Reads the sources and counts. `report` gets the errors that no rule owns.
Findings check_spread(Cluster& cluster, RulesFile file, const Tactics& tactics, std::size_t examples, const Job& job,
                      Report& report, Figures& figures);

// Adds what a round found for these rules.
void take_round(Counted counted, std::span<const RuleId> rules, const Context& context, Findings& findings,
                Figures& figures);

// Fills in the report's sources and rules.
void describe_findings(const Findings& findings, std::size_t examples, const Context& context, CheckReport& report);

// Describes what `find` gives, or its error, and then is null. The reports are written either way, so that an older one
// is not taken for today's.
std::shared_ptr<const Findings> find_and_report(std::span<const std::filesystem::path> reports, std::size_t examples,
                                                const Stopwatch& watch, const Context& context, CheckReport& report,
                                                const std::function<Findings()>& find);

// Since their deleted rows are found by all their values.
void read_keyless_sources_whole(RulesFile& file);

}  // namespace detect
}  // namespace limno::cluster
