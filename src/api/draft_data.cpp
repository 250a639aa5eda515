#include "api/draft_data.h"

#include <algorithm>
#include <numeric>

#include "api/outline_report.h"
#include "io/reading.h"
#include "report/check_report.h"
#include "report/json_objects.h"
#include "workspace/sync_source.h"

namespace limno {
namespace {

constexpr std::size_t sample_rows = 200'000;

// The dot keeps it apart from any name that a statement can have.
std::string probe_name(const std::string& relation) { return relation + ".rows"; }

}  // namespace

void write_sampled(JsonWriter& out, const std::vector<SampledSource>& sampled) {
  write_objects(out, "sampled", sampled, [&](const SampledSource& source) {
    out.field("source", source.name).field("rows", source.rows).field("of", source.of);
  });
}

DraftData::DraftData(const DraftSetting& setting, const Job& job) : job_(job) {
  if (!setting.workspace.empty()) workspace_.emplace(setting.workspace, Store::Access::read, job.now, job.context);
}

const Workspace::Source* DraftData::held(const SourceSpec& spec) const {
  if (!workspace_) return nullptr;
  const auto sources = workspace_->sources();
  const auto source = std::ranges::find(sources, spec.name, &Workspace::Source::name);
  if (source == sources.end() || !read_alike(spec, source->spec)) return nullptr;
  const bool was_given = !workspace_->definition().sources.at(spec.name).location.empty();
  return was_given || spec.location == source->spec.location ? &*source : nullptr;
}

std::vector<LoadedSource> DraftData::load(std::vector<SourceNeed> needs, Rows rows) const {
  for (SourceNeed& need : needs) {
    const Workspace::Source* source = held(need.spec);
    if (source != nullptr && need.spec.location.empty()) need.spec.location = source->spec.location;
  }
  return load_sources(needs, [&](const SourceSpec& spec, const ColumnChoice& columns) {
    const Workspace::Source* source = held(spec);
    if (source == nullptr) return read_source(spec, columns, job_.context);
    if (rows == Rows::all || workspace_->definition().sources.at(spec.name).graph) {
      return Source{.table = workspace_->table(*source)};
    }
    Table bare{.name = spec.name, .schema = source->schema, .columns = std::vector<ColumnPtr>(source->schema.size())};
    return Source{.table = std::make_shared<const Table>(std::move(bare))};
  });
}

std::vector<SourceNeed> used_sources(const syntax::File& file) {
  std::vector<SourceNeed> needs = find_sources(file);
  std::erase_if(needs, [](const SourceNeed& need) { return !need.used; });
  return needs;
}

void sample_source(LoadedSource& source, std::vector<SampledSource>& sampled) {
  TablePtr& table = source.source.table;
  if (!table || table->graph || table->rows <= sample_rows) return;
  sampled.push_back({source.name, sample_rows, table->rows});
  std::vector<RowId> rows(sample_rows);
  std::iota(rows.begin(), rows.end(), 0);
  Table first{.name = table->name, .rows = sample_rows, .schema = table->schema, .origins = copy_origins(*table)};
  for (const ColumnPtr& column : table->columns) first.columns.push_back(column ? share(column->take(rows)) : nullptr);
  table = std::make_shared<const Table>(std::move(first));
}

void add_probe(syntax::File& file, const syntax::Name& relation) {
  syntax::Rule probe{.name = {probe_name(relation.text), relation.where}, .form = ir::Form::denial};
  probe.premise.atoms.push_back({relation, {"t", relation.where}});
  file.rules.push_back(std::move(probe));
}

std::optional<ir::RelationId> probed_relation(const BoundProgram& bound, const std::string& relation) {
  const auto probe = std::ranges::find(bound.program.rules, probe_name(relation), &ir::Rule::name);
  if (probe == bound.program.rules.end()) return std::nullopt;
  return probe->premise.atoms.front().relation;
}

void keep_what_rules_read(syntax::File& file) {
  std::vector<std::string> names;
  for (const syntax::Rule& rule : file.rules) {
    for (const syntax::Name& name : syntax::relations_named(rule)) names.push_back(name.text);
  }
  names = relations_under(file, std::move(names));
  const auto is_unread = [&](const auto& statement) { return std::ranges::count(names, statement.name.text) == 0; };
  // Its name stays, as a suggestion for a misspelt one.
  for (syntax::Source& source : file.sources) {
    if (is_unread(source)) source = {.name = source.name, .spec = {.name = source.name.text}};
  }
  std::erase_if(file.views, is_unread);
  file.maps.clear();
}

BoundDraft bind_draft(syntax::File file, std::vector<LoadedSource> sources, const Job& job) {
  RulesFile rules{.syntax = std::move(file), .may_be_empty = true};
  for (const syntax::Source& statement : rules.syntax.sources) {
    if (!statement.mistakes.empty()) rules.sources.push_back({.spec = statement.spec, .broken = true});
    const auto source = std::ranges::find(sources, statement.name.text, &LoadedSource::name);
    if (source != sources.end() && source->error && !source->error->where.file) {
      source->error->where = statement.spec.where;
    }
  }
  CheckReport report;
  LoadedRules loaded = bind_rules(rules, std::move(sources), job, report);
  return {std::move(loaded), std::move(report.errors)};
}

}  // namespace limno
