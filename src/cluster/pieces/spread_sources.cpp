#include "cluster/pieces/spread_sources.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

#include "cluster/pieces/agreement.h"
#include "cluster/pieces/cut_source.h"
#include "cluster/pieces/frame_columns.h"
#include "cluster/pieces/read_tasks.h"
#include "cluster/pieces/repeated_triples.h"
#include "io/column_set.h"
#include "io/find_files.h"
#include "io/location.h"

namespace limno::cluster {
namespace {

// Executors can open only what has a name that means the same to all of them.
void require_shared_location(const SourceSpec& spec) {
  const auto refuse = [&](std::string_view what, std::string hint) {
    // With no place in the rules, since the line there may hold a password.
    throw Error(
        {.code = "cannot-distribute",
         .message = fmt::format("the source '{}' is {}, which a cluster's executors cannot read", spec.name, what),
         .hint = std::move(hint)});
  };
  const std::string& location = spec.location;
  if (location.starts_with("postgresql://") || location.starts_with("postgres://")) {
    refuse("in PostgreSQL", "give it as a DataFrame, from spark.read.jdbc");
  }
  if (location.starts_with("memory:")) refuse("in the driver's memory", "give it as a Spark DataFrame");
  std::error_code ignored;
  if (location == "-" || (!is_url(location) && std::filesystem::is_other(spec.base / location, ignored))) {
    refuse(location == "-" ? "standard input" : "a pipe or device",
           "save it where every executor can read it, and give that path or URL");
  }
  if (spec.options.query) {
    refuse_option(spec.where, fmt::format("`query` is for databases, and {} is not one", without_secrets(location)),
                  "use a view");
  }
}

// A JSON field that is null in one slice and an object in another is no column of the whole file.
bool may_have_hollow_column(std::span<const Survey> slices) {
  std::set<std::string> names;
  for (const Survey& slice : slices) {
    for (const ColumnFindings& column : slice.findings.source.columns) names.insert(column.reading.field.name);
  }
  if (std::ranges::all_of(slices,
                          [&](const Survey& one) { return one.findings.source.columns.size() == names.size(); }))
    return false;
  std::set<std::string> folded;
  return std::ranges::any_of(names, [&](const std::string& name) {
    const auto inner = names.lower_bound(name + '.');
    return (inner != names.end() && inner->starts_with(name + '.')) || !folded.insert(fold_name(name)).second;
  });
}

// The steps of one source, which it takes side by side with the others.
class SourceSteps {
 public:
  SourceSteps(Cluster& cluster, const SourceOrder& order, std::int64_t survey_key, const Context& context)
      : cluster_(cluster), order_{order.spec, order.columns, order.key, survey_key}, context_(context) {
    result_.key = order.key;
    result_.relation.shape.name = order.spec.name;
    guarded([&] { cluster.has_frame(order.spec.location) ? read_frame() : list_files(); });
  }

  const std::string& name() const { return order_.spec.name; }
  // What must be collected before it can go on.
  const std::optional<Dataset>& awaited() const { return awaited_; }

  void go_on(std::span<const Record> records) {
    awaited_.reset();
    guarded([&] { (this->*next_)(records); });
  }

  SpreadSource result() && { return std::move(result_); }

 private:
  void guarded(const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      result_.error = error.diagnostic();
      awaited_.reset();
      if (kept_) cluster_.drop(*kept_);
    }
  }

  void await(Dataset both, void (SourceSteps::*next)(std::span<const Record>)) {
    awaited_ = surveys_in(cluster_, both);
    next_ = next;
  }

  void read_frame() {
    const SourceSpec& spec = order_.spec;
    if (spec.options.as_graph) {
      throw Error({.code = "cannot-distribute",
                   .where = spec.where,
                   .message = fmt::format("the source '{}' is a DataFrame, and `as = \"graph\"` cannot be distributed",
                                          spec.name),
                   .hint = "give its files instead, or have `limno convert` write its triples"});
    }
    FrameColumns frame = frame_columns(cluster_, ReadRequest(spec, order_.columns, context_));
    surveys_.push_back(survey_portion(0, *frame.no_rows.table, std::move(frame.no_rows.findings), spec, context_));
    kept_ =
        cluster_.keep(cluster_.map(cluster_.frame(spec.location, frame.fields), read_frame_task(order_, frame.names)));
    await(*kept_, &SourceSteps::take_surveys);
  }

  void list_files() {
    SourceSpec& spec = order_.spec;
    require_shared_location(spec);
    // An executor has a working folder of its own.
    spec.base = std::filesystem::absolute(spec.base.empty() ? "." : spec.base).lexically_normal();
    const ReadRequest request(spec, order_.columns, context_);
    const ColumnSet checks_options(request);
    files_ = find_files(request, result_.notes);
    if (files_.size() == 1 && files_[0].size == 0) files_[0].size = files_[0].open()->size();
    read_files();
  }

  void read_files() {
    const ReadRequest request(order_.spec, order_.columns, context_);
    portions_ = order_.spec.options.as_graph ? std::vector<FilePortion>(1)
                                             : cut_source(files_, request, cluster_.workers(), whole_files_);
    read_portions(portions_.size());
  }

