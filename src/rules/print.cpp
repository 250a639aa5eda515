#include "rules/print.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "rules/match_call.h"
#include "rules/term_function.h"
#include "rules/vocabulary.h"

namespace limno::ir {
namespace {

using Atoms = std::map<VarId, Atom>;

void collect(Atoms& atoms, const Exprs& exprs) {
  for (const ExprPtr& expr : exprs) {
    walk(*expr, [&](const Expr& node) {
      if (!node.query) return;
      for (const Atom& atom : node.query->atoms) atoms.emplace(atom.var, atom);
    });
  }
}

void collect(Atoms& atoms, const Query& query) {
  for (const Atom& atom : query.atoms) atoms.emplace(atom.var, atom);
  collect(atoms, query.conditions);
}

Naming naming_of(const Program& program, const Atoms& atoms) {
  return {.variable = [atoms](VarId var) { return atoms.at(var).name; },
          .column = [atoms, &program](
                        VarId var,
                        ColumnId column) { return program.relations[atoms.at(var).relation].schema[column].name; },
          .relation = [&program](RelationId relation) { return program.relations[relation].name; }};
}

bool reads_better_negated(const Expr& expr) {
  return expr.op == Op::is_null || expr.op == Op::is_not_true || expr.op == Op::is_type || expr.op == Op::in ||
         expr.op == Op::like || expr.op == Op::matches;
}

class Printer {
 public:
  explicit Printer(const Naming& naming) : naming_(naming) {}

  // In parentheses if it binds less tightly than `level`.
  std::string print(const Expr& expr, Precedence level = Precedence::any) const {
    const bool negative = expr.op == Op::literal && (expr.value.units < 0 || expr.value.real < 0);
    const Precedence own = negative ? Precedence::sign : precedence_of(expr.op);
    return own < level ? fmt::format("({})", bare(expr)) : bare(expr);
  }

  std::string list(std::span<const ExprPtr> exprs, std::string_view between = ", ",
                   Precedence level = Precedence::any) const {
    std::vector<std::string> parts;
    for (const ExprPtr& expr : exprs) parts.push_back(print(*expr, level));
    return fmt::to_string(fmt::join(parts, between));
  }

 private:
  std::string cell(const Expr& expr) const {
    const std::string variable = naming_.variable(expr.var);
    return variable + (variable.empty() ? "" : ".") + quote_column(naming_.column(expr.var, expr.column));
  }

  std::string test(const Expr& expr, bool negated) const {
    const std::string subject = print(*expr.args[0], Precedence::concat);
    const std::string_view no = negated ? "not " : "";
    switch (expr.op) {
      case Op::is_null:
        return fmt::format("{} is {}null", subject, no);
      case Op::is_not_true:
        return subject + (negated ? " is true" : " is not true");
      case Op::is_type:
        return fmt::format("{} is {}{}", subject, no, kind_name(expr.tested));
      case Op::in:
        return fmt::format("{} {}in ({})", subject, no, list(std::span(expr.args).subspan(1)));
      default:
        return fmt::format("{} {}{} {}", subject, no, spelling_of(expr.op), print(*expr.args[1], Precedence::concat));
    }
  }

  std::string cases(const Exprs& args) const {
    std::string out = "case";
    for (std::size_t i = 0; i + 1 < args.size(); i += 2) {
      out += fmt::format(" when {} then {}", print(*args[i]), print(*args[i + 1]));
    }
    return fmt::format("{} else {} end", out, print(*args.back()));
  }

  std::string subquery(const Expr& expr) const {
    std::string inside = expr.op == Op::count && expr.args.empty() ? "*" : list(expr.args);
    if (expr.query) {
      std::vector<std::string> items;
      for (const Atom& atom : expr.query->atoms) {
        const std::string variable = atom.name.empty() ? naming_.variable(atom.var) : atom.name;
        items.push_back(fmt::format("{}({})", naming_.relation(atom.relation), variable));
      }
      for (const ExprPtr& inner : expr.query->conditions) items.push_back(print(*inner));
      inside += fmt::format("{}{}", inside.empty() ? "" : " for ", fmt::join(items, ", "));
    }
    return fmt::format("{}({})", spelling_of(expr.op), inside);
  }

  std::string match_side(const Arguments& side, std::span<const ExprPtr> args) const {
    std::vector<std::string> names;
    for (const std::string& name : side.names) names.push_back(quote_column(name));
    if (side.form == Arguments::Form::column) {
      // The casts that the call made are left out.
      std::vector<std::string> values;
      for (const ExprPtr& arg : args) {
        const Expr& value = arg->op == Op::cast && arg->type.kind == Kind::floating ? *arg->args[0] : *arg;
        values.push_back(reads_cell(value.op) ? cell(value) : print(value));
      }
      return fmt::to_string(fmt::join(values, ", "));
    }
    const std::string variable = naming_.variable(free_variables(*args[0]).front());
    return side.form == Arguments::Form::row ? variable : fmt::format("{}[{}]", variable, fmt::join(names, ", "));
  }

