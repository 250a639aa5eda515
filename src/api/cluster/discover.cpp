#include <fmt/format.h>

#include <algorithm>

#include "api/cluster/excerpts.h"
#include "api/cluster/tallies.h"
#include "discover/excerpt.h"
#include "limno/unstable/cluster_discover.h"
#include "rules/parse.h"

namespace limno::cluster {
namespace {

class DataOnCluster final : public RemoteData {
 public:
  DataOnCluster(Cluster& cluster, std::optional<std::size_t> sample)
      : cluster_(cluster), most_rows_(sample.value_or(discovery::usual_excerpt_rows)) {}

  std::vector<ExcerptedSource> excerpts(std::span<const SourceSpec> specs, std::uint64_t seed,
                                        const Job& job) override {
    if (most_rows_ < discovery::fewest_excerpt_rows) {
      refuse_option(fmt::format("a sample of {} rows is too small to learn from", most_rows_),
                    fmt::format("give --sample {} or more", discovery::fewest_excerpt_rows));
    }
    specs_.assign(specs.begin(), specs.end());
    return draw_excerpts(cluster_, specs, most_rows_, seed, job);
  }

  std::vector<discovery::Measured> measure(const SourceText& text, std::span<const std::string> rules,
                                           const Job& job) override {
    RulesFile file{.texts = with_included_texts(text, job.context.loans)};
    file.syntax = parse_stored_rules(file.texts);
    choose_rules(file.syntax, rules);
    // Only the columns that the candidates name are read this time.
    for (SourceNeed& need : find_sources(file.syntax)) {
      const auto spec = std::ranges::find(specs_, need.spec.name, &SourceSpec::name);
      if (need.used && spec != specs_.end()) file.sources.push_back({*spec, std::move(need.columns), true});
    }
    return measure_on_cluster(cluster_, file, rules, job);
  }

 private:
  Cluster& cluster_;
  std::size_t most_rows_;
  std::vector<SourceSpec> specs_;
};

}  // namespace

Result discover(Cluster& cluster, const DiscoverOptions& options, std::optional<std::size_t> sample,
                const std::string& shown_output) {
  DataOnCluster data(cluster, sample);
  return discover_in(options, &data, shown_output);
}

Result propose_rules(Cluster& cluster, const ProposeOptions& options) {
  DataOnCluster data(cluster, std::nullopt);
  return propose_rules_in(options, &data);
}

}  // namespace limno::cluster
