#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "api/check_parts.h"
#include "api/cluster/findings.h"
#include "api/data_names.h"
#include "api/report_file.h"
#include "cluster/views/spread_views.h"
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
    summary = {.committed = true, .commit = round_.generation + 1};
    for (const ChangedIds& ids : round_.changes) {
      summary.inserted += ids.first_deleted - ids.first_inserted;
      summary.deleted += ids.deleted.size();
    }
    change_views();
    choose_rules();
    Counted counted = count_round(cluster_, round_, job_.context);
    if (counted.counts) {
      findings_.counts = findings_.counts ? cluster_.unite({*findings_.counts, *counted.counts}) : *counted.counts;
    }
    recount_sources(counted.survey);
    count_whole_table_rules(counted);
    take_round(std::move(counted), round_.surveyed, job_.context, findings_, figures);
    for (const Dataset copy : stale_copies_) cluster_.drop(copy);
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

  bool has_changed(ir::RelationId relation) const { return round_.changes[relation].count() > 0; }

  RelationEditor editor_of(ir::RelationId relation) {
    return {cluster_, findings_.relations.shapes, relation, findings_.relations.pieces[relation], job_.context};
  }

  void change_source(ir::RelationId relation, const ChangeLocations& locations) {
    RelationEditor editor = editor_of(relation);
    editor.remove(read(relation, locations.deletes, true), findings_.basis->rules.loaded.bound.keys[relation]);
    editor.insert(read(relation, locations.inserts, false));
    take_edit(relation, std::move(editor).finish());
  }

  // A view that reads changed rows is computed again, and its change is the difference.
  void change_views() {
    const SpreadRules& rules = findings_.basis->rules;
    const std::vector<ir::Relation>& relations = agenda_.program.relations;
    SpreadViews views(cluster_, job_.context);
    std::vector<bool> is_stale(relations.size());
    for (ir::RelationId id = 0; id < relations.size(); ++id) {
      const auto is_changed = [&](ir::RelationId input) { return is_stale[input] || has_changed(input); };
      is_stale[id] = std::ranges::any_of(relations_under(relations[id]), is_changed);
      std::optional<Relation> known = findings_.views[id];
      if (relations[id].is_source() && rules.relations[id]) {
        known = Relation{findings_.relations.shapes[id], findings_.relations.pieces[id]};
      }
      views.add(relations[id], is_stale[id] ? std::nullopt : known);
    }
    for (ir::RelationId id = 0; id < relations.size(); ++id) {
      if (!is_stale[id] || !findings_.views[id]) continue;
      views.compute(id, agenda_.program, rules.recipe);
      findings_.views[id] = views.relations()[id];
      RelationEditor editor = editor_of(id);
      editor.replace(*findings_.views[id]);
      take_edit(id, std::move(editor).finish());
    }
  }

  void take_edit(ir::RelationId relation, RelationEditor::Edited edited) {
    const ChangedIds& ids = round_.changes[relation] = std::move(edited.ids);
    Dataset& pieces = findings_.relations.pieces[relation];
    if (edited.surviving) {
      pieces = *edited.surviving;
      if (auto older = std::exchange(findings_.copies[relation], pieces)) stale_copies_.push_back(*older);
    }
    if (edited.inserted) pieces = cluster_.unite({pieces, round_.new_pieces.emplace_back(*edited.inserted)});
    findings_.rows[relation] += ids.first_deleted - ids.first_inserted - ids.deleted.size();
    findings_.relations.shapes[relation] = edited.shape;

    Supplies& supplies = round_.supplies;
    supplies.pieces[relation] =
        edited.deleted ? cluster_.unite({pieces, round_.deleted_pieces.emplace_back(*edited.deleted)}) : pieces;
    supplies.shapes[relation] = std::move(edited.shape);
    supplies.shapes[relation].rows += ids.deleted.size();
    supplies.changed_rows[relation] = ids.count();
  }

  // Throws Error if the rule cannot follow the change.
  bool is_touched(RuleId id) const {
    const ir::Rule& rule = agenda_.rule(id);
    const std::vector<bool> is_read = relations_beneath(agenda_, id);
    bool touched = false;
    for (ir::RelationId relation = 0; relation < is_read.size(); ++relation) {
      if (!is_read[relation] || !has_changed(relation)) continue;
      touched = true;
      if (!weighs_words_of(rule, relation)) continue;
      throw Error(
          {.code = "cannot-distribute",
           .where = rule.where,
           .message = fmt::format("rule '{}' cannot be updated on a cluster: tfidf weighs words by all the rows of {}",
                                  rule.name, agenda_.program.relations[relation].name),
           .hint = "check the changed data again, or keep it in a workspace"});
    }
    return touched;
  }

  void choose_rules() {
    for (const RuleId id : findings_.basis->chosen) {
      Summary& summary = findings_.summaries[id];
      summary.added = summary.removed = {};
      attempt_rule(summary.error, [&] {
        if (!is_touched(id)) return;
        round_.surveyed.push_back(id);
        if (!agenda_.rule(id).premise.atoms.empty()) round_.rules.push_back(id);
      });
    }
  }

  // A check takes their aggregates in parts where the rows lie, and an update would bring the rows together.
  void count_whole_table_rules(Counted& counted) const {
    Round afresh = round_on(findings_, round_.examples);
    std::ranges::copy_if(round_.surveyed, std::back_inserter(afresh.rules),
                         [&](RuleId id) { return agenda_.rule(id).premise.atoms.empty(); });
    Counted found = count_round(cluster_, afresh, job_.context);
    std::ranges::move(found.notes, std::back_inserter(counted.notes));
    counted.rows_shipped += found.rows_shipped;
    for (const RuleId id : afresh.rules) {
      Summary& summary = counted.rules[id] = std::move(found.rules[id]);
      const Count before = findings_.totals[id].violations, lasting = std::min(before, summary.added.violations);
      summary.added.violations -= lasting;
      summary.removed.violations = before - lasting;
    }
  }

  void recount_sources(const Survey& change) {
    for (ir::RelationId relation = 0; relation < round_.changes.size(); ++relation) {
      if (!has_changed(relation) || !agenda_.program.relations[relation].is_source()) continue;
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
    refuse_option("there is nothing to apply", "give rows to insert or to delete");
  FileGuard guard = earlier.basis->file.guard;
  for (const std::vector<Data>* list : {&change.inserts, &change.deletes}) {
    for (const Data& data : *list) guard.protect(spec_of(data));
  }
  claim_reports(options.reports, guard);

  findings = find_and_report(options.reports, examples, watch, job.context, report, [&] {
    std::optional<Findings> whole;
    if (deletes_by_unread_values(earlier, change)) whole = with_whole_rows(cluster, earlier, examples, job, report);
    UpdateSummary summary;
    Findings found = SpreadUpdate(cluster, whole ? *whole : earlier, examples, job).apply(change, summary, figures);
    report.update = summary;
    for (const Diagnostic& mistake : earlier.basis->mistakes) report.add_error(mistake);
    return found;
  });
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
