#include "exchange/chase/left_side.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "engine/join/grouping.h"
#include "engine/join/pair_keys.h"
#include "engine/plan/normal_form.h"
#include "engine/plan/query.h"
#include "engine/view.h"
#include "exchange/maps.h"
#include "exchange/term_column.h"

namespace limno::warehouse::chasing {
namespace {

// An atom is narrowed through an index when no more than this share of it is wanted.
constexpr std::size_t narrow_share = 8;
// Matches are put in order and fired at least this many at a time.
constexpr std::size_t least_matches_held = std::size_t{1} << 22U;

void add_once(std::vector<ColumnId>& columns, ColumnId column) {
  if (std::ranges::find(columns, column) == columns.end()) columns.push_back(column);
}

bool is_exact_number(Type type) { return type.kind == Kind::integer || type.kind == Kind::decimal; }

template <typename T>
Buffer<T> gather(const Buffer<T>& values, const Buffer<RowId>& rows) {
  Buffer<T> taken(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) taken[i] = values[rows[i]];
  return taken;
}

// By the row of the first atom, then of the second, and so on, whichever way the engine joined them.
Tuples in_row_order(const Tuples& answers) {
  const auto precedes = [&](std::size_t a, std::size_t b) {
    for (const Binding& binding : answers.bindings) {
      if (binding.row(a) != binding.row(b)) return binding.row(a) < binding.row(b);
    }
    return false;
  };
  std::size_t ordered = 1;
  while (ordered < answers.size && !precedes(ordered, ordered - 1)) ++ordered;
  if (ordered >= answers.size) return answers;

  const Binding& first = answers.bindings.front();
  Buffer<RowId> items = rows_below(answers.size);
  if (answers.size * narrow_share < first.table->rows) {
    std::ranges::sort(items, precedes);
    return answers.take(share(std::move(items)));
  }
  auto ends = Buffer<RowId>::zeroed(first.table->rows);
  for (std::size_t item = 0; item < answers.size; ++item) ++ends[first.row(item)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), RowId{0});
  for (RowId item = 0; item < answers.size; ++item) items[ends[first.row(item)]++] = item;
  RowId* begin = items.begin();
  for (const RowId end : ends) {
    if (!std::is_sorted(begin, items.begin() + end, precedes)) std::sort(begin, items.begin() + end, precedes);
    begin = items.begin() + end;
  }
  return answers.take(share(std::move(items)));
}

}  // namespace

Sources::Sources(const ir::Mapping& mapping, std::vector<TablePtr> tables, Constants& constants, const Context& context)
    : views_(mapping.program, std::move(tables), context),
      runtime_{context, {}, std::vector<TablePtr>(mapping.program.relations.size())},
      constants_(constants) {}

const TablePtr& Sources::table(ir::RelationId relation) {
  if (!runtime_.tables[relation]) runtime_.tables[relation] = views_.table(relation);
  return runtime_.tables[relation];
}

const Buffer<Term>& Sources::terms(ir::RelationId relation, ColumnId column) {
  const auto [place, is_new] = terms_.try_emplace({relation, column});
  if (is_new) place->second = constants_.encode(*table(relation)->columns[column], runtime_.context);
  return place->second;
}

const TermRows& Sources::rows_by_term(ir::RelationId relation, ColumnId column) {
  const auto [place, is_new] = indexes_.try_emplace({relation, column});
  const Buffer<Term>& cells = terms(relation, column);
  for (RowId row = 0; is_new && row < cells.size(); ++row) place->second.add(cells[row], row);
  return place->second;
}

LeftSide::LeftSide(const ir::Mapping& mapping, const ir::Map& map, ir::Exprs values, Sources& sources, FactStore& store)
    : mapping_(mapping), map_(map), values_(std::move(values)), sources_(sources), store_(store) {
  for (const ir::Atom& atom : map.left.atoms) {
    const std::optional<ir::TargetId> target = target_of(mapping, atom.relation);
    atoms_.push_back({atom.var, atom.relation, target ? &store.table(*target) : nullptr});
  }
  for (const ir::RelationId relation : relations_read(map.left, values_)) {
    if (!target_of(mapping, relation)) sources.table(relation);
  }
  for (const ir::ExprPtr& condition : normal_form(map.left.conditions)) conditions_.push_back(on_terms(condition));
  for (const ir::ExprPtr& value : values_) {
    if (value->op != ir::Op::column) note_typed(*value);
  }
}