  std::string similarity(const Expr& expr) const {
    const MatchCall& call = *expr.match;
    return fmt::format("{}({}, {})", call.name, match_side(call.left, call.left_of(expr)),
                       match_side(call.right, call.right_of(expr)));
  }

  // SPARQL's operators are not the rules', so they have no place in their precedence.
  std::string term_call(const Expr& expr) const {
    const std::string_view name = name_of(expr.function);
    if (expr.args.size() != 2 || (name.front() >= 'a' && name.front() <= 'z')) {
      return fmt::format("{}({})", name, list(expr.args));
    }
    return fmt::format("({} {} {})", print(*expr.args[0]), name, print(*expr.args[1]));
  }

  std::string bare(const Expr& expr) const {
    if (expr.op == Op::term || expr.op == Op::term_aggregate) return term_call(expr);
    if (expr.match) return similarity(expr);
    if (reads_better_negated(expr)) return test(expr, false);
    if (expr.op == Op::exists || is_aggregate(expr.op)) return subquery(expr);
    const Precedence level = precedence_of(expr.op);
    const std::string_view sign = spelling_of(expr.op);
    switch (expr.op) {
      case Op::literal:
        return spell_literal(expr.value);
      case Op::column:
        return cell(expr);
      case Op::written:
      case Op::reread:
      case Op::cast:
        return fmt::format("cast({} as {})", expr.op == Op::cast ? print(*expr.args[0]) : cell(expr),
                           kind_name(expr.type.kind));
      case Op::row:
        return naming_.variable(expr.var).empty() ? "row" : naming_.variable(expr.var);
      case Op::all:
      case Op::any:
        if (expr.args.empty()) return expr.op == Op::all ? "true" : "false";
        return list(expr.args, fmt::format(" {} ", sign), level);
      case Op::negation:
        if (reads_better_negated(*expr.args[0])) return test(*expr.args[0], true);
        return "not " + print(*expr.args[0], Precedence::concat);
      case Op::is_false_or_spoilt:
        return print(*expr.args[0], Precedence::concat) + " fails";
      case Op::minus:
        return "-" + print(*expr.args[0], Precedence::primary);
      case Op::add_months:
        return fmt::format("{} + {} months", print(*expr.args[0], level), print(*expr.args[1], Precedence::sign));
      case Op::choose:
        return cases(expr.args);
      default:
        if (level == Precedence::primary) return fmt::format("{}({})", sign, list(expr.args));
        return fmt::format("{} {} {}", print(*expr.args[0], std::max(level, Precedence::concat)), sign,
                           list(std::span(expr.args).subspan(1), fmt::format(" {} ", sign), tighter(level)));
    }
  }

  const Naming& naming_;
};

}  // namespace

Naming naming_of(const Program& program, const Rule& rule) {
  Atoms atoms;
  collect(atoms, rule.premise);
  collect(atoms, rule.consequence);
  for (const Rule::Breach& breach : rule.breaches) collect(atoms, breach.conditions);
  return naming_of(program, atoms);
}

Naming naming_of(const Program& program, const Select& select) {
  Atoms atoms;
  collect(atoms, select.from);
  collect(atoms, select.group_by);
  collect(atoms, select.outputs);
  return naming_of(program, atoms);
}

std::string print(const Expr& expr, const Naming& naming) { return Printer(naming).print(expr); }

std::string print(const Exprs& conditions, const Naming& naming) { return Printer(naming).list(conditions); }

std::vector<std::vector<ColumnId>> compared_columns(const Rule& rule) {
  const std::vector<Atom>& atoms = rule.premise.atoms;
  std::vector<std::vector<ColumnId>> columns(atoms.size());
  const auto collect_cells = [&](const Exprs& conditions) {
    for (const ExprPtr& condition : conditions) {
      walk(*condition, [&](const Expr& node) {
        const auto atom = std::ranges::find(atoms, node.var, &Atom::var);
        if (reads_cell(node.op) && atom != atoms.end()) columns[atom - atoms.begin()].push_back(node.column);
      });
    }
  };
  collect_cells(rule.premise.conditions);
  for (const Rule::Breach& breach : rule.breaches) collect_cells(breach.conditions);
  for (std::vector<ColumnId>& read : columns) {
    std::ranges::sort(read);
    read.erase(std::ranges::unique(read).begin(), read.end());
  }
  return columns;
}

}  // namespace limno::ir
