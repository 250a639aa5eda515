#include <algorithm>
#include <map>

#include "api/cluster/blame.h"
#include "api/cluster/listings.h"
#include "api/list_suspects.h"
#include "api/rows_builder.h"
#include "cluster/pieces/encoding.h"
#include "engine/view.h"
#include "rules/derivation.h"

namespace limno::cluster {
namespace detect {
namespace {

std::vector<OutputColumn> suspect_count_columns(const Agenda& agenda, bool wide) {
  constexpr Type text{Kind::text}, integer{Kind::integer};
  std::vector<OutputColumn> columns{{"source", text}, {"row", integer}, {"line", integer},
                                    {"column", text}, {"value", text},  {"violations", integer, wide},
                                    {"rules", text},  {"triple", text}};
  if (!reads_graphs(agenda)) columns.pop_back();
  return columns;
}

// Factorising also tries a pair with its rows exchanged, and a block need not have what a subquery then reads.
bool exchanges_subqueries(const ir::Rule& rule) {
  const std::vector<ir::Atom>& atoms = rule.premise.atoms;
  if (atoms.size() != 2 || atoms[0].relation != atoms[1].relation) return false;
  bool found = false;
  for (const ir::Exprs* conditions : {&rule.premise.conditions, &rule.consequence}) {
    for (const ir::ExprPtr& condition : *conditions) {
      ir::walk(*condition, [&](const ir::Expr& node) { found |= node.query && !ir::free_variables(node).empty(); });
    }
  }
  return found;
}

// Of the rules that have any row in a violation.
std::map<RuleId, blame::Counting> countings_of(const Findings& findings) {
  const Agenda& agenda = findings.basis->agenda;
  const std::vector<TablePtr> tables = without_gaps({}, agenda);
  std::map<RuleId, blame::Counting> countings;
  for (const RuleId id : findings.basis->chosen) {
    const ir::Rule& rule = agenda.rule(id);
    const Totals& totals = findings.totals[id];
    if (agenda.is_helper(id) || !findings.is_counted(id) || totals.rows == 0) continue;
    countings[id] = exchanges_subqueries(rule) ? blame::unfactorised_counting(rule, totals.violations)
                                               : blame::counting_of(agenda.program, rule, tables, totals.violations);
  }
  return countings;
}

std::vector<CountedStage> stages_of_all_rows(Cluster& cluster, const Findings& findings,
                                             const std::map<RuleId, blame::Counting>& countings,
                                             const Context& context) {
  if (findings.updates.empty()) return findings.stages;
  Round round = round_on(findings, 0);
  for (const auto& [rule, counting] : countings) round.rules.push_back(rule);
  for (std::size_t id = 0; id < findings.views.size(); ++id) {
    if (!findings.views[id]) continue;
    round.supplies.shapes[id] = findings.views[id]->shape;
    round.supplies.pieces[id] = findings.views[id]->pieces;
  }
  Counted planned = plan_round(cluster, round, context);
  for (const Summary& summary : planned.rules) {
    if (summary.error) throw Error(*summary.error);
  }
  return std::move(planned.stages);
}

// The sources whose cells do not come with their counts.
std::vector<Dataset> sources_to_deal(const Findings& findings, const std::map<RuleId, blame::Counting>& countings) {
  const ir::Program& program = findings.basis->agenda.program;
  std::vector<bool> is_blamed(program.relations.size());
  for (const auto& [rule, counting] : countings) {
    if (counting == blame::Counting::factorised) continue;
    for (const ir::Atom& atom : program.rules[rule].premise.atoms) is_blamed[atom.relation] = true;
  }
  std::vector<Dataset> sources;
  for (std::size_t id = is_blamed.size(); id-- > 0;) {
    if (!is_blamed[id]) continue;
    for (const ir::RelationId part : ir::ingredients_of(program.relations[id])) is_blamed[part] = true;
    if (program.relations[id].is_source()) sources.push_back(findings.relations.pieces[id]);
  }
  return sources;
}

Dataset suspects_frame(Cluster& cluster, const Findings& findings, const Context& context) {
  const Findings::Basis& basis = *findings.basis;
  const std::map<RuleId, blame::Counting> countings = countings_of(findings);
  std::vector<Dataset> parcels, edges;
  for (const CountedStage& stage : stages_of_all_rows(cluster, findings, countings, context)) {
    RuleCountings counted, listed;
    for (const Assignment::Item& item : stage.work.items) {
      const auto found = countings.find(item.rule);
      if (found != countings.end()) (found->second == blame::Counting::listed ? listed : counted).emplace_back(*found);
    }
    for (const auto& [rules, results] : {std::pair{&counted, &parcels}, std::pair{&listed, &edges}}) {
      if (rules->empty()) continue;
      results->push_back(
          cluster.map(stage.data, make_task("blame blocks", basis.rules.recipe, stage.work, *rules, basis.homes)));
    }
  }
  if (!edges.empty()) {
    parcels.push_back(
        cluster.map(cluster.shuffle(cluster.unite(edges), basis.homes), make_task("merge edges", basis.homes)));
  }
  if (const std::vector<Dataset> sources = sources_to_deal(findings, countings); !sources.empty()) {
    parcels.push_back(cluster.map(cluster.unite(sources), make_task("deal cells", basis.rules.recipe, basis.homes)));
  }

  bool wide = false;
  for (const auto& [id, counting] : countings) {
    const std::size_t shares = countings.size() * basis.agenda.rule(id).premise.atoms.size();
    wide = wide || findings.totals[id].violations > INT64_MAX / shares;
  }
  const Dataset at_homes =
      parcels.empty() ? cluster.spread({}, 1) : cluster.shuffle(cluster.unite(parcels), basis.homes);
  return tabulate_as(cluster, at_homes, make_task("list suspects", basis.rules.recipe, basis.homes, wide),
                     suspect_count_columns(basis.agenda, wide));
}

// The degrees of one column's cells at a home.
struct ColumnDegrees {
  RowCounts all;
  std::map<RuleId, RowCounts> by_rule;
  std::vector<bool> listed;

