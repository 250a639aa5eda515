#include "api/review_pages.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/rule_rows.h"
#include "rules/print.h"
#include "workspace/widen.h"

namespace limno::review {
namespace {

constexpr std::size_t most_violations = 10'000, most_partners = 20, most_drawn_edges = 24, most_drawn_nodes = 80;
// Every later step reads all the earlier ones.
constexpr std::size_t most_in_bulk = 100'000;

void describe_list(const SuspectList& list, Page page, ListReport& report) {
  report.commit = list.commit();
  report.offset = page.offset;
  report.rule_names = list.ranked().rule_names;
  report.prefixes = list.ranked().prefixes;
}

ShownSuspect show_bare(const SuspectList& list, blame::Cell cell) {
  const SuspectList::Row row = list.row({cell.relation, cell.row});
  return show_suspect({.cell = {cell.relation, row.place, cell.column}}, *row.table);
}

// `involved` rise.
WholeRow whole_row(const SuspectList& list, RowRef name, std::span<const blame::Cell> involved) {
  ShownSuspect bare = show_bare(list, {name.relation, name.row});
  WholeRow whole{.place = std::move(bare.place), .triple = std::move(bare.triple)};
  const auto [table, place] = list.row(name);
  for (ColumnId id = 0; !table->graph && id < table->schema.size(); ++id) {
    whole.cells.push_back(show_cell(table->schema[id].name, *table->columns[id], place));
    whole.involved.push_back(std::ranges::binary_search(involved, blame::Cell{name.relation, name.row, id}));
  }
  return whole;
}

blame::Cell find_cell(const SuspectList& list, const std::string& source_name, std::uint64_t row,
                      const std::string& column) {
  const auto missing = [](std::string code, std::string message) {
    return Error(
        {.code = std::move(code), .message = std::move(message), .hint = "name it as the list of suspects does"});
  };
  const Workspace::Source* const source = find_source(list.ranked().workspace(), source_name);
  if (source == nullptr)
    throw missing("unknown-source", fmt::format("there is no source '{}'", printable(source_name)));
  blame::Cell cell{source->relation, static_cast<RowId>(row - 1)};
  if (row == 0 || row > max_rows || list.row({cell.relation, cell.row}).table == nullptr)
    throw missing("unknown-row", fmt::format("{} has no row {}, or it has been deleted", source->name, row));
  if (column.empty()) return cell;
  cell.column = std::ranges::find(source->schema, column, &Field::name) - source->schema.begin();
  if (cell.column == source->schema.size() || list.ranked().table(cell.relation).graph)
    throw missing("unknown-column", fmt::format("{} has no column '{}'", source->name, printable(column)));
  return cell;
}

SuspectDetailReport::Violation describe_violation(const SuspectList& list, RowRef own, const blame::EdgeName& edge,
                                                  std::span<const blame::Cell> cells) {
  SuspectDetailReport::Violation violation{.rule = edge.rule};
  for (const blame::Cell cell : cells) {
    if (RowRef{cell.relation, cell.row} == own && cell.column != blame::whole_row)
      violation.columns.push_back(list.ranked().table(own.relation).schema[cell.column].name);
  }
  for (const RowRef row : edge.rows) {
    if (row != own && ++violation.partner_count <= most_partners)
      violation.partners.push_back(whole_row(list, row, cells));
  }
  return violation;
}

// The rules take turns, so that the drawing shows each.
void draw(const SuspectList& list, blame::Cell centre, const blame::Edges& edges, SuspectDetailReport& report) {
  std::map<std::uint32_t, std::size_t> turns;
  std::map<std::pair<std::size_t, std::uint32_t>, const std::vector<blame::Cell>*> by_turn;
  for (const auto& [edge, cells] : edges) {
    if (const std::size_t turn = turns[edge.rule]++; turn < most_drawn_edges) by_turn[{turn, edge.rule}] = &cells;
  }
  std::map<blame::Cell, std::size_t> nodes;
  const auto node_of = [&](blame::Cell cell) {
    const auto [node, is_new] = nodes.try_emplace(cell, nodes.size());
    if (!is_new) return node->second;
    const ListedSuspect* const suspect = list.find(cell);
    report.nodes.push_back(suspect != nullptr ? list.show(*suspect, blame::Ranking::likelihood)
                                              : show_bare(list, cell));
    return node->second;
  };
  node_of(centre);
  for (const auto& [turn, cells] : by_turn) {
    const std::size_t unseen = std::ranges::count_if(*cells, [&](blame::Cell cell) { return !nodes.contains(cell); });
    const bool fits = nodes.size() + unseen <= most_drawn_nodes;
    report.graph_truncated |= !fits;
    if (report.edges.size() == most_drawn_edges || (!fits && !report.edges.empty())) break;
    SuspectDetailReport::Edge& edge = report.edges.emplace_back(SuspectDetailReport::Edge{turn.second});
    for (const blame::Cell cell : *cells) {
      if (nodes.size() < most_drawn_nodes || nodes.contains(cell)) edge.nodes.push_back(node_of(cell));
    }
  }
  report.graph_truncated |= report.truncated || report.edges.size() < edges.size();
}

DuplicatePageReport::Pair describe_pair(const SuspectList& list, RowPair rows, std::span<const std::uint32_t> rules) {
  DuplicatePageReport::Pair pair;
  std::vector<blame::Cell> read;
  for (const std::uint32_t id : rules) {
    const ir::Rule& rule = list.ranked().bound().program.rules[id];
    pair.rules.push_back(rule.name);
    const std::vector<std::vector<ColumnId>> compared = ir::compared_columns(rule);
    for (std::size_t atom = 0; atom < compared.size(); ++atom) {
      for (const RowRef row : {rows.first, rows.second}) {
        if (row.relation != rule.premise.atoms[atom].relation) continue;
        for (const ColumnId column : compared[atom]) read.push_back({row.relation, row.row, column});
      }
    }
  }
  blame::make_set(read);
  pair.a = whole_row(list, rows.first, read);
  pair.b = whole_row(list, rows.second, read);
  return pair;
}

}  // namespace

void describe_suspects(const SuspectList& list, const SuspectFilter& filter, blame::Ranking ranking, Page page,
                       SuspectPageReport& report) {
  describe_list(list, page, report);
  const SuspectList::Selection selection = list.select(filter, ranking);
  for (std::uint64_t i = page.offset; i < selection->size() && is_on(page, i); ++i)
    report.suspects.push_back(list.show(list.at((*selection)[i]), ranking));
  const SuspectCounts& counts = list.counts();
  report.total = counts.total;
  report.likely = counts.likely;
  report.matching = selection->size();
  report.most_violations = list.most_violations();
  report.problems = list.ranked().problems;
  for (std::size_t rule = 0; rule < counts.by_rule.size(); ++rule) {
    const auto count = static_cast<std::uint64_t>(counts.by_rule[rule]);
    if (count > 0) report.rules.push_back({report.rule_names[rule], count});
  }
  for (const auto& [place, signed_count] : counts.by_column) {
    const auto count = static_cast<std::uint64_t>(signed_count);
    if (count == 0) continue;
    const Table& table = list.ranked().table(place.first);
    if (report.sources.empty() || report.sources.back().name != table.name) report.sources.push_back({table.name});
    report.sources.back().count += count;
    if (place.second != blame::whole_row)
      report.columns.push_back({table.schema[place.second].name, count, table.name});
  }
}

void describe_place(const SuspectList& list, const std::string& source, std::uint64_t row, const std::string& column,
                    Page page, SuspectDetailReport& report) {
  describe_list(list, page, report);
  const blame::Cell cell = find_cell(list, source, row, column);
  const RowRef own{cell.relation, cell.row};
  std::vector<std::uint32_t> rules;
  if (const ListedSuspect* const suspect = list.find(cell)) {
    report.suspect = list.show(*suspect, blame::Ranking::likelihood);
    rules = report.suspect->found.rules;
  }
  blame::Edges edges;
  report.truncated = !list.find_edges(cell, most_violations, edges);
  report.total = edges.size();
  std::set<blame::Cell> involved{cell};
  std::uint64_t index = 0;
  for (const auto& [edge, cells] : edges) {
    if (rules.empty() || rules.back() != edge.rule) rules.push_back(edge.rule);
    if (is_on(page, index++)) report.violations.push_back(describe_violation(list, own, edge, cells));
    for (const blame::Cell held : cells) {
      if (RowRef{held.relation, held.row} == own) involved.insert(held);
    }
  }
  report.row = whole_row(list, own, std::vector(involved.begin(), involved.end()));
  blame::make_set(rules);
  for (const BoundRule& rule : list.ranked().bound().rules) {
    if (rule.index && std::ranges::binary_search(rules, *rule.index))
      report.rules.push_back({rule.name, rule.description.empty() ? rule.phrase : rule.description});
  }
  draw(list, cell, edges, report);
}

void describe_duplicates(const SuspectList& list, const DuplicateQuery& query, DuplicatePageReport& report) {
  if (!query.status.empty() && query.status != "open" && query.status != "confirmed" && query.status != "rejected") {
    throw Error({.code = "bad-option",
                 .message = fmt::format("'{}' is not the status of a pair", printable(query.status)),
                 .hint = "give open, confirmed or rejected"});
  }
  describe_list(list, query.page, report);
  const RankedWorkspace& ranked = list.ranked();
  for (const std::uint32_t rule : ranked.duplicate_rules) report.rules.push_back(ranked.rule_names[rule]);
  report.truncated = ranked.has_more_duplicates;
  std::vector<std::uint32_t> rules;
  blame::EdgeName edge;
  for (auto next = ranked.duplicates.begin(); next != ranked.duplicates.end();) {
    const RowPair rows = next->rows;
    edge.rows = {rows.first, rows.second};
    rules.clear();
    for (; next != ranked.duplicates.end() && next->rows == rows; ++next) {
      edge.rule = next->rule;
      if (!list.has_lost(edge)) rules.push_back(edge.rule);
    }
    const auto is_wanted = [&](std::uint32_t rule) {
      return query.rule.empty() || query.rule == ranked.rule_names[rule];
    };
    if (std::ranges::none_of(rules, is_wanted)) continue;
    const auto verdict = list.verdicts().find(rows);
    const bool is_open = verdict == list.verdicts().end(),
               is_rejected = !is_open && verdict->second.action == Action::reject;
    ++(is_open ? report.open : is_rejected ? report.rejected : report.confirmed);
    const std::string_view status = is_open ? "open" : is_rejected ? "rejected" : "confirmed";
    if ((!query.status.empty() && query.status != status) || !is_on(query.page, report.matching++)) continue;
    DuplicatePageReport::Pair& pair = report.pairs.emplace_back(describe_pair(list, rows, rules));
    pair.status = status;
    if (!is_open) pair.step = verdict->second.step;
  }
}

std::vector<Decision> decisions_for(const SuspectList& list, const BulkDecision& bulk) {
  const SuspectList::Selection selection = list.select(bulk.filter, blame::Ranking::likelihood);
  if (bulk.matching && *bulk.matching != selection->size()) {
    throw Error({.code = "stale-selection",
                 .message = fmt::format("the filter selects {} by now, not {}", counted(selection->size(), "suspect"),
                                        with_commas(*bulk.matching)),
                 .hint = "look at the list again"});
  }
  std::vector<Decision> decisions;
  std::set<RowRef> removed;
  for (const std::uint32_t index : *selection) {
    const ListedSuspect& suspect = list.at(index);
    const blame::Suspect* const advice = suspect.advice == no_index ? nullptr : &list.ranked().advice[suspect.advice];
    const bool accepts = bulk.action == BulkDecision::Action::accept;
    if (accepts && advice == nullptr) continue;
    const ShownSuspect shown = show_bare(list, suspect.cell);
    Decision decision{.source = shown.place.source, .row = shown.place.row};
    if (!shown.triple.empty()) decision.expected = shown.value();
    if (bulk.action == BulkDecision::Action::remove || (accepts && advice->remove)) {
      if (!removed.insert({suspect.cell.relation, suspect.cell.row}).second) continue;
      decision.action = Decision::Action::remove;
    } else {
      decision.action = accepts ? Decision::Action::edit : Decision::Action::keep;
      if (accepts) decision.value = *advice->suggestion;
      if (shown.cell) {
        decision.column = shown.cell->column;
        decision.expected = shown.cell->spelling;
      }
    }
    decisions.push_back(std::move(decision));
    if (decisions.size() <= most_in_bulk) continue;
    throw Error({.code = "bad-decision",
                 .message = fmt::format("one step takes at most {} from a filter", counted(most_in_bulk, "decision")),
                 .hint = "narrow the filter, or export the data with the likely suggestions"});
  }
  if (!decisions.empty()) return decisions;
  throw Error(
      {.code = "bad-decision",
       .message = selection->empty() ? "the filter selects no suspect" : "none of those suspects has a suggestion",
       .hint = "change the filter"});
}

}  // namespace limno::review
