#include "api/ranked_workspace.h"

#include <algorithm>

#include "api/list_suspects.h"
#include "base/memory_budget.h"
#include "engine/lineage.h"
#include "engine/view.h"
#include "engine/violations.h"
#include "repair/reasons.h"
#include "repair/suggestions.h"
#include "workspace/row_picks.h"
#include "workspace/widen.h"

namespace limno::review {
namespace {

constexpr std::size_t most_duplicates = 1'000'000;

auto column_first(blame::Cell cell) { return std::tuple(cell.relation, cell.column, cell.row); }

const ir::Program& program_to_rank(const ReviewedWorkspace& reviewed) {
  return reviewed.without_rejected ? *reviewed.without_rejected : reviewed.loaded.bound.program;
}

// Few suspects differ in both score and count, so they are dealt into those classes, and only a class with several
// columns needs its cells merged.
Buffer<std::uint32_t> order_of(std::span<const ListedSuspect> suspects, blame::Ranking ranking) {
  const auto before = [ranking](const blame::Standing& a, const blame::Standing& b) {
    return blame::ranks_before(a, b, ranking);
  };
  std::map<blame::Standing, std::vector<std::uint32_t>, decltype(before)> classes(before);
  for (std::uint32_t i = 0; i < suspects.size(); ++i) classes[{suspects[i].violations, suspects[i].score}].push_back(i);
  Buffer<std::uint32_t> order;
  order.reserve(suspects.size());
  const auto by_cell = [&](std::uint32_t a, std::uint32_t b) { return suspects[a].cell < suspects[b].cell; };
  for (auto& [standing, members] : classes) {
    for (auto end = members.begin(); end != members.end();) {
      const auto middle = std::exchange(end, std::is_sorted_until(end, members.end(), by_cell));
      std::inplace_merge(members.begin(), middle, end, by_cell);
    }
    order.append(members);
  }
  return order;
}

}  // namespace

PairVerdicts pair_verdicts(const Workspace& workspace, std::span<const Step> steps) {
  PairVerdicts verdicts;
  for (const Step& step : steps) {
    for (const Entry& entry : step.entries) {
      if (!step.stands() || entry.lapsed || entry.other.source.empty()) continue;
      const Workspace::Source* const first = find_source(workspace, entry.row.source);
      const Workspace::Source* const second = find_source(workspace, entry.other.source);
      if (first == nullptr || second == nullptr) continue;
      const RowRef a{first->relation, entry.row.number}, b{second->relation, entry.other.number};
      verdicts[{std::min(a, b), std::max(a, b)}] = {entry.action, step.number};
    }
  }
  return verdicts;
}

std::vector<std::string> shape_of(const Workspace& workspace) {
  std::vector<std::string> names;
  for (const Workspace::Source& source : workspace.sources()) {
    names.push_back(source.name);
    for (const Field& field : source.schema) names.push_back(field.name);
    names.emplace_back();
  }
  for (const ir::Rule& rule : workspace.bound().program.rules) names.push_back(rule.name);
  return names;
}

void SuspectCounts::add(const ListedSuspect& suspect, std::span<const std::uint32_t> rules, std::int64_t amount) {
  total += amount;
  likely += suspect.standing().is_likely() ? amount : 0;
  for (const std::uint32_t rule : rules) by_rule[rule] += amount;
  by_column[{suspect.cell.relation, suspect.cell.column}] += amount;
}

RankedWorkspace::RankedWorkspace(const std::filesystem::path& folder, const Job& job)
    : reviewed_(folder, {}, {}, job, report_),
      evidence_(program_to_rank(reviewed_), reviewed_.loaded.tables, job.context, report_),
      detections_(evidence_.found()),
      scene_(program_to_rank(reviewed_), evidence_.engine(), detections_, job.context),
      graph_(scene_),
      findings_(blame::weigh_evidence(scene_, reviewed_.kept)),
      finder_(scene_) {
  commit = workspace().store().commits();
  shape = shape_of(workspace());
  for (const ir::Rule& rule : bound().program.rules) rule_names.push_back(rule.name);
  prefixes = reviewed_.loaded.prefixes;
  for (const TablePtr& source : reviewed_.loaded.tables) {
    if (source && source->graph) std::ranges::copy(source->graph->prefixes, std::back_inserter(prefixes));
  }
  list_suspects();
  advise();
  parallel_for(job.context, orders.size(), [&](std::size_t ranking, unsigned) {
    orders.at(ranking) = order_of(suspects, static_cast<blame::Ranking>(ranking));
  });
  list_duplicates(job.context);
  for (const Diagnostic& error : report_.errors) problems.push_back(in_one_line(error));
}

void RankedWorkspace::list_suspects() {
  std::mutex mutex;
  std::map<std::vector<std::uint32_t>, std::uint32_t> set_ids;
  std::map<decltype(column_first({})), Buffer<ListedSuspect>> stretches;
  blame::score_cells(scene_, graph_, findings_, reviewed_.kept, [&](std::span<const blame::Standing> some, unsigned) {
    const Origins& origins = table(some.front().cell.relation).origins;
    Buffer<ListedSuspect> listed;
    std::map<std::vector<std::uint32_t>, std::uint32_t> known_ids;
    for (const auto& [violations, score, cell] : some) {
      const auto [id, is_new] = known_ids.try_emplace(blame::rules_against(cell, graph_, findings_));
      if (is_new) {
        const std::scoped_lock lock(mutex);
        id->second = set_ids.try_emplace(id->first, set_ids.size()).first->second;
      }
      listed.push_back(
          {violations, score, {cell.relation, origins.number(cell.row), cell.column}, cell.row, id->second});
    }
    const std::scoped_lock lock(mutex);
    stretches.emplace(column_first(some.front().cell), std::move(listed));
  });
  rule_sets.resize(set_ids.size());
  for (const auto& [rules, id] : set_ids) rule_sets[id] = rules;
  std::size_t total = 0;
  for (const auto& [first, listed] : stretches) total += listed.size();
  if (total > max_rows) throw out_of_memory();
  suspects.reserve(total);
  for (auto& [first, listed] : stretches) suspects.append(std::exchange(listed, {}));
  counts.by_rule.resize(rule_names.size());
  for (const ListedSuspect& suspect : suspects) counts.add(suspect, rule_sets[suspect.rules], 1);
}

void RankedWorkspace::advise() {
  std::vector<blame::Suspect> asked;
  std::vector<std::uint32_t> indexes;
  for (std::uint32_t i = 0; i < suspects.size(); ++i) {
    blame::Standing standing = suspects[i].standing();
    standing.cell.row = suspects[i].place;
    if (findings_.find(standing.cell) == nullptr) continue;
    asked.push_back(blame::suspect_of(standing, {}, blame::Ranking::likelihood));
    indexes.push_back(i);
  }
  blame::suggest(scene_, findings_, asked);
  respell_suggestions(asked, reviewed_.loaded.tables);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (!asked[i].suggestion && !asked[i].remove) continue;
    suspects[indexes[i]].advice = advice.size();
    advice.push_back(std::move(asked[i]));
  }
}

