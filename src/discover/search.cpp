#include "discover/search.h"

#include <fmt/format.h>

#include <algorithm>

#include "discover/miners.h"
#include "discover/statements.h"
#include "discover/time_limit.h"
#include "rules/derivation.h"

namespace limno::discovery {
namespace {

// In 10,000 rows, whatever one row in a thousand has is all but sure to be seen. Wide tables get fewer.
constexpr std::size_t most_sampled_rows = 10'000, fewest_sampled_rows = 2'000, most_sampled_cells = 1'000'000;
// For each second of the time limit. Most calls of a large lake use little of their share.
constexpr double steps_for_one_call = 8e6, steps_for_all_calls = 1e9;

TablePtr rows_of(const Table& table, std::span<const RowId> rows) {
  Table part{.name = table.name, .rows = rows.size(), .schema = table.schema};
  for (const ColumnPtr& column : table.columns) part.columns.push_back(share(column->take(rows)));
  part.origins.start_file(0, table.name);
  return std::make_shared<const Table>(std::move(part));
}

// Graphs speak of the same things by the same names, and one may hold the schema of another.
MinedGraph unite(std::span<const NamedTable> graphs, const Context& context) {
  if (graphs.size() == 1) return {graphs[0].name, graphs[0].table};
  ir::Program program;
  std::vector<TablePtr> tables;
  std::vector<ir::RelationId> parts;
  std::string names;
  for (const auto& [name, table, excerpt] : graphs) {
    parts.push_back(static_cast<ir::RelationId>(parts.size()));
    program.relations.push_back({.name = name, .schema = table->schema});
    tables.push_back(table);
    names += (names.empty() ? "" : ", ") + name;
  }
  program.relations.push_back(
      {.schema = tables[0]->schema,
       .derivation = std::make_shared<const ir::Derivation>(ir::Derivation{ir::GraphUnion{parts}})});
  return {names, Engine(program, tables, context).table(static_cast<ir::RelationId>(parts.size()))};
}

// One call of one miner.
struct Task {
  const Miner* miner = nullptr;
  std::size_t input = 0;  // the table, for a miner of one
  Candidates found;
  bool out_of_work = false, timed_out = false;
  std::string failure;
};

class Search {
 public:
  Search(const Subject& subject, const Settings& settings, Budget::Clock::time_point deadline, const Context& context,
         Findings& findings)
      : subject_(subject), settings_(settings), deadline_(deadline), context_(context), findings_(findings) {}

  Candidates run() && {
    take_samples();
    plan();
    run_tasks([](const Task& task) { return task.miner->of_table != nullptr; });
    try {
      const auto step = [&](const Context& limited) { set_suspects_aside(limited); };
      if (!run_until(deadline_, context_, step)) findings_.timed_out = true;
    } catch (const Error& error) {
      findings_.notes.push_back(fmt::format("no suspects were set aside: {}", error.what()));
    }
    run_tasks([&](const Task& task) { return task.miner->of_table == nullptr || !tables_[task.input].aside.empty(); });
    return collect();
  }

 private:
  void take_samples() {
    std::vector<NamedTable> graphs;
    for (const NamedTable& source : subject_.sources) {
      if (source.table->rows == 0 || source.table->schema.empty()) continue;
      if (source.table->graph) {
        graphs.push_back(source);
      } else {
        tables_.push_back(sample_table(source, settings_.seed, context_));
      }
    }
    if (graphs.empty() || !settings_.wants(Family::graph)) return;
    graph_ = unite(graphs, context_);
    graph_->prefixes = subject_.prefixes;
  }

  void plan() {
    for (const Miner& miner : miners()) {
      if (std::ranges::none_of(miner.kinds, [&](Family kind) { return settings_.wants(kind); })) continue;
      std::size_t calls = tables_.size();
      if (miner.of_graph != nullptr) calls = graph_ ? 1 : 0;
      if (miner.of_tables != nullptr) calls = std::min<std::size_t>(calls, 1);
      for (std::size_t input = 0; input < calls; ++input) tasks_.push_back({&miner, input});
    }
  }

  std::uint64_t steps_for(const Task& task) const {
    const double share = std::min(steps_for_one_call, steps_for_all_calls / static_cast<double>(tasks_.size()));
    const double for_lake = steps_for_one_call * static_cast<double>(std::min<std::size_t>(subject_.sources.size(), 4));
    return static_cast<std::uint64_t>((task.miner->of_table != nullptr ? share : for_lake) * settings_.seconds);
  }

  Candidates call_miner(const Task& task, Mining& mining) const {
    if (task.miner->of_table != nullptr) return task.miner->of_table(tables_[task.input], mining);
    if (task.miner->of_graph != nullptr) return task.miner->of_graph(*graph_, mining);
    return task.miner->of_tables(tables_, mining);
  }

  // Where the second round is cut short, what the first found stands.
  void run_task(Task& task) const {
    context_.progress(title_of(task), 0, 0);
    const auto mine = [&](const Context& limited) {
      Mining mining{.context = limited,
                    .seed = settings_.seed,
                    .budget = Budget(steps_for(task), deadline_),
                    .models = subject_.models};
      mining.min_confidence = settings_.min_confidence.value_or(default_confidence);
      Candidates found = call_miner(task, mining);
      task.out_of_work = mining.budget.refused();
      task.timed_out = mining.budget.timed_out();
      if (!task.timed_out || task.found.empty()) task.found = std::move(found);
    };
    // A miner that sees the deadline hands back what it has, so it is given a moment to.
    const auto grace =
        std::chrono::duration_cast<Budget::Clock::duration>(std::chrono::duration<double>(settings_.seconds / 10));
    try {
      if (Budget::Clock::now() > deadline_ || !run_until(deadline_ + grace, context_, mine)) task.timed_out = true;
    } catch (const Error& error) {
      task.failure = error.what();
    }
  }