std::size_t LeftSide::atom_of(ir::VarId var) const {
  return static_cast<std::size_t>(std::ranges::find(atoms_, var, &Atom::var) - atoms_.begin());
}

// An equality between a target's column and another column is decided on terms, which follow a table's own columns.
ir::ExprPtr LeftSide::on_terms(const ir::ExprPtr& condition) {
  const auto is_column = [](const ir::ExprPtr& side) { return side->op == ir::Op::column; };
  if (condition->op == ir::Op::equal && std::ranges::all_of(condition->args, is_column)) {
    const ir::Expr &a = *condition->args[0], &b = *condition->args[1];
    const Tie tie{atom_of(a.var), atom_of(b.var), a.column, b.column};
    const bool alike = a.type.kind == b.type.kind || (is_exact_number(a.type) && is_exact_number(b.type));
    if (alike) ties_.insert(ties_.end(), {tie, {tie.to, tie.from, tie.to_column, tie.from_column}});
    if (alike && (atoms_[tie.from].facts != nullptr || atoms_[tie.to].facts != nullptr)) {
      const auto term_of = [&](Atom& atom, ColumnId column) {
        add_once(atom.joined, column);
        return ir::column(atom.var, static_cast<ColumnId>(schema_of(atom).size()) + column, term_type);
      };
      return ir::condition(ir::Op::equal, {term_of(atoms_[tie.from], a.column), term_of(atoms_[tie.to], b.column)});
    }
  }
  note_typed(*condition);
  return condition;
}

void LeftSide::note_typed(const ir::Expr& expr) {
  ir::walk(expr, [&](const ir::Expr& node) {
    if (ir::reads_cell(node.op) && atom_of(node.var) < atoms_.size())
      add_once(atoms_[atom_of(node.var)].typed, node.column);
  });
}

// Two facts of one target that agree on some columns are to agree on others.
bool LeftSide::is_functional_dependency() const {
  if (atoms_.size() != 2 || atoms_[0].facts == nullptr || atoms_[0].facts != atoms_[1].facts) return false;
  const auto is_across = [](const Tie& tie) { return tie.from != tie.to && tie.from_column == tie.to_column; };
  const auto is_alike = [](const ir::Equation& equation) {
    const ir::Expr &a = *equation.left, &b = *equation.right;
    return a.op == ir::Op::column && b.op == ir::Op::column && a.var != b.var && a.column == b.column;
  };
  return map_.facts.empty() && !ties_.empty() && ties_.size() == 2 * conditions_.size() &&
         std::ranges::all_of(ties_, is_across) && std::ranges::all_of(map_.equations, is_alike);
}

bool LeftSide::has_news() const {
  const auto has_changed = [](const Atom& atom) { return atom.facts != nullptr && atom.facts->mark() != atom.seen; };
  return !started_ || std::ranges::any_of(atoms_, has_changed);
}

std::size_t LeftSide::size_of(const Atom& atom) const {
  return atom.facts != nullptr ? atom.facts->size() : sources_.table(atom.relation)->rows;
}

const Buffer<Term>& LeftSide::terms_of(const Atom& atom, ColumnId column) const {
  return atom.facts != nullptr ? atom.facts->column(column) : sources_.terms(atom.relation, column);
}

