#include "repair/suspects.h"

#include <algorithm>

#include "repair/ranking.h"
#include "repair/reasons.h"
#include "repair/suggestions.h"

namespace limno::blame {
namespace {

// Keeps the first `top` of the entries that it is offered.
class alignas(64) Shortlist {
 public:
  explicit Shortlist(const Options& options) : options_(options) {}

  void offer(const Standing& entry) {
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

  const Buffer<Standing>& ranked() {
    cut();
    std::sort(entries_.begin(), entries_.end(), [&](const Standing& a, const Standing& b) { return precedes(a, b); });
    return entries_;
  }

  std::uint64_t total = 0, likely_total = 0;

 private:
  bool precedes(const Standing& a, const Standing& b) const { return ranks_before(a, b, options_.ranking); }

  void cut() {
    if (entries_.size() <= options_.top) return;
    Standing* end = entries_.begin() + options_.top;
    std::nth_element(entries_.begin(), end, entries_.end(),
                     [&](const Standing& a, const Standing& b) { return precedes(a, b); });
    bar_ = *end;
    entries_.resize(options_.top);
  }

  const Options& options_;
  Buffer<Standing> entries_;
  std::optional<Standing> bar_;
};

}  // namespace

Suspects find_suspects(const ir::Program& program, Engine& engine, std::span<const Detection* const> detections,
                       const Options& options, const Context& context) {
  context.progress("ranking suspects", 0, 0);
  Scene scene(program, engine, detections, context);
  const Hypergraph graph(scene);
  const Findings findings = weigh_evidence(scene, options.kept);
  Shortlist shortlist(options);
  std::vector<Shortlist> own_lists;
  for (unsigned worker = 0; worker < context.threads; ++worker) own_lists.emplace_back(options);
  score_cells(scene, graph, findings, options.kept, [&](std::span<const Standing> some, unsigned worker) {
    for (const Standing& entry : some) own_lists[worker].offer(entry);
  });
  for (const Shortlist& own : own_lists) shortlist.take_from(own);

  Suspects suspects{.total = shortlist.total, .likely = shortlist.likely_total};
  for (const Standing& entry : shortlist.ranked()) {
    context.check_cancelled();
    suspects.ranked.push_back(suspect_of(entry, rules_against(entry.cell, graph, findings), options.ranking));
  }
  suggest(scene, findings, suspects.ranked);
  for (Suspect& suspect : suspects.ranked) {
    context.check_cancelled();
    if (options.reasons) suspect.reason = reason_for(scene, suspect, findings.find(suspect.cell));
  }
  return suspects;
}

}  // namespace limno::blame