  explicit ColumnDegrees(std::span<const CountList> lists) {
    std::size_t slots = 0;
    for (const CountList& list : lists) slots = std::max(slots, std::size_t{std::ranges::max(list.slots)} + 1);
    all = RowCounts(slots);
    listed.resize(slots);
    for (const CountList& list : lists) {
      list.add_to(all);
      list.add_to(by_rule.try_emplace(list.rule, slots).first->second);
    }
    all.finish();
    for (auto& [rule, counts] : by_rule) counts.finish();
  }
};

void add_suspect_count(const Agenda& agenda, const Piece& piece, blame::Cell cell, const ColumnDegrees& degrees,
                       RowId slot, RowsBuilder& rows) {
  std::string rules;
  for (const auto& [rule, counts] : degrees.by_rule) {
    if (counts.at(slot) > 0) rules.append(rules.empty() ? "" : ", ").append(agenda.rule(rule).name);
  }
  const ShownSuspect shown = show_suspect({.cell = cell}, *piece.table);
  const auto most_violations = static_cast<Count>(power_of_ten(max_digits) - 1);
  const std::uint64_t line = piece.line(cell.row);
  rows.add({Value::of_text(shown.place.source), Value::integer(Int128{piece.id(cell.row)} + 1),
            line > 0 ? Value::integer(line) : Value::null(),
            shown.cell ? Value::of_text(shown.cell->column) : Value::null(), text_or_null(shown.value()),
            Value::integer(static_cast<Int128>(std::min(degrees.all.at(slot), most_violations))),
            Value::of_text(std::move(rules)),
            shown.triple.empty() ? Value::null() : Value::of_text(statement_text(shown.triple))});
}

}  // namespace

void list_suspect_counts(Task& task, const Agenda& agenda) {
  const auto homes = task.arguments.get<std::size_t>();
  std::vector<OutputColumn> columns = suspect_count_columns(agenda, task.arguments.get<bool>());
  const std::size_t width = columns.size();
  const std::unique_ptr<TableWriter> out = open_frame_writer(task, columns);
  if (!reads_graphs(agenda)) columns.push_back({"triple", {Kind::text}});

  std::map<blame::Place, std::vector<CountList>> lists;
  ShownRows records;
  for (const RecordView& record : task.input.records) {
    auto parcel = from_wire<BlameParcel>(record.bytes);
    for (CellCounts& counts : parcel.counts) lists[counts.place].push_back(std::move(counts.list));
    std::ranges::move(parcel.rows, std::back_inserter(records));
  }
  std::map<blame::Place, ColumnDegrees> degrees;
  for (auto& [place, own] : lists) degrees.try_emplace(place, std::exchange(own, {}));

  constexpr std::size_t batch_rows = 8192;
  RowsBuilder rows(columns);
  std::size_t waiting = 0;
  const auto flush = [&] {
    const std::vector<ColumnPtr> batch = std::exchange(rows, RowsBuilder(columns)).finish();
    out->write(std::span(batch).first(width));
    waiting = 0;
  };
  // A row may have come in several pieces, each with some of its cells.
  for (const auto& [relation, bytes] : records) {
    const Piece piece = decode_piece(bytes, agenda.shapes, relation);
    for (auto& [place, of_column] : degrees) {
      if (place.first != relation || (place.second != blame::whole_row && !piece.table->columns[place.second]))
        continue;
      for (RowId row = 0; row < piece.rows(); ++row) {
        const RowId slot = slot_of(piece.id(row), homes);
        if (slot >= of_column.listed.size() || of_column.listed[slot] || of_column.all.at(slot) == 0) continue;
        of_column.listed[slot] = true;
        add_suspect_count(agenda, piece, {relation, row, place.second}, of_column, slot, rows);
        if (++waiting == batch_rows) flush();
      }
    }
  }
  flush();
}

}  // namespace detect

Listing suspects(Cluster& cluster, const Findings& findings, const JobOptions& job) {
  return detect::run_listing(
      job, [&](const Job& running) { return detect::suspects_frame(cluster, findings, running.context); });
}

}  // namespace limno::cluster