// The rows that the tie leads to from these, in rising order; null if there may be more than `most`.
RowList LeftSide::partners(const Tie& tie, const Buffer<RowId>& rows, std::size_t most) const {
  const Atom& to = atoms_[tie.to];
  Buffer<Term> wanted = gather(terms_of(atoms_[tie.from], tie.from_column), rows);
  std::ranges::sort(wanted);
  const Term* end = std::remove(wanted.begin(), std::unique(wanted.begin(), wanted.end()), null_term);
  wanted.resize(static_cast<std::size_t>(end - wanted.begin()));
  const TermRows& index =
      to.facts != nullptr ? to.facts->rows_by_term(tie.to_column) : sources_.rows_by_term(to.relation, tie.to_column);
  std::size_t count = 0;
  for (const Term term : wanted) count += index.count(term);
  if (count > most) return nullptr;

  const Buffer<Term>& terms = terms_of(to, tie.to_column);
  Buffer<RowId> found;
  for (const Term term : wanted) {
    index.any_of(term, [&](RowId row) {
      if (terms[row] == term && (to.facts == nullptr || to.facts->is_alive(row))) found.push_back(row);
      return false;
    });
  }
  std::ranges::sort(found);
  found.resize(static_cast<std::size_t>(std::unique(found.begin(), found.end()) - found.begin()));
  return share(std::move(found));
}

// Semi-joins outward from the atoms that have their rows, along the most selective tie first.
void LeftSide::narrow(Selection& selection) const {
  while (true) {
    RowList best;
    std::size_t best_atom = 0;
    for (const Tie& tie : ties_) {
      if (!selection[tie.from] || selection[tie.to]) continue;
      const std::size_t most = size_of(atoms_[tie.to]) / narrow_share;
      if (selection[tie.from]->size() > most) continue;
      if (RowList rows = partners(tie, *selection[tie.from], best ? std::min(most, best->size()) : most)) {
        best = std::move(rows);
        best_atom = tie.to;
      }
    }
    if (!best) return;
    selection[best_atom] = std::move(best);
  }
}

void LeftSide::match_news(const std::function<void(const Matches&)>& take) {
  const bool is_first = !std::exchange(started_, true);
  Selection news(atoms_.size());
  for (std::size_t i = 0; i < atoms_.size(); ++i) {
    Atom& atom = atoms_[i];
    if (atom.facts != nullptr) news[i] = share(atom.facts->rows_since(std::exchange(atom.seen, atom.facts->mark())));
  }
  if (is_first) return is_functional_dependency() ? pair_with_firsts(news[0], take) : join(news, take);

  // One atom at a time takes the news, and those before it take only old facts, so that no match is found twice.
  for (std::size_t leader = 0; leader < atoms_.size() && !store_.stopped(); ++leader) {
    if (!news[leader] || news[leader]->empty()) continue;
    Selection selection(atoms_.size());
    selection[leader] = news[leader];
    narrow(selection);
    for (std::size_t i = 0; i < atoms_.size(); ++i) {
      if (i == leader || atoms_[i].facts == nullptr) continue;
      if (!selection[i]) selection[i] = share(atoms_[i].facts->rows_since({}));
      const std::span<const RowId> known(selection[i]->begin(),
                                         std::ranges::lower_bound(*selection[i], atoms_[i].seen.rows));
      const std::span<const RowId> left_out = i < leader ? std::span<const RowId>(*news[i]) : std::span<const RowId>();
      Buffer<RowId> rows(known.size());
      rows.resize(
          static_cast<std::size_t>(std::ranges::set_difference(known, left_out, rows.begin()).out - rows.begin()));
      selection[i] = share(std::move(rows));
    }
    if (is_functional_dependency()) return pair_with_firsts(selection[1], take);
    join(selection, take);
  }
}

// A source keeps its rows' numbers. A target's table has just the facts that are wanted.
Tuples LeftSide::input_of(Atom& atom, const RowList& rows) {
  if (atom.facts == nullptr && atom.joined.empty()) atom.table = sources_.table(atom.relation);
  TablePtr input = atom.table;
  if (!input) {
    const std::size_t width = schema_of(atom).size();
    Table table{.name = mapping_.program.relations[atom.relation].name, .schema = schema_of(atom)};
    table.schema.resize(2 * width, {.type = term_type});
    table.rows = atom.facts != nullptr ? rows->size() : size_of(atom);
    if (atom.facts == nullptr) table.columns = sources_.table(atom.relation)->columns;
    table.columns.resize(2 * width);
    for (const ColumnId column : atom.joined) {
      const Buffer<Term>& terms = terms_of(atom, column);
      table.columns[width + column] =
          table.rows == terms.size() ? term_column(terms) : term_column(gather(terms, *rows));
    }
    for (const ColumnId column : atom.typed) {
      if (atom.facts == nullptr) break;
      table.columns[column] = share(sources_.constants().decode(gather(terms_of(atom, column), *rows),
                                                                table.schema[column].type, sources_.runtime().context));
    }
    input = std::make_shared<const Table>(std::move(table));
  }
  if (atom.facts != nullptr) return Tuples::all_rows(atom.var, input);
  atom.table = input;
  return rows ? Tuples::all_rows(atom.var, input).take(rows) : Tuples::all_rows(atom.var, input);
}

