#include "repair/suspects.h"

#include <algorithm>
#include <cmath>

#include "repair/cover.h"
#include "repair/flaws.h"
#include "repair/hypergraph.h"
#include "repair/reasons.h"
#include "repair/slips.h"
#include "repair/suggestions.h"
#include "repair/swaps.h"
#include "repair/verdicts.h"
#include "repair/voter_quality.h"

namespace limno::blame {
namespace {

// The surest evidence comes first, and each step passes over what the earlier ones have explained.
Findings weigh_evidence(Scene& scene, std::span<const Cell> kept) {
  Findings findings(kept);
  find_misfits(scene, findings);
  find_flaws(scene, findings);
  find_swaps(scene, findings);
  find_slips(scene, findings);
  for (ir::RelationId relation = 0; relation < scene.program.relations.size(); ++relation) {
    Election election = hold_election(scene, relation, findings);
    weigh_voters(scene, election);
    judge_votes(scene, election, findings);
  }
  cover_violations(scene, findings);
  return findings;
}

// The score of a cell against which there is nothing but the company that it keeps.
constexpr double bystander_score = 0.01;

struct Entry {
  Count violations = 0;
  double score = 0;
  Cell cell;
};

// Keeps the first `top` of the entries that it is offered.
class Shortlist {
 public:
  explicit Shortlist(const Options& options) : options_(options) {}

  void offer(const Entry& entry) {
    const bool likely = entry.score >= betting_score;
    ++total;
    likely_total += likely ? 1 : 0;
    if ((options_.only_likely && !likely) || options_.top == 0 || (bar_ && !precedes(entry, *bar_))) return;
    entries_.push_back(entry);
    if (entries_.size() / 2 > options_.top) cut();
  }

  void take_from(const Shortlist& other) {
    total += other.total;
    likely_total += other.likely_total;
    entries_.append(other.entries_);
  }

  const Buffer<Entry>& ranked() {
    cut();
    std::sort(entries_.begin(), entries_.end(), [&](const Entry& a, const Entry& b) { return precedes(a, b); });
    return entries_;
  }

  std::uint64_t total = 0, likely_total = 0;

 private:
  bool precedes(const Entry& a, const Entry& b) const {
    if (a.violations != b.violations && (options_.ranking == Ranking::count || a.score == b.score))
      return a.violations > b.violations;
    return a.score != b.score ? a.score > b.score : a.cell < b.cell;
  }

  void cut() {
    if (entries_.size() <= options_.top) return;
    Entry* end = entries_.begin() + options_.top;
    std::nth_element(entries_.begin(), end, entries_.end(),
                     [&](const Entry& a, const Entry& b) { return precedes(a, b); });
    bar_ = *end;
    entries_.resize(options_.top);
  }

  const Options& options_;
  Buffer<Entry> entries_;
  std::optional<Entry> bar_;
};

// Scores that differ only by rounding are ties, which the number of violations breaks.
double rounded(double score) {
  const double thousandths = std::floor(score * 1000 + 1e-6) / 1000;
  return std::clamp(thousandths, bystander_score, score >= betting_score ? 0.999 : 0.599);
}

// One pass over each column that has suspects, which holds only a morsel of degrees at a time.
void rank(const Scene& scene, const Hypergraph& graph, const Findings& findings, const Options& options,
          Shortlist& shortlist) {
  const Context& context = scene.runtime.context;
  std::map<Place, std::vector<std::pair<RowId, double>>> scores;  // a kept cell has a negative one
  for (const Place& place : graph.places()) scores[place];
  for (const auto& [place, of_column] : findings.by_column()) {
    auto& marked = scores[place];
    for (const auto& [row, finding] : of_column) marked.emplace_back(row, rounded(finding.score));
  }
  for (const Cell cell : options.kept) {
    if (const auto found = scores.find({cell.relation, cell.column}); found != scores.end())
      found->second.emplace_back(cell.row, -1);
  }

  struct alignas(64) Worker {
    Shortlist shortlist;
    std::vector<Count> degrees;
  };
  std::vector<Worker> workers;
  for (unsigned worker = 0; worker < context.threads; ++worker) workers.push_back({Shortlist(options)});
  for (auto& entry : scores) {
    const Place place = entry.first;
    auto& marked = entry.second;
    std::ranges::sort(marked);
    parallel_ranges(context, scene.table(place.first).rows, [&](std::size_t begin, std::size_t end, unsigned id) {
      Worker& worker = workers[id];
      worker.degrees.assign(end - begin, 0);
      graph.add_degrees(place, begin, worker.degrees);
      auto next = std::ranges::lower_bound(marked, begin, {}, &std::pair<RowId, double>::first);
      for (auto row = static_cast<RowId>(begin); row < end; ++row) {
        const Count degree = worker.degrees[row - begin];
        double score = degree > 0 ? bystander_score : 0;
        if (next != marked.end() && next->first == row) score = next->second;
        while (next != marked.end() && next->first == row) ++next;
        if (score > 0) worker.shortlist.offer({degree, score, {place.first, row, place.second}});
      }
    });
  }
  for (const Worker& worker : workers) shortlist.take_from(worker.shortlist);
}

}  // namespace

Suspects find_suspects(const ir::Program& program, Engine& engine, std::span<const Detection* const> detections,
                       const Options& options, const Context& context) {
  context.progress("ranking suspects", 0, 0);
  Scene scene(program, engine, detections, context);
  const Hypergraph graph(scene);
  const Findings findings = weigh_evidence(scene, options.kept);
  Shortlist shortlist(options);
  rank(scene, graph, findings, options, shortlist);

  Suspects suspects{.total = shortlist.total, .likely = shortlist.likely_total};
  for (const Entry& entry : shortlist.ranked()) {
    context.check_cancelled();
    Suspect& suspect = suspects.ranked.emplace_back(Suspect{entry.cell, entry.violations, graph.rules_of(entry.cell)});
    suspect.score = options.ranking == Ranking::count ? static_cast<double>(entry.violations) : entry.score;
    suspect.likely = entry.score >= betting_score;
    const Finding* finding = findings.find(entry.cell);
    if (suspect.rules.empty() && finding != nullptr && finding->rule != no_rule) suspect.rules = {finding->rule};
  }
  suggest(scene, findings, suspects.ranked);
  for (Suspect& suspect : suspects.ranked) {
    context.check_cancelled();
    if (options.reasons) suspect.reason = reason_for(scene, suspect, findings.find(suspect.cell));
  }
  return suspects;
}

}  // namespace limno::blame
