#include "report/rule_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "report/unicode.h"
#include "report/wording.h"
#include "rules/derivation.h"
#include "rules/print.h"
#include "table/term.h"

namespace limno {
namespace {

constexpr std::size_t source_rows_in_text = 3;
// A group may have millions of rows, and be in many violations.
constexpr std::size_t source_rows_in_json = 100;
constexpr std::size_t triples_in_json = 1000;
constexpr std::size_t triples_on_page = 20;
constexpr std::size_t widest_term = 160;

std::vector<ColumnId> reread_columns(const ir::Rule& rule, ir::VarId var) {
  std::vector<ColumnId> columns;
  for (const ir::Exprs* conditions : {&rule.premise.conditions, &rule.consequence}) {
    for (const ir::ExprPtr& condition : *conditions) {
      ir::walk(*condition, [&](const ir::Expr& expr) {
        if (expr.op == ir::Op::reread && expr.var == var) columns.push_back(expr.column);
      });
    }
  }
  return columns;
}

void append_number(std::string& out, std::uint64_t number) {
  const fmt::format_int digits(number);
  out.append(digits.data(), digits.size());
}

std::optional<std::string_view> term_at(const Table& graph, ColumnId id, RowId row) {
  const Column& column = *graph.columns[id];
  if (column.state(row) == State::null) return std::nullopt;
  return (*column.dictionary)[static_cast<std::size_t>(column.ints[row])];
}

void find_source_kinds(VariableRows& variable, const ir::Program& program, std::span<const TablePtr> tables) {
  // A view reads only earlier relations.
  std::vector<bool> is_used(variable.relation + 1);
  is_used.back() = true;
  for (std::size_t id = is_used.size(); id-- > 0;) {
    if (!is_used[id]) continue;
    for (const ir::RelationId part : ir::ingredients_of(program.relations[id])) is_used[part] = true;
    if (program.relations[id].is_source()) (tables[id]->graph ? variable.from_graphs : variable.from_tables) = true;
  }
}

void shorten_iri(ShownCell& cell, const Prefixes& prefixes) {
  if (cell.kind != Kind::text || cell.state != State::value) return;
  std::string name = prefixes.shorten(iri_term(cell.spelling));
  cell.is_name = !name.starts_with('<');
  if (cell.is_name) cell.spelling = std::move(name);
}

}  // namespace

Prefixes all_prefixes(std::span<const Prefix> first, std::span<const TablePtr> tables) {
  std::vector<Prefix> prefixes(first.begin(), first.end());
  for (const TablePtr& table : tables) {
    if (table && table->graph) std::ranges::copy(table->graph->prefixes, std::back_inserter(prefixes));
  }
  return Prefixes(prefixes);
}

RuleRows::RuleRows(const ir::Program& program, const ir::Rule& rule, std::vector<TablePtr> tables,
                   std::span<const std::vector<ColumnId>> keys, std::span<const Prefix> prefixes)
    : rule_(&rule), tables_(std::move(tables)), prefixes_(all_prefixes(prefixes, tables_)) {
  const std::vector<std::vector<ColumnId>> compared = ir::compared_columns(rule);
  for (const ir::Atom& atom : rule.premise.atoms) {
    VariableRows variable{.name = atom.name,
                          .relation = atom.relation,
                          .table = tables_[atom.relation],
                          .key = keys[atom.relation],
                          .compared = compared[variables_.size()],
                          .reread = reread_columns(rule, atom.var),
                          .shown = keys[atom.relation]};
    for (const ColumnId column : variable.compared) {
      if (std::ranges::count(variable.key, column) == 0) variable.shown.push_back(column);
    }
    find_source_kinds(variable, program, tables_);
    variables_.push_back(std::move(variable));
  }
}

RowPlace RuleRows::place(RowRef row) const { return row_place(table(row.relation), row.row); }

ShownCell show_cell(std::string name, const Column& column, RowId row) {
  return {std::move(name), column.spelling(row), column.type.kind, column.state(row)};
}

ShownCells RuleRows::cells(std::size_t variable, RowId row, std::span<const ColumnId> columns) const {
  const Table& source = *variables_[variable].table;
  ShownCells cells;
  for (const ColumnId id : columns) {
    const Column& column = *source.columns[id];
    ShownCell& cell = cells.emplace_back(show_cell(source.schema[id].name, column, row));
    if (source.graph && cell.state == State::value) {
      cell.spelling = term_text(cell.spelling, prefixes_);
      cell.is_name = true;
      continue;
    }
    if (variables_[variable].from_graphs) shorten_iri(cell, prefixes_);
    if (cell.state != State::value || std::ranges::count(variables_[variable].reread, id) == 0) continue;
    cell.kind = column.reread->type.kind;
    cell.state = column.reread->state(static_cast<std::size_t>(column.ints[row]));
  }
  return cells;
}

ShownTriple RuleRows::show_triple(RowRef row) const {
  ShownTriple triple{place(row)};
  for (const ColumnId id : {subject_column, predicate_column, object_column, graph_column}) {
    const auto term = term_at(table(row.relation), id, row.row);
    if (!term) continue;
    if (id != subject_column) triple.text += id == graph_column ? " in " : " ";
    triple.text += shortened(term_text(*term, prefixes_), widest_term);
  }
  return triple;
}

ShownRow RuleRows::show(std::size_t variable, RowId row) const {
  const VariableRows& rows = variables_[variable];
  ShownRow shown{.variable = rows.name, .place = place({rows.relation, row})};
  // The triples say which solution it is, and all that there is to say of a graph's own row.
  const bool needs_key = !rows.from_graphs || rows.compared.empty();
  if (!rows.table->graph) shown.cells = cells(variable, row, needs_key ? rows.shown : rows.compared);
  if (!rows.table->lineage && !rows.from_graphs) return shown;

  LineageTracer lineage = tracer();
  Buffer<RowRef> table_rows;
  for (const RowRef source : lineage.trace(rows.relation, {&row, 1})) {
    if (!table(source.relation).graph) {
      table_rows.push_back(source);
    } else if (shown.triple_count++ < triples_on_page) {
      shown.triples.push_back(show_triple(source));
    }
  }
  std::ranges::sort(table_rows);
  RowPlaces& made_from = shown.made_from.emplace(RowPlaces{.count = table_rows.size()});
  for (std::size_t i = 0; i < std::min(table_rows.size(), source_rows_in_text); ++i) {
    made_from.first.push_back(place(table_rows[i]));
  }
  return shown;
}

void RuleRows::append_place(std::string& out, RowRef row) const {
  const Table& source = table(row.relation);
  out += "\"source\": ";
  append_quoted_json(out, source.name);
  out += ", \"file\": ";
  if (const std::string& file = source.origins.file(row.row); file.empty()) {
    out += "null";
  } else {
    append_quoted_json(out, file);
  }
  out += ", \"row\": ";
  append_number(out, std::uint64_t{source.origins.number(row.row)} + 1);
  out += ", \"line\": ";
  if (const auto line = source.origins.line(row.row)) {
    append_number(out, *line);
  } else {
    out += "null";
  }
}

bool RuleRows::append_table_rows(std::string& out, std::size_t variable, RowId row, LineageTracer& tracer) const {
  out += '[';
  const auto sources =
      tracer.trace(variables_[variable].relation, {&row, 1}, source_rows_in_json + 1, LineageTracer::Sources::tables);
  for (const RowRef source : sources.first(std::min(sources.size(), source_rows_in_json))) {
    out += out.back() == '[' ? "{" : ", {";
    append_place(out, source);
    out += '}';
  }
  out += ']';
  return sources.size() > source_rows_in_json;
}

bool RuleRows::append_triples(std::string& out, std::size_t variable, RowId row, LineageTracer& tracer) const {
  constexpr std::array<std::string_view, 4> keys{R"("subject": )", R"("predicate": )", R"("object": )", R"("graph": )"};
  out += '[';
  const auto triples =
      tracer.trace(variables_[variable].relation, {&row, 1}, triples_in_json + 1, LineageTracer::Sources::graphs);
  for (const RowRef triple : triples.first(std::min(triples.size(), triples_in_json))) {
    out += out.back() == '[' ? "{" : ", {";
    for (ColumnId id = 0; id < keys.size(); ++id) {
      const auto term = term_at(table(triple.relation), id, triple.row);
      if (!term) continue;
      append_quoted_json(out += keys[id], *term);
      out += ", ";
    }
    append_place(out, triple);
    out += '}';
  }
  out += ']';
  return triples.size() > triples_in_json;
}

void RuleRows::append_values(std::string& out, std::size_t variable, RowId row) const {
  const VariableRows& rows = variables_[variable];
  std::string spelling;
  out += '{';
  for (const ColumnId id : rows.shown) {
    if (id != rows.shown.front()) out += ", ";
    append_quoted_json(out, rows.table->schema[id].name);
    out += ": ";
    const Column& column = *rows.table->columns[id];
    if (column.state(row) == State::null) {
      out += "null";
      continue;
    }
    spelling.clear();
    column.append_spelling(spelling, row);
    append_quoted_json(out, spelling);
  }
  out += '}';
}

void RuleRows::append_match(std::string& out, std::span<const RowId> rows, LineageTracer& tracer) const {
  out += '{';
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    const RowRef row{variables_[i].relation, rows[i]};
    if (i > 0) out += ", ";
    append_quoted_json(out, variables_[i].name);
    out += ": {";
    append_place(out, row);
    out += ", \"values\": ";
    append_values(out, i, row.row);
    if (variables_[i].table->lineage && variables_[i].from_tables) {
      out += ", \"from\": ";
      if (append_table_rows(out, i, row.row, tracer)) out += ", \"from_cut\": true";
    }
    if (variables_[i].from_graphs) {
      out += ", \"triples\": ";
      if (append_triples(out, i, row.row, tracer)) out += ", \"triples_cut\": true";
    }
    out += '}';
  }
  out += '}';
}

}  // namespace limno
