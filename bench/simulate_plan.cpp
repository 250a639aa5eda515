// Runs the real planner, router and kernels for a cluster of any size, one partition after another in this process.
// Usage: simulate_plan RULES DATA WORKERS SPLIT SINGLE_SHUFFLE, the last two being 0 or 1. It prints JSON.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ctime>

#include "api/loaded_rules.h"
#include "cluster/plan/local_cluster.h"
#include "cluster/plan/received.h"
#include "engine/detect.h"
#include "report/check_report.h"

namespace limno::cluster {
namespace {

constexpr std::size_t input_pieces = 8;

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

struct Loads {
  double busiest = 0, total = 0;  // seconds; the busiest workers of several shuffles add up
  std::uint64_t rows = 0, bytes = 0;
  std::vector<Count> violations;
};

// Returns the seconds that it took.
double work_on(const Stage& stage, std::span<const RecordView> records, const ir::Program& program,
               const Context& context, Loads& loads) {
  const double start = cpu_seconds();
  const Received received(stage.plan, records, context);
  Runtime runtime{.context = context, .tables = received.tables()};
  for (const std::size_t query : stage.queries) {
    const ir::Rule rule = received.settled(query, program.rules[query]);
    for (const Block& block : received.blocks(query)) {
      Inputs inputs = inputs_of(rule.premise.atoms, runtime);
      for (std::size_t atom = 0; atom < inputs.size(); ++atom) inputs[atom] = inputs[atom].take(block.rows[atom]);
      Detection detection;
      count_violations(rule, inputs, detection, runtime);
      loads.violations[query] += detection.violations;
    }
  }
  for (const TablePtr& table : runtime.tables) loads.rows += table && stage.shuffled ? table->rows : 0;
  for (const RecordView& record : records) loads.bytes += stage.shuffled ? record.bytes.size() : 0;
  return cpu_seconds() - start;
}

void simulate(const LoadedRules& loaded, std::size_t workers, const PlanOptions& options, const Context& context) {
  const ir::Program& program = loaded.bound.program;
  LocalCluster cluster(workers, context);
  Supplies supplies;
  for (const TablePtr& table : loaded.tables) cluster.supply(table, input_pieces, supplies);
  std::vector<Query> queries;
  for (const ir::Rule& rule : program.rules) {
    Query& query = queries.emplace_back(Query{.name = rule.name, .from = rule.premise});
    for (const ir::Rule::Breach& breach : rule.breaches) query.alternatives.push_back(breach.conditions);
  }
  const double start = cpu_seconds();
  const Exchange spread = exchange(cluster, queries, supplies, options, context);
  const double planning = cpu_seconds() - start - cluster.busy_seconds;

  Loads loads{.violations = std::vector<Count>(queries.size())};
  for (const Stage& stage : spread.stages) {
    double busiest = 0;
    for (const std::vector<RecordView>& records : cluster.read(stage.data)) {
      // The quicker of two runs, since the busiest of a thousand is otherwise the one that the host disturbed.
      Loads again{.violations = loads.violations};
      const double seconds =
          std::min(work_on(stage, records, program, context, loads), work_on(stage, records, program, context, again));
      loads.total += stage.shuffled ? seconds : 0;
      busiest = std::max(busiest, seconds);
    }
    loads.busiest += stage.shuffled ? busiest : 0;
  }
  fmt::print(R"({{"planning": {}, "statistics": {}, "busiest": {}, "total": {}, "rows": {}, "bytes": {}, )"
             R"("violations": [{}]}})",
             planning, cluster.collected_bytes, loads.busiest, loads.total, loads.rows, loads.bytes,
             fmt::join(loads.violations, ", "));
}

int simulate_all(const std::vector<std::string>& arguments) {
  const auto report = std::make_shared<CheckReport>();
  run_job({.threads = 1}, report, [&](const Job& job) {
    const Data data = data_from_argument(arguments.at(1));
    const LoadedRules loaded = load_rules(open_rules(arguments.at(0), {&data, 1}, {}, *report), job, *report);
    if (!report->errors.empty()) return;
    // The table stands for a far larger one, so no block is too cheap to cut.
    const PlanOptions options{
        .split_heavy_blocks = arguments.at(3) == "1", .single_shuffle = arguments.at(4) == "1", .least_block_cost = 0};
    simulate(loaded, std::stoul(arguments.at(2)), options, job.context);
  });
  for (const Diagnostic& error : report->errors) fmt::print(stderr, "{}", render(error));
  return report->errors.empty() ? 0 : 2;
}

}  // namespace
}  // namespace limno::cluster

int main(int count, char** arguments) { return limno::cluster::simulate_all({arguments + 1, arguments + count}); }