  void read_portions(std::size_t partitions) {
    if (kept_) cluster_.drop(*kept_);
    surveys_.clear();
    std::vector<Record> records;
    for (const FilePortion& portion : portions_) records.push_back({std::ssize(records), to_wire(portion)});
    kept_ = cluster_.keep(cluster_.map(cluster_.spread(records, partitions), read_files_task(order_)));
    await(*kept_, &SourceSteps::take_surveys);
  }

  // Whether there are any.
  bool find_files_to_read_whole() {
    const std::size_t known = whole_files_.size();
    for (std::size_t first = 0; first < portions_.size(); first += portions_[first].slice.count) {
      const auto slices = std::span(surveys_).subspan(first, portions_[first].slice.count);
      if (std::ranges::any_of(slices, &Survey::wants_whole_file) || may_have_hollow_column(slices)) {
        whole_files_.insert(portions_[first].files.front().name);
      }
    }
    return whole_files_.size() > known;
  }

  void take_surveys(std::span<const Record> records) {
    for (const Record& record : records) surveys_.push_back(from_wire<Survey>(record.bytes));
    std::ranges::sort(surveys_, {}, &Survey::portion);
    if (find_files_to_read_whole()) return read_files();
    for (const Survey& survey : surveys_) {
      if (survey.error) throw Error(*survey.error);
    }
    if (order_.spec.options.as_graph) result_.notes = surveys_.front().notes;
    agreement_.emplace(order_.spec, std::move(surveys_));
    if (agreement_->needs_files_apart()) return read_portions(std::exchange(portions_, files_apart(portions_)).size());
    revision_ = agreement_->recount();
    if (revision_.orders.empty()) return retype();
    await(revised(), &SourceSteps::take_counts);
  }

  Dataset revised() {
    return cluster_.map(pieces_in(cluster_, *kept_), revision_task(order_.spec, revision_, order_.survey_key));
  }

  void take_counts(std::span<const Record> records) {
    agreement_->take_counts(revision_, revised_cells(records));
    retype();
  }

  void retype() {
    revision_ = agreement_->retyping();
    if (revision_.orders.empty()) return finish();
    retyped_ = cluster_.keep(revised());
    await(*retyped_, &SourceSteps::take_retyped);
  }

  void take_retyped(std::span<const Record> records) {
    agreement_->take_retyped(revision_, revised_cells(records));
    cluster_.drop(*std::exchange(kept_, retyped_));
    finish();
  }

  void finish() {
    Relation& relation = result_.relation;
    relation = {agreement_->shape(), pieces_in(cluster_, *kept_),
                std::make_shared<const Reading>(agreement_->reading())};
    SourceFindings findings = agreement_->findings();
    if (relation.shape.graph) drop_repeated_triples(cluster_, relation, order_.piece_key, findings);
    result_.bad_rows = findings.broken;
    if (!findings.first_broken.empty()) result_.first_broken = findings.first_broken.front();
    for (const ColumnFindings& column : findings.columns) result_.misfits += column.odd_cells.misfits;
    if (order_.spec.options.as_graph) return;
    note_files(findings, order_.spec.options, result_.notes);
    note_table(findings, result_.notes);
  }

  Cluster& cluster_;
  ReadOrder order_;
  const Context& context_;

  std::vector<FileEntry> files_;
  std::set<std::string> whole_files_;
  std::vector<FilePortion> portions_;
  std::vector<Survey> surveys_;
  std::optional<Agreement> agreement_;
  Revision revision_;

  std::optional<Dataset> kept_, retyped_, awaited_;
  void (SourceSteps::*next_)(std::span<const Record>) = nullptr;
  SpreadSource result_;
};

}  // namespace

std::vector<SpreadSource> spread_sources(Cluster& cluster, std::span<const SourceOrder> orders,
                                         const Context& context) {
  std::deque<SourceSteps> sources;
  for (const SourceOrder& order : orders) {
    sources.emplace_back(cluster, order, first_survey_key + std::ssize(sources), context);
  }
  for (;;) {
    std::vector<Dataset> awaited;
    std::vector<std::string> names;
    for (const SourceSteps& source : sources) {
      if (!source.awaited()) continue;
      awaited.push_back(*source.awaited());
      names.push_back(source.name());
    }
    if (awaited.empty()) break;
    std::vector<std::vector<Record>> records(sources.size());
    const Dataset all = awaited.size() == 1 ? awaited.front() : cluster.unite(awaited);
    for (Record& record : cluster.collect(all, fmt::format("reading {}", fmt::join(names, ", ")))) {
      records.at(static_cast<std::size_t>(record.key - first_survey_key)).push_back(std::move(record));
    }
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (sources[i].awaited()) sources[i].go_on(records[i]);
    }
  }
  std::vector<SpreadSource> results;
  for (SourceSteps& source : sources) results.push_back(std::move(source).result());
  return results;
}

}  // namespace limno::cluster
