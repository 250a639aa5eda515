#include "engine/expression/compiler.h"

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "engine/expression/cells.h"
#include "engine/expression/materialise.h"
#include "engine/expression/row_number.h"
#include "engine/expression/simd.h"
#include "engine/terms/term_node.h"

namespace limno::expression {
namespace {

using ir::Op;

bool is_condition(Op op) { return (op >= Op::equal && op <= Op::is_type) || op == Op::like || op == Op::matches; }

// Whether `x is integer` reads the spelling of x and not its value.
bool tests_spelling(const ir::Expr& expr) {
  return expr.op == Op::is_type && expr.args[0]->op == Op::column && expr.args[0]->type.kind != expr.tested;
}

bool is_costly(const ir::Expr& expr) {
  if (expr.op == Op::written || tests_spelling(expr) || (expr.op >= Op::year && expr.op <= Op::add_months)) return true;
  if (expr.op == Op::cast && expr.type.kind == Kind::text) return true;
  return expr.op != Op::is_null && std::ranges::any_of(expr.args, [](const ir::ExprPtr& arg) {
           return arg->type.kind == Kind::text || arg->op == Op::reread;
         });
}

// What an expression reads.
struct Reads {
  const ir::Expr* first = nullptr;
  bool one_cell = true;
  bool values = false, spellings = false;
  bool costly = false;
  bool terms = false;  // whose functions remember their own results