void RankedWorkspace::list_duplicates(const Context& context) {
  const ir::Program& program = bound().program;
  verdicts = pair_verdicts(workspace(), load_steps(workspace().store()));
  // The ranking's own rules leave out the rejected pairs.
  std::optional<Engine> own_engine;
  Engine& engine =
      reviewed_.without_rejected ? own_engine.emplace(program, reviewed_.loaded.tables, context) : evidence_.engine();
  for (std::uint32_t id = 0; id < program.rules.size(); ++id) {
    const ir::Rule& rule = program.rules[id];
    const std::vector<ir::Atom>& atoms = rule.premise.atoms;
    auto paired = paired_atoms(rule);
    std::erase_if(paired, [&](const auto& pair) {
      return pair.first > pair.second || !program.relations[atoms[pair.first].relation].is_source() ||
             !program.relations[atoms[pair.second].relation].is_source();
    });
    if (paired.empty() || detections_[id] == nullptr) continue;
    duplicate_rules.push_back(id);
    const std::optional<Detection> own_detection = own_engine ? std::optional(engine.detect(rule, 0)) : std::nullopt;
    const Detection& detection = own_detection ? *own_detection : *detections_[id];
    if (detection.rows == 0) continue;
    Runtime runtime{context, {}, std::vector<TablePtr>(program.relations.size())};
    for (const ir::RelationId read : relations_read(rule.premise, rule.consequence))
      gather_tables(engine, program, read, runtime.tables);
    list_violations(rule, detection, runtime, [&](std::size_t, const Tuples& violations) {
      for (std::size_t item = 0; item < violations.size; ++item) {
        const auto row_of = [&](std::size_t atom) {
          const ir::RelationId source = atoms[atom].relation;
          return RowRef{source, table(source).origins.number(violations.bindings[atom].row(item))};
        };
        for (const auto& [first, second] : paired) {
          const RowRef a = row_of(first), b = row_of(second);
          if (a < b || (b < a && !detection.symmetric)) duplicates.push_back({{std::min(a, b), std::max(a, b)}, id});
        }
      }
      has_more_duplicates = duplicates.size() > most_duplicates;
      return !has_more_duplicates;
    });
  }
  blame::make_set(duplicates);
}

std::uint32_t RankedWorkspace::find(blame::Cell cell) const {
  const auto key_of = [](const ListedSuspect& suspect) { return column_first(suspect.cell); };
  const ListedSuspect* const found = std::ranges::lower_bound(suspects, column_first(cell), {}, key_of);
  return found != suspects.end() && found->cell == cell ? found - suspects.begin() : no_index;
}

std::optional<blame::Cell> RankedWorkspace::place_of(blame::Cell cell) const {
  cell.row = place_of_number(table(cell.relation), cell.row);
  return cell.row == no_row ? std::nullopt : std::optional(cell);
}

bool RankedWorkspace::is_kept(blame::Cell cell) const {
  const std::optional<blame::Cell> place = place_of(cell);
  return place && findings_.is_kept(*place);
}

std::map<std::uint32_t, Count> RankedWorkspace::degrees_of(blame::Cell cell) const {
  const std::optional<blame::Cell> place = place_of(cell);
  return place ? graph_.degrees_of(*place) : std::map<std::uint32_t, Count>();
}

bool RankedWorkspace::find_edges(blame::Cell cell, std::size_t most, blame::Edges& edges) const {
  const std::optional<blame::Cell> place = place_of(cell);
  if (!place) return true;
  const std::vector<std::uint32_t> rules = graph_.rules_of(*place);
  const std::scoped_lock lock(finder_mutex_);
  bool is_whole = true;
  // Each rule has its share, so that one with many violations does not hide the others.
  for (std::size_t i = 0; i < rules.size(); ++i)
    is_whole &= finder_.add(*place, rules[i], edges.size() + (most - edges.size()) / (rules.size() - i), edges);
  return is_whole;
}

std::string RankedWorkspace::reason_for(const blame::Suspect& suspect) const {
  return blame::reason_for(scene_, suspect, findings_.find(suspect.cell));
}

}  // namespace limno::review
