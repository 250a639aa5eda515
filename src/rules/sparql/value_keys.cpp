#include "rules/sparql/value_keys.h"

#include <algorithm>

#include "rules/sparql/lower_expression.h"
#include "rules/sparql/lower_store.h"
#include "table/graph.h"

namespace limno::sparql {
namespace {

using ir::KeyDigits;
using ir::Op;
using ir::TermFunction;

bool is_call(const ir::Expr& expr, TermFunction function) { return expr.op == Op::term && expr.function == function; }

// Of a literal, or of the IRI of a datatype.
KeyDigits digits_of(std::string_view term) {
  if (term.ends_with("#float>")) return KeyDigits::of_float;
  return term.ends_with("#double>") ? KeyDigits::of_double : KeyDigits::all;
}

KeyDigits digits_of(const ir::Expr& node) {
  if (is_call(node, TermFunction::strdt) && node.args[1]->op != Op::literal) return KeyDigits::of_float;
  return node.op == Op::literal ? digits_of(node.value.text) : KeyDigits::all;
}

KeyDigits digits_of(const ir::Derivation& derivation) {
  KeyDigits digits = KeyDigits::all;
  const auto* constants = std::get_if<ir::Constants>(&derivation.step);
  if (constants == nullptr) return digits;
  for (const std::vector<Value>& row : constants->rows) {
    for (const Value& term : row) digits = std::min(digits, digits_of(term.text));
  }
  return digits;
}

KeyDigits digits_of(const Dictionary& terms, const Context& context) {
  KeyDigits digits = KeyDigits::all;
  for (std::size_t code = 0; code < terms.size(); ++code) {
    if (code % morsel_rows == 0) context.check_cancelled();
    if (terms[code].starts_with('"')) digits = std::min(digits, digits_of(terms[code]));
  }
  return digits;
}

ir::ExprPtr sharpened(const ir::ExprPtr& expr, KeyDigits digits) {
  return ir::rewrite(expr, [&](const ir::ExprPtr& node) {
    return is_call(*node, TermFunction::value_key) ? value_key(node->args[0], digits) : nullptr;
  });
}

}  // namespace

void sharpen_value_keys(ir::Program& program, ir::RelationId first, std::span<const TablePtr> graphs,
                        const Context& context) {
  std::vector<ir::ExprPtr*> with_keys;
  KeyDigits digits = KeyDigits::all;
  for (ir::Relation& relation : std::span(program.relations).subspan(first)) {
    if (relation.derivation) digits = std::min(digits, digits_of(*relation.derivation));
    for (ir::Select& select : relation.selects) {
      for_each_expr(select, [&](ir::ExprPtr& expr) {
        bool has_key = false;
        ir::walk(*expr, [&](const ir::Expr& node) {
          has_key = has_key || is_call(node, TermFunction::value_key);
          digits = std::min(digits, digits_of(node));
        });
        if (has_key) with_keys.push_back(&expr);
      });
    }
  }
  if (with_keys.empty()) return;
  for (const TablePtr& graph : graphs)
    digits = std::min(digits, digits_of(*graph->columns[object_column]->dictionary, context));
  for (ir::ExprPtr* expr : with_keys) *expr = sharpened(*expr, digits);
}

}  // namespace limno::sparql
