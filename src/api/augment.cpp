#include "limno/augment.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "api/augmented_table.h"
#include "api/file_guard.h"
#include "api/lake_query.h"
#include "api/report_file.h"
#include "api/run_job.h"
#include "base/text.h"
#include "io/loans.h"
#include "io/location.h"
#include "io/table_writer.h"
#include "lake/pipeline/pipeline.h"

namespace limno {
namespace {

constexpr std::size_t default_splits = 5, most_splits = 1000;

// Sets `choice` to the one of its values up to `last` that has this name, if a name is given.
template <typename Choice>
void choose_by_name(Choice& choice, Choice last, std::string_view flag, const std::string& name) {
  if (name.empty()) return;
  std::vector<std::string_view> others;
  for (int number = 0; number <= static_cast<int>(last); ++number) {
    choice = static_cast<Choice>(number);
    if (lake::option_name(choice) == name) return;
    if (choice != last) others.push_back(lake::option_name(choice));
  }
  refuse_option(fmt::format("{} takes {} or {}, not '{}'", flag, fmt::join(others, ", "), lake::option_name(last),
                            printable(name)));
}

lake::Recipe recipe_of(const AugmentOptions& options) {
  lake::Recipe recipe;
  choose_by_name(recipe.method, lake::Method::hybrid, "--method", options.method);
  choose_by_name(recipe.selection, lake::Selection::automatic, "--select", options.select);
  choose_by_name(recipe.aggregation, lake::Aggregation::dfs, "--aggregate", options.aggregate);
  choose_by_name(recipe.model, learn::ModelKind::boosted, "--model", options.model);
  return recipe;
}

SearchOptions search_for(const AugmentOptions& options) {
  return {.index = options.index,
          .data = options.data,
          .on = options.on,
          .method = options.method,
          .top = options.top,
          .threshold = options.threshold,
          .literal = options.literal,
          .fuzzy = options.fuzzy,
          .with = options.with};
}

// What can be refused before any data is read.
void vet_augment_options(const AugmentOptions& options) {
  if (options.on.empty()) {
    const std::string data = is_lent(options.data.location) ? "DATA" : without_secrets(options.data.location);
    refuse_option("--on must name the key",
                  fmt::format("`limno search {} {}` suggests columns to join on", options.index.string(), data));
  }
  if (options.target.empty()) refuse_option("--target must name the column to predict");
  if (!options.task.empty() && options.task != "regression" && options.task != "classification") {
    refuse_option(fmt::format("--task takes regression or classification, not '{}'", printable(options.task)));
  }
  if (options.splits > most_splits) {
    refuse_option(fmt::format("--splits takes at most {}, not {}", most_splits, *options.splits));
  }
  if (options.compare && options.splits == 0U) {
    refuse_option("--compare needs scores, and --splits 0 gives none", "leave out one of them");
  }
  if (!options.output.empty()) table_format(options.output);
  require_json_or_html(options.reports);
}

void claim_augment_files(const AugmentOptions& options, const LakeQuery& query) {
  std::vector<std::filesystem::path> outputs = options.reports;
  if (!options.output.empty()) outputs.push_back(options.output);
  if (!options.save.empty()) outputs.push_back(options.save);
  FileGuard guard;
  guard.protect(query.spec);
  guard.protect(SourceSpec{.name = "the index", .location = options.index.string()});
  // Only a file that is there can be a table, and a large lake takes a while to list.
  std::error_code ignored;
  if (std::ranges::any_of(outputs, [&](const auto& path) { return std::filesystem::exists(path, ignored); })) {
    for (std::uint32_t table = 0; table < query.index->table_count(); ++table) {
      guard.protect(lake::file_of_table(query.index->lake() / query.index->table(table).path), "a table of the lake");
    }
  }
  for (const std::filesystem::path& path : outputs) guard.claim(path);
}

lake::TaskColumns task_columns(const AugmentOptions& options, const LakeQuery& query) {
  const Table& table = *query.base.table;
  lake::TaskColumns columns{.key = query.on, .target = column_named(table, options.target, "--target")};
  if (std::ranges::count(columns.key, columns.target) > 0) {
    refuse_option(fmt::format("'{}' cannot be both the key and the target", printable(options.target)),
                  "--on names what to join by, and --target what to predict");
  }
  for (const std::string& list : options.ignore) {
    std::ranges::copy(columns_named(table, list, "--ignore"), std::back_inserter(columns.ignored));
  }
  if (!options.task.empty()) {
    columns.kind = options.task == "regression" ? lake::TaskKind::regression : lake::TaskKind::classification;
  }
  return columns;
}

void describe_task(const LakeQuery& query, ColumnId target, const lake::Task& task, AugmentReport& report) {
  const Table& table = *query.base.table;
  report.table = table.name;
  report.target = table.schema[target].name;
  report.key = query.key_names();
  report.classes = task.classes;
  report.rows = task.rows.size();
  report.keys = task.keys;
  report.rows_without_target = table.rows - task.rows.size();
  report.lake_tables = query.index->table_count();
}

void remark_on_lake_tables(const lake::Joiner& joiner, AugmentReport& report) {
  for (std::string& remark : joiner.remarks()) report.remarks.push_back(std::move(remark));
  for (const AugmentReport::Join& join : report.joins) {
    const std::size_t broken = joiner.broken_rows(join.candidate.path);
    const std::string remark = fmt::format("{} of {} could not be read.", counted(broken, "row"), join.candidate.path);
    if (broken > 0 && std::ranges::count(report.remarks, remark) == 0) report.remarks.push_back(remark);
  }
}

void save_pipeline(const AugmentOptions& options, const LakeQuery& query, const lake::Task& task,
                   const lake::Augmentation& augmentation, const std::string& target, const Context& context) {
  lake::Pipeline about{.lake = query.index->lake(),
                       .key = query.key_names(),
                       .target = target,
                       .classes = task.classes,
                       .reading = query.base.reading,
                       .with = options.with};
  write_pipeline(options.save, complete_pipeline(std::move(about), query.retrieval, task, augmentation.offers,
                                                 augmentation.fitted, context));
}

void run_augment(const AugmentOptions& options, const Context& context, AugmentReport& report) {
  const Stopwatch watch;
  lake::Costs costs;
  report.recipe = recipe_of(options);
  report.seed = options.seed.value_or(0);
  vet_augment_options(options);
  const LakeQuery query = open_lake_query(search_for(options), context, report);
  if (const std::optional<Diagnostic> gone = missing_lake(options.index, query)) throw Error(*gone);
  const lake::TaskColumns columns = task_columns(options, query);
  claim_augment_files(options, query);
  lake::Task task = make_task(*query.base.table, columns, report.remarks, context);
  describe_task(query, columns.target, task, report);
  costs.charge("read");

  lake::Joiner joiner(*query.index, query.key, query.retrieval, context);
  if (options.fuzzy) joiner.unite_groups(task.groups);
  lake::Evaluation evaluation(task, joiner, options.splits.value_or(default_splits), report.seed, context);
  const lake::Augmentation augmentation = evaluation.run(report.recipe, costs);
  if (options.compare) {
    constexpr std::array methods = {lake::Method::exact, lake::Method::minhash, lake::Method::hybrid};
    report.comparison = evaluation.compare(report.recipe, std::span(methods).first(options.fuzzy ? 1 : methods.size()));
    costs.charge("compare");
  }
  report.scores = augmentation.scores;
  report.base_scores = augmentation.base_scores;
  report.candidates = augmentation.offers.size();
  if (report.candidates == 0 && report.recipe.selection != lake::Selection::none) {
    report.hint = joiner.remarks().empty() ? no_candidates_hint(query, context)
                                           : "the lake has changed since it was indexed; run `limno index` again";
  }
  const Table augmented = describe_augmentation(*query.base.table, task, augmentation, report);
  remark_on_lake_tables(joiner, report);

  if (!options.output.empty()) {
    write_table(options.output, augmented, CellStyle::faithful, context);
    report.output = options.output.string();
    report.output_columns = augmented.columns.size() - query.base.table->columns.size();
  }
  if (!options.save.empty()) {
    save_pipeline(options, query, task, augmentation, report.target, context);
    report.pipeline = options.save.string();
  }
  costs.charge("write");
  report.steps = costs.steps();
  report.seconds = watch.seconds();
  report.fitted = true;
  write_reports(options.reports, context, report);
}

}  // namespace

Result augment(const AugmentOptions& options) {
  const auto report = std::make_shared<AugmentReport>();
  return run_job(options.job, report, [&](const Job& job) { run_augment(options, job.context, *report); });
}

}  // namespace limno
