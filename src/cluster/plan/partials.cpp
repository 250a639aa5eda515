#include "cluster/plan/partials.h"

#include <algorithm>
#include <limits>
#include <map>

#include "cluster/pieces/encoding.h"
#include "cluster/pieces/shape_wire.h"
#include "cluster/plan/catalogue.h"
#include "cluster/plan/received.h"
#include "engine/expression/aggregate.h"
#include "engine/expression/evaluate.h"
#include "engine/plan/subquery.h"

namespace limno::cluster::planning {
namespace {

using ir::Op;

constexpr Type count_type{Kind::integer};

bool sums_floats(const ir::Expr& subquery) {
  return (subquery.op == Op::sum || subquery.op == Op::avg) && subquery.args[0]->type.kind == Kind::floating;
}

ir::ExprPtr with_condition(ir::Expr subquery, ir::ExprPtr condition) {
  ir::Query query = *subquery.query;
  query.conditions.push_back(std::move(condition));
  subquery.query = std::make_shared<const ir::Query>(std::move(query));
  return ir::make(std::move(subquery));
}

// What a block works out. Floats are summed without rounding, and again plainly for their infinities. An average has
// the number of its values last.
ir::Exprs parts_of(const ir::Expr& subquery) {
  const auto sum_as = [&](Type type) {
    return ir::make({.op = Op::sum, .type = type, .args = subquery.args, .query = subquery.query});
  };
  ir::Exprs parts = {ir::make(subquery)};
  if (sums_floats(subquery)) {
    parts = {sum_as({Kind::text}), sum_as({Kind::floating})};
  } else if (subquery.op == Op::avg) {
    parts = {sum_as({Kind::decimal, subquery.args[0]->type.scale})};
  }
  if (subquery.op == Op::avg) {
    const ir::ExprPtr is_value = ir::condition(Op::less_equal, {subquery.args[0], subquery.args[0]});
    parts.push_back(with_condition({.op = Op::count, .type = count_type, .query = subquery.query}, is_value));
  }
  return parts;
}

Shape shape_of_parts(const ir::Exprs& parts) {
  Shape shape{.columns = first_columns(parts.size())};
  for (const ir::ExprPtr& part : parts) shape.schema.push_back({.type = part->type});
  return shape;
}

std::unique_ptr<Aggregator> merger(Op op, Type from, Type to, std::size_t groups, const Context& context) {
  return Aggregator::create({.op = op, .type = to, .args = {ir::column(0, 0, from)}}, groups, context);
}

[[noreturn]] void refuse_wide_sum() {
  throw Error({.code = "cannot-distribute",
               .message = "a part of a sum or average has more than 38 digits, so a cluster cannot add it up exactly",
               .hint = "cast its values to float, or check this rule on one machine"});
}

struct Partial {
  TablePtr table;
  Buffer<RowId> groups;
};

Column merge_floats(std::span<const Partial> partials, std::size_t groups, const Context& context) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto sums = merger(Op::sum, {Kind::floating}, {Kind::floating}, groups, context);
  for (const auto& [table, groups_of_rows] : partials) {
    Column terms{.type = {Kind::floating}};
    Buffer<RowId> groups_of_terms;
    for (std::size_t row = 0; row < table->rows; ++row) {
      const Value unrounded = table->columns[0]->value(row), plain = table->columns[1]->value(row);
      std::vector<double> own = {infinity, -infinity};
      if (plain.state == State::value) own = {plain.real};
      if (unrounded.state == State::value) own = parts_of_sum(unrounded.text);
      terms.reals.append(own);
      while (groups_of_terms.size() < terms.reals.size()) groups_of_terms.push_back(groups_of_rows[row]);
    }
    terms.size = terms.reals.size();
    sums->add(&terms, groups_of_terms);
  }
  return sums->finish();
}

Column merge_part(Op op, std::size_t part, Type from, Type to, std::span<const Partial> partials, std::size_t groups,
                  const Context& context) {
  const auto results = merger(op, from, to, groups, context);
  for (const auto& [table, groups_of_rows] : partials) results->add(table->columns[part].get(), groups_of_rows);
  Column merged = results->finish();
  for (const auto& [table, groups_of_rows] : partials) {
    if (table->columns[part]->misfits == 0) continue;
    if (op == Op::sum) refuse_wide_sum();
    if (merged.states.empty()) merged.states = Buffer<State>::filled(groups, State::value);
    for (std::size_t row = 0; row < table->rows; ++row) {
      if (table->columns[part]->states[row] == State::spoilt) merged.states[groups_of_rows[row]] = State::spoilt;
    }
    merged.count_states();
  }
  return merged;
}

Column averages_of(const Column& sums, const Column& counts) {
  ColumnBuilder averages({Kind::floating});
  for (std::size_t row = 0; row < sums.size; ++row) {
    const auto count = static_cast<std::int64_t>(counts.ints[row]);
    Value average = count == 0 ? Value::null({Kind::floating}) : sums.value(row);
    if (count > 0 && is_exact(sums.type.kind)) {
      if (average.state != State::value) refuse_wide_sum();
      average = Value::floating(exact_average(static_cast<long double>(average.units), sums.type.scale, count));
    } else if (average.state == State::value) {
      average.real /= static_cast<double>(count);
    }
    averages.append(average);
  }
  return std::move(averages).finish();
}

TablePtr with_one_more(const TablePtr& table, Column column) {
  Schema schema = table->schema;
  schema.push_back({.type = column.type});
  std::vector<ColumnPtr> columns = table->columns;
  columns.push_back(share(std::move(column)));
  return with_columns({table}, std::move(columns), std::move(schema)).table;
}

// The subquery with its atoms held to a block's rows. They keep their tables, in which a row is told from another by
// its place, and each gains a column that marks those rows.
ir::ExprPtr within_block(ir::ExprPtr subquery, const Block& block, std::vector<TablePtr>& tables) {
  for (std::size_t i = 0; i < subquery->query->atoms.size(); ++i) {
    const ir::Atom atom = subquery->query->atoms[i];
    const Table& table = *tables[atom.relation];
    if (block.rows[i]->size() == table.rows) continue;
    Column marks{.type = count_type, .size = table.rows, .ints = IntVector(table.rows, 0, 1)};
    marks.ints.visit([&](auto* values) {
      std::fill_n(values, table.rows, 0);
      for (const RowId row : *block.rows[i]) values[row] = 1;
    });
    const ir::ExprPtr mark = ir::column(atom.var, static_cast<ColumnId>(table.columns.size()), count_type);
    subquery = with_condition(*subquery, ir::condition(Op::equal, {mark, ir::literal(Value::integer(1))}));
    tables[atom.relation] = with_one_more(tables[atom.relation], std::move(marks));
  }
  return subquery;
}

Piece partials_of(const Errand& errand, std::size_t query, const Block& block, const Received& received,
                  const Context& context) {
  Runtime runtime{.context = context, .tables = received.tables()};
  const ir::Exprs parts = parts_of(*within_block(received.settled(query, errand.subquery), block, runtime.tables));
  Tuples outer{.size = 1};
  auto ids = Buffer<GlobalId>::zeroed(1);
  if (errand.outer) {
    const RowList& rows = block.rows.back();
    outer = {{{errand.outer->var, runtime.tables[errand.outer->relation], rows}}, rows->size()};
    ids.clear();
    for (const RowId row : *rows) ids.push_back(received.piece(errand.outer->relation).id(row));
  }
  Table table{.rows = outer.size, .schema = shape_of_parts(parts).schema};
  for (const ir::ExprPtr& part : parts) {
    Tuples tuples = outer;
    const ir::ExprPtr resolved = resolve_subqueries(part, tuples, runtime);
    table.columns.push_back(share(evaluate(resolved, tuples, context)));
  }
  return {std::make_shared<const Table>(std::move(table)), std::make_shared<const Buffer<GlobalId>>(std::move(ids))};
}

// Each partition is the home of an equal stretch of the ids.
void send_home(const Piece& piece, std::uint64_t relation_rows, Cargo cargo, std::size_t tag, std::size_t partitions,
               TaskOutput& output) {
  const std::uint64_t stretch = relation_rows / partitions + 1;
  const Buffer<RowId> rows = rows_below(piece.rows());
  PieceEncoder encoder(piece, std::move(cargo));
  for (RowId begin = 0; begin < rows.size();) {
    const std::uint64_t home = piece.id(begin) / stretch;
    const RowId end = place_of_id(piece, (home + 1) * stretch);
    encoder.encode(std::span(rows).subspan(begin, end - begin), [&](std::string bytes) {
      output.record(static_cast<std::int64_t>(home + partitions * tag), std::move(bytes));
    });
    begin = end;
  }
}

}  // namespace

