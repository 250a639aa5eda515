#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "api/bare_report.h"
#include "api/cluster/agendas.h"
#include "api/cluster/blame.h"
#include "api/cluster/excerpts.h"
#include "api/cluster/listings.h"
#include "api/cluster/tallies.h"
#include "api/run_job.h"
#include "cluster/detect/count_blocks.h"
#include "cluster/pieces/read_tasks.h"
#include "cluster/pieces/repeated_triples.h"
#include "cluster/pieces/revision.h"
#include "cluster/plan/tasks.h"
#include "cluster/task.h"
#include "cluster/views/graph_doubts.h"
#include "cluster/views/select_tasks.h"
#include "cluster/views/type_solutions.h"

namespace limno::cluster {
namespace {

struct TaskKind {
  std::string_view name;
  void (*run)(Task&);
};

// Gives its input back. With it a transport can be tested alone.
void echo_task(Task& task) {
  for (const RecordView& record : task.input.records) task.output.record(record.key, std::string(record.bytes));
}

// Every kind of task, one on each line.
constexpr TaskKind task_kinds[] = {
    // NOLINT(*-avoid-c-arrays): its length follows from the list
    {"echo", echo_task},
    {"read-files", read_file_portions},
    {"read-frame", read_frame_partition},
    {"rekey", rekey_records},
    {"settle-pieces", settle_pieces},
    {"revise-portions", revise_portions},
    {"deal-triples", deal_triples},
    {"find-repeated-triples", find_repeated_triples},
    {"key-by-portion", key_by_portion},
    {"drop-triples", drop_triples},
    {"draft-view-rows", draft_view_rows},
    {"drop-repeated-drafts", drop_repeated_drafts},
    {"arrange-view-rows", arrange_view_rows},
    {"type-terms", type_term_portions},
    {"sample-vocabulary", sample_vocabulary},
    {"pick rows", pick_rows_task},
    {"count degrees", detect::with_agenda<count_degrees>},
    {"list violating ids", detect::with_agenda<list_violating_ids>},
    {"blame blocks", detect::with_agenda<detect::blame_blocks>},
    {"count blocks", detect::with_agenda<detect::count_blocks>},
    {"deal cells", detect::with_agenda<detect::deal_cells>},
    {"list rowless", detect::list_rowless_violations},
    {"list suspects", detect::with_agenda<detect::list_suspect_counts>},
    {"list violations", detect::with_agenda<detect::list_partition_violations>},
    {"match rows", detect::match_rows},
    {"merge edges", detect::merge_edges},
    {"merge parcels", detect::with_agenda<detect::merge_parcels>},
    {"renumber", detect::renumber_pieces},
    {"sift parcels", detect::sift_parcels},
    {"sift pieces", detect::sift_pieces},
    {"survey rows", detect::with_agenda<detect::survey_pieces>},
};

void dispatch(Task task) {
  const auto name = task.arguments.get<std::string_view>();
  for (const auto& [own, run] : planning::tasks) {
    if (own == name) return run(task);
  }
  const auto* const kind = std::ranges::find(task_kinds, name, &TaskKind::name);
  if (kind == std::end(task_kinds)) {
    throw Error({.code = "cluster-version",
                 .message = fmt::format("an executor's Limno has no task '{}'", name),
                 .hint = "install the driver's version of Limno on every executor"});
  }
  kind->run(task);
}

}  // namespace

bool run_task(std::string_view task, const TaskInput& input, TaskOutput& output, const JobOptions& options) {
  const auto earlier = std::ranges::find(input.records, failure_key, &RecordView::key);
  if (earlier != input.records.end()) {
    output.record(failure_key, std::string(earlier->bytes));
    return true;
  }
  const auto report = std::make_shared<BareReport>();
  run_job(options, report, [&](const Job& job) { dispatch({WireReader(task), input, output, job.context}); });
  if (!report->errors.empty()) output.record(failure_key, to_wire(report->errors.front()));
  return !report->cancelled;
}

}  // namespace limno::cluster
