#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "api/check_parts.h"
#include "api/cluster/findings.h"
#include "api/data_names.h"
#include "rules/match_call.h"

namespace limno::cluster {
namespace detect {
namespace {

// The paths and frames of an update, by source.
struct ChangeLocations {
  std::vector<std::string> inserts, deletes;
};

ir::RelationId source_to_change(const Findings& findings, const std::string& name) {
  const SpreadRules& rules = findings.basis->rules;
  const std::vector<ir::Relation>& relations = rules.loaded.bound.program.relations;
  std::vector<std::string> names;
  std::optional<ir::RelationId> found;
  for (ir::RelationId id = 0; id < relations.size(); ++id) {
    if (!relations[id].is_source() || !rules.relations[id]) continue;
    names.push_back(relations[id].name);
    if (names.back() == name || (!found && fold_name(names.back()) == fold_name(name))) found = id;
  }
  if (!found) {
    throw Error(
        {.code = "unknown-source",
         .message = fmt::format("a change was given for a source '{}', and the check read none of that name", name),
         .hint = fmt::format("give it under the name of its source: {}", fmt::join(names, ", "))});
  }
  if (rules.shapes[*found].graph) {
    throw Error({.code = "cannot-distribute",
                 .message = fmt::format("{} is a graph, and a cluster updates only tables", relations[*found].name),
                 .hint = "check the changed graph again, or keep it in a workspace"});
  }
  return *found;
}

std::map<ir::RelationId, ChangeLocations> locations_by_source(const Findings& findings,
                                                              const Findings::Change& change) {
  std::map<ir::RelationId, ChangeLocations> sources;
  for (const Data& data : change.inserts)
    sources[source_to_change(findings, name_of(data))].inserts.push_back(data.location);
  for (const Data& data : change.deletes)
    sources[source_to_change(findings, name_of(data))].deletes.push_back(data.location);
  return sources;
}

bool deletes_by_unread_values(const Findings& findings, const Findings::Change& change) {
  return std::ranges::any_of(locations_by_source(findings, change), [&](const auto& source) {
    const Shape& shape = findings.relations.shapes[source.first];
    return !source.second.deletes.empty() && findings.basis->rules.loaded.bound.keys[source.first].empty() &&
           shape.columns.size() < shape.schema.size();
  });
}

bool weighs_words_of(const ir::Rule& rule, ir::RelationId relation) {
  bool found = false;
  const auto visit = [&](const ir::Expr& node) {
    if (!node.match) return;
    for (const auto& documents : node.match->corpus) found = found || documents.atom.relation == relation;
  };
  for (const ir::ExprPtr& condition : rule.premise.conditions) ir::walk(*condition, visit);
  for (const ir::Rule::Breach& breach : rule.breaches) {
    for (const ir::ExprPtr& condition : breach.conditions) ir::walk(*condition, visit);
  }
  return found;
}

// Applies one change to a copy of earlier findings.
class SpreadUpdate {
 public:
  SpreadUpdate(Cluster& cluster, const Findings& earlier, std::size_t examples, const Job& job)
      : cluster_(cluster),
        job_(job),
        agenda_(earlier.basis->agenda),
        findings_(earlier),
        round_(round_on(earlier, examples)) {
    for (const Shape& shape : findings_.relations.shapes) round_.changes.push_back({shape.rows, shape.rows});
    round_.supplies.changed_rows.resize(round_.changes.size());
    round_.earlier_counts = earlier.counts;
  }

  Findings apply(const Findings::Change& change, UpdateSummary& summary, Figures& figures) && {
    findings_.updates.push_back(change);
    round_.generation = static_cast<std::uint32_t>(findings_.updates.size());
    for (const auto& [relation, locations] : locations_by_source(findings_, change)) change_source(relation, locations);
    choose_rules();
    Counted counted = count_round(cluster_, round_, job_.context);
    if (counted.counts) {
      findings_.counts = findings_.counts ? cluster_.unite({*findings_.counts, *counted.counts}) : *counted.counts;
    }
    recount_sources(counted.survey);
    take_round(std::move(counted), round_.rules, job_.context, findings_, figures);
    for (const Dataset copy : stale_copies_) cluster_.drop(copy);

    summary = {.committed = true, .commit = round_.generation + 1};
    for (const ChangedIds& ids : round_.changes) {
      summary.inserted += ids.first_deleted - ids.first_inserted;
      summary.deleted += ids.deleted.size();
    }
    return std::move(findings_);
  }

 private:
  std::vector<Relation> read(ir::RelationId relation, std::span<const std::string> locations, bool are_deletes) {
    const Findings::Basis& basis = *findings_.basis;
    std::vector<Relation> batches;
    for (const std::string& location : locations) {
      batches.push_back(spread_change(cluster_, basis.file, basis.rules, relation, location, are_deletes, job_).rows);
    }
    return batches;
  }

  void change_source(ir::RelationId relation, const ChangeLocations& locations) {
    Shape& shape = findings_.relations.shapes[relation];
    Dataset& pieces = findings_.relations.pieces[relation];
    ChangedIds& ids = round_.changes[relation];
    if (!locations.deletes.empty()) {
      ids.deleted = find_deleted(cluster_, findings_.relations.shapes, relation, pieces,
                                 findings_.basis->rules.loaded.bound.keys[relation],
                                 read(relation, locations.deletes, true), job_.context);
    }
    const Dataset inserted = append_batches(cluster_, read(relation, locations.inserts, false), relation, shape);
    ids.first_deleted = shape.rows;

    std::optional<Dataset> deleted;
    if (!ids.deleted.empty()) {
      deleted = round_.deleted_pieces.emplace_back(deleted_rows(cluster_, pieces, shape, ids));
      pieces = surviving_rows(cluster_, pieces, shape, ids);
      if (auto older = std::exchange(findings_.copies[relation], pieces)) stale_copies_.push_back(*older);
    }
    if (ids.first_deleted > ids.first_inserted)
      pieces = cluster_.unite({pieces, round_.new_pieces.emplace_back(inserted)});
    findings_.rows[relation] += ids.first_deleted - ids.first_inserted - ids.deleted.size();

    round_.supplies.pieces[relation] = deleted ? cluster_.unite({pieces, *deleted}) : pieces;
    round_.supplies.shapes[relation] = shape;
    round_.supplies.shapes[relation].rows += ids.deleted.size();
    round_.supplies.changed_rows[relation] = ids.count();
  }