  void add(const ir::Expr& expr) {
    costly = costly || is_costly(expr);
    terms = terms || expr.op == Op::term;
    const ir::Expr& read = tests_spelling(expr) ? *expr.args[0] : expr;
    if (!ir::reads_variable(read.op)) {
      for (const ir::ExprPtr& arg : expr.args) add(*arg);
      return;
    }
    if (first == nullptr) first = &read;
    one_cell = one_cell && ir::reads_cell(read.op) && read.var == first->var && read.column == first->column;
    (expr.op == Op::written || expr.op == Op::is_type ? spellings : values) = true;
  }
};

bool is_constant(const ir::Expr& expr) {
  return !ir::reads_variable(expr.op) &&
         std::ranges::all_of(expr.args, [](const ir::ExprPtr& arg) { return is_constant(*arg); });
}

Value fold(const Node& node) {
  const ScratchScope scope;
  const Tuples none{.size = 1};
  return value_at(node.run({.tuples = &none, .size = 1}), node.type, 0);
}

// Whether all the texts are ASCII and as long as the first. Where they are not, that soon shows.
bool has_one_length(const Dictionary& texts, const Context& context) {
  const std::size_t length = texts[0].size();
  std::atomic<bool> alike = texts.bytes() == length * texts.size();
  parallel_ranges(context, texts.size(), [&](std::size_t begin, std::size_t end, unsigned) {
    if (!alike) return;
    std::size_t differences = 0;
    for (std::size_t code = begin; code < end; ++code) differences |= texts[code].size() ^ length;
    if (differences != 0 || !simd::is_ascii(texts[begin].data(), (end - begin) * length)) alike = false;
  });
  return alike;
}

}  // namespace

ir::ExprPtr Compiler::simplified(const ir::ExprPtr& expr) const {
  return ir::rewrite(expr, [&](const ir::ExprPtr& node) -> ir::ExprPtr {
    if (node->op != Op::length || (node->args[0]->op != Op::column && node->args[0]->op != Op::written)) return nullptr;
    const ColumnPtr column = cells(*node->args[0]).column;
    if (column->type.kind != Kind::text || column->size == 0 || !column->states.empty() ||
        !column->spelling_codes.empty())
      return nullptr;
    if (column->dictionary->size() > tuples_.size || !has_one_length(*column->dictionary, context_)) return nullptr;
    // A bare literal could equal a misfit.
    return ir::call(Op::coalesce, node->type, {ir::literal(Value::integer((*column->dictionary)[0].size()))});
  });
}

NodePtr Compiler::value(const ir::ExprPtr& expr) const {
  if (expr->op == Op::literal) {
    // A null takes the type of its place.
    return constant_node(expr->value.state == State::null ? Value::null(expr->type) : expr->value);
  }
  if (const auto table = tabulate(expr)) return table->node();
  const NodePtr node = is_condition(expr->op) ? as_node(build_test(*expr)) : build_value(*expr);
  return is_constant(*expr) ? constant_node(fold(*node)) : node;
}

TestPtr Compiler::test(const ir::ExprPtr& expr) const {
  if (!is_condition(expr->op) || is_constant(*expr)) return as_test(value(expr));
  const auto table = tabulate(expr);
  if (!table) return build_test(*expr);
  if (table->domain.plain()) {
    const TestPtr for_null = as_test(constant_node(table->results->value(table->domain.null_entry())));
    TestPtr direct = table_test(cell_node(table->source), *table->results, for_null->constant.value_or(Outcome::null));
    if (direct) return direct;
  }
  return as_test(table->node());
}

NodePtr Compiler::Tabulation::node() const {
  Node lookup = *cell_node({results, [rows = source.rows, entries = domain](const Batch& batch) {
                              return entries.entries_of(rows(batch), batch.size);
                            }});
  lookup.cost = 2 * gather_cost;
  return make_node(std::move(lookup));
}

std::optional<Compiler::Tabulation> Compiler::tabulate(const ir::ExprPtr& expr) const {
  if (!tabulating_) return std::nullopt;
  Reads reads;
  reads.add(*expr);
  if (reads.first == nullptr || !reads.one_cell || !reads.costly || reads.terms) return std::nullopt;
  const Cells source = cells(*reads.first);
  const Column& column = *source.column;
  const bool text = column.type.kind == Kind::text;
  // A spelling does not always settle a value: files may differ in their dialects.
  if (reads.values && reads.spellings && !column.spelling_codes.empty()) return std::nullopt;
  if (expr->op == Op::written && text && column.spelling_codes.empty()) return std::nullopt;

  // Every text of a dictionary is likely to be in some row, but not every number within bounds.
  const Domain domain(source.column, reads.spellings);
  if (domain.size() > std::min(text ? tuples_.size : tuples_.size / 2, max_rows)) return std::nullopt;

  const auto table = std::make_shared<Table>(Table{.rows = domain.size()});
  table->columns.resize(reads.first->column + 1);
  table->columns.back() = share(domain.entries(context_));
  const Tuples entries = Tuples::all_rows(reads.first->var, table);
  Compiler direct(entries, context_);
  direct.tabulating_ = false;
  try {
    return Tabulation{source, domain, share(materialise(*direct.value(expr), entries, context_))};
  } catch (const Error& error) {
    // The entry that is to blame may be in no item.
    if (error.diagnostic().code == "text-too-long") return std::nullopt;
    throw;
  }
}

NodePtr Compiler::build_value(const ir::Expr& expr) const {
  switch (expr.op) {
    case Op::column:
      return cell_node(cells(expr));
    case Op::written:
      return written_node(cells(expr));
    case Op::reread:
      return reread_node(cells(expr));
    case Op::row:
      if (is_row_number(expr)) return row_number_node(expr.var, tuples_.at(expr.var).table);
      return row_node(expr.var, tuples_.at(expr.var).table->rows);
    case Op::least:
    case Op::greatest:
      return extreme_node(expr.op, expr.type, values(expr.args));
    case Op::similarity:
      return similarity_node(expr);
    case Op::term:
      return terms::term_node(expr, tuples_.size, [this](const ir::ExprPtr& arg) { return value(arg); });
    case Op::coalesce:
      return coalesce_node(expr.type, values(expr.args));
    case Op::cast:
      return cast_node(expr.type, value(expr.args[0]));
    case Op::choose: {
      Tests conditions;
      Nodes results;
      for (std::size_t i = 0; i + 1 < expr.args.size(); i += 2) {
        conditions.push_back(test(expr.args[i]));
        results.push_back(value(expr.args[i + 1]));
      }
      results.push_back(value(expr.args.back()));
      return choose_node(expr.type, conditions, results);
    }
    default:
      break;
  }
  if (expr.op >= Op::add && expr.op <= Op::ceil) return arithmetic_node(expr.op, expr.type, values(expr.args));
  if (expr.op >= Op::concat && expr.op <= Op::extract) return text_node(expr, values(expr.args));
  if (expr.op >= Op::year && expr.op <= Op::add_months) return calendar_node(expr.op, expr.type, values(expr.args));
  throw std::logic_error("a subquery or aggregate was left in an expression");
}

TestPtr Compiler::build_test(const ir::Expr& expr) const {
  using enum Outcome;
  switch (expr.op) {
    case Op::all:
    case Op::any: {
      Tests parts;
      for (const ir::ExprPtr& arg : expr.args) parts.push_back(test(arg));
      return junction_test(expr.op, parts);
    }
    case Op::negation:
      return negation_test(test(expr.args[0]));
    case Op::is_not_true:
      return mapped_test(test(expr.args[0]), {yes, no, yes, yes});
    case Op::is_false_or_spoilt:
      return mapped_test(test(expr.args[0]), {yes, no, no, yes});
    case Op::is_null:
      return null_test(expr.args[0]->op == Op::written ? cell_node(cells(*expr.args[0])) : value(expr.args[0]));
    case Op::is_type:
      return type_test(expr.tested, tests_spelling(expr) ? written_node(cells(*expr.args[0])) : value(expr.args[0]));
    case Op::like:
    case Op::matches:
      return pattern_test(expr, values(expr.args));
    case Op::in: {
      std::vector<Value> literals;
      for (const ir::ExprPtr& arg : std::span(expr.args).subspan(1)) literals.push_back(arg->value);
      return in_test(value(expr.args[0]), literals, tuples_.size);
    }
    default:
      return comparison_test(expr, values(expr.args), tuples_.size);
  }
}

Nodes Compiler::values(std::span<const ir::ExprPtr> exprs) const {
  Nodes nodes;
  for (const ir::ExprPtr& expr : exprs) nodes.push_back(value(expr));
  return nodes;
}

Cells Compiler::cells(const ir::Expr& read) const {
  const ColumnPtr& column = tuples_.at(read.var).table->columns.at(read.column);
  if (!column) throw std::logic_error("an expression reads a column that was not loaded");
  return cells_of(column, read.var);
}

}  // namespace limno::expression