bool merges_freely(const ir::Expr& subquery) {
  return subquery.op != Op::count_distinct && subquery.op != Op::median && subquery.op != Op::stddev;
}

Type merged_type(const ir::Expr& subquery) { return subquery.op == Op::exists ? count_type : subquery.type; }

Column merge_partials(const ir::Expr& subquery, std::span<const std::string_view> records,
                      std::span<const GlobalId> ids, const Context& context) {
  const std::size_t rows = ids.size();
  const bool has_gaps = ids.back() - ids.front() != rows - 1;
  const ir::Exprs parts = parts_of(subquery);
  const Shape shape = shape_of_parts(parts);
  std::vector<Partial> partials;
  for (const std::string_view record : records) {
    const Piece piece = decode_piece(record, {&shape, 1}, 0);
    Buffer<RowId> groups(piece.rows());
    for (RowId row = 0; row < groups.size(); ++row) {
      const GlobalId id = piece.id(row);
      groups[row] = static_cast<RowId>(has_gaps ? std::ranges::lower_bound(ids, id) - ids.begin() : id - ids.front());
    }
    partials.push_back({piece.table, std::move(groups)});
  }
  const auto merge = [&](Op op, std::size_t part, Type type) {
    return merge_part(op, part, parts[part]->type, type, partials, rows, context);
  };
  switch (subquery.op) {
    case Op::avg:
      return averages_of(
          sums_floats(subquery) ? merge_floats(partials, rows, context) : merge(Op::sum, 0, parts[0]->type),
          merge(Op::sum, parts.size() - 1, count_type));
    case Op::min:
      return merge(Op::min, 0, subquery.type);
    case Op::max:
    case Op::median:  // these two have one partial at most
    case Op::stddev:
      return merge(Op::max, 0, subquery.type);
    default:
      return sums_floats(subquery) ? merge_floats(partials, rows, context) : merge(Op::sum, 0, merged_type(subquery));
  }
}