  // Throws Error if the rule cannot follow the change.
  bool is_touched(RuleId id) const {
    const ir::Rule& rule = agenda_.rule(id);
    const auto refuse = [&](const std::string& reason) {
      throw Error({.code = "cannot-distribute",
                   .where = rule.where,
                   .message = fmt::format("rule '{}' cannot be updated on a cluster: {}", rule.name, reason),
                   .hint = "check the changed data again, or keep it in a workspace"});
    };
    const auto has_changed = [&](ir::RelationId relation) { return round_.changes[relation].count() > 0; };
    const std::vector<bool> is_read = relations_beneath(agenda_, id);
    bool touched = false;
    for (ir::RelationId relation = 0; relation < is_read.size(); ++relation) {
      if (!is_read[relation]) continue;
      const ir::Relation& read = agenda_.program.relations[relation];
      if (std::ranges::any_of(relations_under(read), has_changed)) {
        refuse(fmt::format("the view {} reads rows that changed", read.name));
      }
      if (has_changed(relation) && weighs_words_of(rule, relation)) {
        refuse(fmt::format("tfidf weighs words by all the rows of {}", read.name));
      }
      touched = touched || has_changed(relation);
    }
    return touched;
  }

  void choose_rules() {
    for (const RuleId id : findings_.basis->chosen) {
      Summary& summary = findings_.summaries[id];
      summary.added = summary.removed = {};
      attempt_rule(summary.error, [&] {
        if (is_touched(id)) round_.rules.push_back(id);
      });
    }
  }

  void recount_sources(const Survey& change) {
    for (ir::RelationId relation = 0; relation < round_.changes.size(); ++relation) {
      if (round_.changes[relation].count() == 0) continue;
      SourceReport& source =
          *std::ranges::find(findings_.sources, agenda_.program.relations[relation].name, &SourceReport::name);
      source.rows = findings_.rows[relation];
      for (const Survey::OfColumn& column : change.columns[relation]) source.misfits += column.misfits;
    }
  }

  Cluster& cluster_;
  const Job& job_;
  const Agenda& agenda_;
  Findings findings_;
  Round round_;
  std::vector<Dataset> stale_copies_;
};

// The same findings, from all the columns of each source that has no key.
Findings with_whole_rows(Cluster& cluster, const Findings& earlier, std::size_t examples, const Job& job,
                         Report& report) {
  RulesFile file = earlier.basis->file;
  read_keyless_sources_whole(file);
  Figures figures;
  Findings findings = check_spread(cluster, std::move(file), earlier.basis->tactics, examples, job, report, figures);
  for (const Findings::Change& change : earlier.updates) {
    UpdateSummary summary;
    findings = SpreadUpdate(cluster, findings, examples, job).apply(change, summary, figures);
  }
  report.remarks.emplace_back(
      "the data was checked again first, since a source with no key has its deleted rows found "
      "by all their values; a `key`, or `for_updates` on the check, saves that");
  return findings;
}

void run_spread_update(Cluster& cluster, const Findings& earlier, const UpdateJob& options, const Job& job,
                       CheckReport& report, std::shared_ptr<const Findings>& findings, Figures& figures) {
  const Stopwatch watch;
  const std::size_t examples = options.examples.value_or(default_examples);
  const Findings::Change change{options.inserts, options.deletes};
  report.rules_file = earlier.basis->file.texts.front().name;
  report.fit_screen = !options.examples;
  if (change.inserts.empty() && change.deletes.empty())
    refuse_option("there is nothing to apply", "give inserts or deletes");
  FileGuard guard = earlier.basis->file.guard;
  for (const std::vector<Data>* list : {&change.inserts, &change.deletes}) {
    for (const Data& data : *list) guard.protect(spec_of(data));
  }
  claim_reports(options.reports, std::move(guard));

  auto error = attempt([&] {
    std::optional<Findings> whole;
    if (deletes_by_unread_values(earlier, change)) whole = with_whole_rows(cluster, earlier, examples, job, report);
    UpdateSummary summary;
    Findings found = SpreadUpdate(cluster, whole ? *whole : earlier, examples, job).apply(change, summary, figures);
    report.update = summary;
    describe_findings(found, examples, job.context, report);
    findings = std::make_shared<const Findings>(std::move(found));
  });
  if (error) report.add_error(*std::move(error));
  report.seconds = watch.seconds();
  write_reports(options.reports, job.context, report);
}

}  // namespace
}  // namespace detect

Run update(Cluster& cluster, const Findings& earlier, const UpdateJob& job) {
  const auto report = std::make_shared<CheckReport>();
  std::shared_ptr<const Findings> findings;
  Figures figures;
  const Result result = run_job(job.job, report, [&](const Job& running) {
    // The rules keep the clock that they were bound with.
    const Job at_check{running.context, earlier.basis->now};
    detect::run_spread_update(cluster, earlier, job, at_check, *report, findings, figures);
  });
  return {result, figures, std::move(findings)};
}

}  // namespace limno::cluster