void LeftSide::join(const Selection& selection, const std::function<void(const Matches&)>& take) {
  if (std::ranges::any_of(selection, [](const RowList& rows) { return rows && rows->empty(); })) return;
  Inputs inputs;
  std::size_t most_held = least_matches_held;
  for (std::size_t i = 0; i < atoms_.size(); ++i) {
    inputs.push_back(input_of(atoms_[i], selection[i]));
    most_held = std::max(most_held, 2 * inputs.back().size);
  }
  std::vector<Tuples> chunks;
  std::size_t held = 0;
  const auto flush = [&] {
    if (std::exchange(held, 0) > 0) hand_over(in_row_order(concatenate(std::exchange(chunks, {}))), selection, take);
  };
  list_answers(conditions_, inputs, sources_.runtime(), [&](const Tuples& chunk) {
    chunks.push_back(chunk);
    held += chunk.size;
    if (held >= most_held) flush();
    return !store_.stopped();
  });
  flush();
}

// Equality is transitive, so each fact need meet only the first of its group, and a large group is not squared.
void LeftSide::pair_with_firsts(const RowList& rows, const std::function<void(const Matches&)>& take) {
  if (rows->empty()) return;
  const TablePtr table = input_of(atoms_[0], rows).bindings.front().table;
  std::vector<ColumnPtr> key = table->columns;
  std::erase(key, nullptr);
  const Grouping grouping = group_rows(key, table->rows, sources_.runtime());
  Buffer<RowId> firsts, others;
  for (RowId row = 0; row < table->rows; ++row) {
    const RowId first = grouping.first_items[grouping.group_of_item[row]];
    const auto is_null = [row](const ColumnPtr& column) { return column->state(row) == State::null; };
    if (first == row || std::ranges::any_of(key, is_null)) continue;
    firsts.push_back(first);
    others.push_back(row);
  }
  Tuples pairs{.size = firsts.size()};
  pairs.bindings = {{atoms_[0].var, table, share(std::move(firsts))}, {atoms_[1].var, table, share(std::move(others))}};
  hand_over(pairs, {rows, rows}, take);
}

void LeftSide::hand_over(const Tuples& answers, const Selection& selection,
                         const std::function<void(const Matches&)>& take) {
  Matches matches{.size = answers.size};
  for (std::size_t i = 0; i < atoms_.size(); ++i) {
    const RowList& rows = answers.bindings[i].rows;
    if (atoms_[i].facts == nullptr || selection[i]->size() == atoms_[i].facts->size()) {
      matches.rows.push_back(rows);
    } else {
      matches.rows.push_back(rows ? share(gather(*selection[i], *rows)) : selection[i]);
    }
  }
  std::deque<Buffer<Term>> computed;
  for (const ir::ExprPtr& value : values_) {
    if (value->op == ir::Op::literal) {
      matches.values.push_back({.literal = sources_.constants().encode(value->value)});
    } else if (value->op == ir::Op::column) {
      const std::size_t atom = atom_of(value->var);
      const RowList& rows = matches.rows[atom];
      matches.values.push_back({&terms_of(atoms_[atom], value->column), rows ? rows->data() : nullptr});
    } else {
      Runtime& runtime = sources_.runtime();
      computed.push_back(sources_.constants().encode(*column_of(value, answers, runtime), runtime.context));
      matches.values.push_back({&computed.back()});
    }
  }
  take(matches);
}

}  // namespace limno::warehouse::chasing