void partials_task(Task& task) {
  const Received received(task.arguments.get<std::string_view>(), task.input.records, task.context);
  const auto errands = task.arguments.get<std::vector<Errand>>();
  const auto chosen = task.arguments.get<std::vector<std::size_t>>();
  const auto partitions = task.arguments.get<std::size_t>();
  for (const std::size_t query : chosen) {
    const Errand& errand = errands[query];
    const std::uint64_t rows = errand.outer ? received.shapes()[errand.outer->relation].rows : 1;
    for (const Block& block : received.blocks(query)) {
      const Piece partials = partials_of(errand, query, block, received, task.context);
      send_home(partials, rows, {every_column(partials.table->schema), false}, received.shapes().size() + query,
                partitions, task.output);
    }
  }
}

void home_task(Task& task) {
  const auto shapes = task.arguments.get<std::vector<Shape>>();
  const auto origins = task.arguments.get<bool>();
  const auto partitions = task.arguments.get<std::size_t>();
  for (const RecordView& record : task.input.records) {
    const auto relation = static_cast<ir::RelationId>(record.key);
    const Shape& shape = shapes[relation];
    send_home(decode_piece(record.bytes, shapes, relation), shape.rows, {shape.columns, origins}, relation, partitions,
              task.output);
  }
}

void attach_task(Task& task) {
  const auto shapes = task.arguments.get<std::vector<Shape>>();
  const auto errands = task.arguments.get<std::vector<Errand>>();
  const auto partitions = task.arguments.get<std::size_t>();
  std::vector<std::vector<std::string_view>> by_tag(shapes.size() + errands.size());
  for (const RecordView& record : task.input.records)
    by_tag[static_cast<std::size_t>(record.key) / partitions].push_back(record.bytes);
  for (ir::RelationId relation = 0; relation < shapes.size(); ++relation) {
    if (by_tag[relation].empty()) continue;
    Piece piece = stack_records(by_tag[relation], shapes, relation, task.context);
    for (std::size_t i = 0; i < errands.size(); ++i) {
      if (!errands[i].outer || errands[i].outer->relation != relation) continue;
      piece.table = with_one_more(
          piece.table, merge_partials(*errands[i].subquery, by_tag[shapes.size() + i], *piece.ids, task.context));
    }
    encode_piece(piece, [&](std::string bytes) { task.output.record(relation, std::move(bytes)); });
  }
}

}  // namespace limno::cluster::planning