  void run_tasks(const std::function<bool(const Task&)>& is_due) {
    std::vector<Task*> of_one_table, others;
    for (Task& task : tasks_) {
      if (is_due(task)) (task.miner->of_table != nullptr ? of_one_table : others).push_back(&task);
    }
    // Samples are small, so whole calls share the threads better than the passes within them do.
    if (of_one_table.size() >= context_.threads) {
      parallel_for(context_, of_one_table.size(), [&](std::size_t at, unsigned) { run_task(*of_one_table[at]); });
    } else {
      for (Task* task : of_one_table) run_task(*task);
    }
    for (Task* task : others) run_task(*task);
  }

  // The suspects are sought among the sampled rows, which are the ones that the second round reads.
  void set_suspects_aside(const Context& context) {
    Candidates candidates;
    for (const Task& task : tasks_) candidates.insert(candidates.end(), task.found.begin(), task.found.end());
    if (candidates.empty()) return;
    std::vector<NamedTable> parts = subject_.sources;
    std::map<std::string, std::vector<RowId>> sampled_rows;
    for (const MinedTable& table : tables_) {
      std::vector<RowId>& rows = sampled_rows[table.name];
      std::ranges::merge(table.sample.rows, table.held_out.rows, std::back_inserter(rows));
      if (!table.is_whole())
        std::ranges::find(parts, table.name, &NamedTable::name)->table = rows_of(*table.table, rows);
    }

    context.progress("looking for suspects", 0, 0);
    const BoundCandidates bound = bind_candidates(subject_, parts, std::move(candidates), context);
    const ir::Program& program = bound.text.bound.program;
    Engine engine(program, bound.text.tables, context);
    std::vector<Detection> detections(program.rules.size());
    std::vector<const Detection*> evidence(program.rules.size());
    for (const BoundCandidate& one : bound.candidates) {
      detections[one.rule] = engine.detect(program.rules[one.rule], 0);
      evidence[one.rule] = &detections[one.rule];
    }

    for (const SuspectCell& cell : subject_.suspects(program, engine, evidence, context)) {
      const auto table = std::ranges::find(tables_, program.relations[cell.relation].name, &MinedTable::name);
      if (table == tables_.end() || cell.column >= table->table->schema.size()) continue;
      table->aside.resize(table->table->schema.size());
      table->aside[cell.column].push_back(sampled_rows.at(table->name)[cell.row]);
    }
    for (MinedTable& table : tables_) mark_aside(table);
  }

  void mark_aside(MinedTable& table) const {
    for (std::vector<RowId>& rows : table.aside) std::ranges::sort(rows);
    parallel_for(context_, table.aside.size(), [&](std::size_t column, unsigned) {
      if (table.aside[column].empty()) return;
      for (Sample* sample : {&table.sample, &table.held_out}) {
        sample->columns[column] = code_column(*table.table, static_cast<ColumnId>(column), sample->rows, table.aside);
      }
    });
  }

  std::string title_of(const Task& task) const {
    if (task.miner->of_tables != nullptr) return fmt::format("the search for {}", task.miner->subject);
    return fmt::format("the search for {} in {}", task.miner->subject,
                       task.miner->of_graph != nullptr ? graph_->name : tables_[task.input].name);
  }

  Candidates collect() {
    Candidates all;
    for (Task& task : tasks_) {
      std::ranges::move(task.found, std::back_inserter(all));
      findings_.timed_out = findings_.timed_out || task.timed_out;
      if (!task.failure.empty()) {
        findings_.notes.push_back(fmt::format("{} failed: {}", title_of(task), task.failure));
      } else if (task.out_of_work && !task.timed_out) {
        findings_.notes.push_back(title_of(task) + " used up its share of the work; a longer --time searches further");
      }
    }
    std::erase_if(all, [&](const Candidate& candidate) { return !settings_.wants(candidate.kind); });
    return all;
  }

  const Subject& subject_;
  const Settings& settings_;
  Budget::Clock::time_point deadline_;
  const Context& context_;
  Findings& findings_;
  std::vector<MinedTable> tables_;
  std::optional<MinedGraph> graph_;
  std::vector<Task> tasks_;
};

}  // namespace

MinedTable sample_table(const NamedTable& source, std::uint64_t seed, const Context& context) {
  const Table& table = *source.table;
  const std::size_t most = std::clamp(most_sampled_cells / table.schema.size(), fewest_sampled_rows, most_sampled_rows);
  Random random(seed);
  std::vector<RowId> rows = source.excerpt ? source.excerpt->uniform : draw_rows(table.rows, 2 * most, random);
  std::vector<RowId> held_out;
  if (source.excerpt || rows.size() < table.rows) {
    // An excerpt must have room for the parents of another's sample.
    const std::size_t wanted = source.excerpt ? std::min(most, rows.size() / 4) : most;
    const auto rest = std::span(rows).subspan(wanted, wanted);
    held_out.assign(rest.begin(), rest.end());
    rows.resize(wanted);
  }
  std::ranges::sort(rows);
  std::ranges::sort(held_out);
  return {.name = source.name,
          .table = source.table,
          .sample = code_rows(table, std::move(rows), {}, context),
          .held_out = code_rows(table, std::move(held_out), {}, context),
          .excerpt = source.excerpt};
}

Candidates search(const Subject& subject, const Settings& settings, Budget::Clock::time_point deadline,
                  const Context& context, Findings& findings) {
  return Search(subject, settings, deadline, context, findings).run();
}

}  // namespace limno::discovery
