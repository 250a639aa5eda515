#include "limno/train.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "api/data_names.h"
#include "api/file_guard.h"
#include "api/labels.h"
#include "api/run_job.h"
#include "base/text.h"
#include "io/location.h"
#include "io/output_file.h"
#include "learn/embedder.h"
#include "learn/model_folder.h"
#include "match/trained/model_file.h"
#include "report/train_report.h"
#include "rules/with_flags.h"

namespace limno {
namespace {

// A table, parted into its ids and what a model may learn from.
struct TrainingTable {
  IdColumn ids;  // it may have no column
  Records records;
};

std::vector<SourceSpec> vetted_sources(const TrainOptions& options) {
  if (!options.embedding.empty() && options.labels.empty()) {
    throw Error({.code = "bad-option",
                 .message = "an embedding is a feature for training with labels",
                 .hint = "add --labels, or leave out --embedding"});
  }
  std::vector<SourceSpec> specs = {spec_of(options.left)};
  if (!options.right.location.empty()) specs.push_back(spec_of(options.right));
  FileGuard guard;
  for (SourceSpec& spec : specs) {
    spec.options = parse_with_flags(options.with);
    guard.protect(spec);
  }
  for (const std::filesystem::path& file : options.labels) guard.protect(file, "a file of labels");
  guard.claim(options.output);
  return specs;
}

TrainingTable read_table(const SourceSpec& spec, const std::string& id, const Context& context, Report& report) {
  const Source source = read_source(spec, {.all = true}, context);
  const Table& table = *source.table;
  TrainingTable result{.ids = {.table = without_secrets(spec.location)}};
  for (const SourceNote& note : source.notes) {
    if (note.severity != Severity::note) report.remarks.push_back(note.text);
  }
  if (!source.broken.empty()) {
    report.remarks.push_back(fmt::format("Training leaves out {} of {} that could not be read.",
                                         counted(source.broken.size(), "row"), result.ids.table));
  }
  const std::vector<ColumnId> ids = find_columns(table.schema, id);
  if (!ids.empty()) result.ids.column = table.columns[ids.front()];
  for (ColumnId i = 0; i < table.columns.size(); ++i) {
    if (std::ranges::count(ids, i) > 0 || table.columns[i]->nulls == table.rows) continue;
    result.records.names.push_back(table.schema[i].name);
    result.records.columns.push_back(table.columns[i]);
  }
  if (table.rows < 2 || result.records.columns.empty()) {
    throw Error({.code = "too-little-data",
                 .message = fmt::format("{} has {} and {} to learn from", result.ids.table, counted(table.rows, "row"),
                                        counted(result.records.columns.size(), "column")),
                 .hint = "a table needs at least two rows, and a column with values besides its id"});
  }
  return result;
}

// Labels need the ids of both tables. Without them, a named id that neither table has is still a mistake.
void require_ids(const std::vector<TrainingTable>& tables, const TrainOptions& options, const std::string& id) {
  const auto lacks_ids = [](const TrainingTable& table) { return !table.ids.column; };
  const auto lacking = std::ranges::find_if(tables, lacks_ids);
  if (lacking == tables.end()) return;
  if (options.labels.empty() && (options.id.empty() || !std::ranges::all_of(tables, lacks_ids))) return;
  const std::string nearest = suggest_nearest(id, lacking->records.names);
  throw Error({.code = "unknown-column",
               .message = fmt::format("{} has no column '{}'", lacking->ids.table, id),
               .hint = nearest.empty() ? "name the column that identifies its rows with --id" : nearest});
}

// A folder is remembered by its path from the model's, so that the two can move together.
std::string embedding_from_model(const TrainOptions& options) {
  if (!std::filesystem::exists(options.embedding) || std::filesystem::path(options.embedding).is_absolute())
    return options.embedding;
  return std::filesystem::proximate(options.embedding, std::filesystem::absolute(options.output).parent_path());
}

void describe_columns(const trained::Model& model, TrainReport& report) {
  std::vector<std::string> unpaired;
  for (const trained::Attribute& attribute : std::span(model.attributes).first(model.whole())) {
    report.columns.push_back(attribute.left.empty() ? attribute.right : attribute.left);
    if (!attribute.shared()) unpaired.push_back(report.columns.back());
  }
  if (unpaired.empty()) return;
  report.remarks.push_back(
      fmt::format("Only one table has values for {}. To compare two columns with each other, give them the same name.",
                  fmt::join(unpaired, ", ")));
}

void run_train(const TrainOptions& options, const Context& context, TrainReport& report) {
  const Stopwatch watch;
  const std::string id = options.id.empty() ? "id" : options.id;
  std::vector<TrainingTable> tables;
  for (const SourceSpec& spec : vetted_sources(options)) tables.push_back(read_table(spec, id, context, report));
  require_ids(tables, options, id);
  const bool two = tables.size() == 2;
  std::vector<trained::Label> labels;
  if (!options.labels.empty())
    labels = read_labels(options.labels, tables.front().ids, two ? &tables.back().ids : nullptr, context);
  std::unique_ptr<Embedder> embedder;
  if (!options.embedding.empty()) {
    embedder = std::make_unique<Embedder>(find_model_folder(options.embedding, {}, context),
                                          /*use_cache=*/true, context);
  }

  auto [model, assessment] =
      trained::train(tables.front().records, two ? &tables.back().records : nullptr, labels, embedder.get(), context);
  if (embedder) model.embedding = embedding_from_model(options);
  context.check_cancelled();
  write_file(options.output, trained::encode_model(model));

  report.output = options.output.string();
  report.labelled = !labels.empty();
  report.threshold = model.threshold;
  report.assessment = assessment;
  report.blocking_keys = trained::describe_scheme(model);
  report.related = trained::describe_relations(model);
  describe_columns(model, report);
  report.seconds = watch.seconds();
}

}  // namespace

Result train(const TrainOptions& options) {
  const auto report = std::make_shared<TrainReport>();
  return run_job(options.job, report, [&](const Job& job) { run_train(options, job.context, *report); });
}

}  // namespace limno
