#include "api/example_scores.h"

#include <fmt/format.h>

#include "report/rule_rows.h"
#include "rules/match_call.h"

namespace limno {
namespace {

std::string spelling_of(const ir::MatchCall& call, double score) {
  // Classifiers, and embeddings that have a note on their blocking, give -1 to a pair that they did not compare.
  const bool blocked = score == -1 && (call.matcher->traits().threshold || !call.matcher->notes().empty());
  return blocked ? "outside the model's blocks" : fmt::format("{:.3f}", score);
}

}  // namespace

void add_score(const ir::Expr& score, const ir::Naming& naming, const Column& values, RowId row, ShownCells& shown) {
  if (values.state(row) != State::value) return;
  ShownCell& cell = shown.emplace_back(show_cell(ir::print(score, naming), values, row));
  if (cell.kind == Kind::floating) cell.spelling = spelling_of(*score.match, values.reals[row]);
}

void add_scores(Engine& engine, const ir::Program& program, const ir::Rule& rule, const std::vector<Example>& examples,
                std::vector<ShownCells>& shown) {
  const ir::Exprs scores = ir::scores_of(rule);
  if (scores.empty() || examples.empty()) return;
  std::vector<std::vector<RowId>> rows(rule.premise.atoms.size());
  for (const Example& example : examples) {
    for (std::size_t atom = 0; atom < rows.size(); ++atom) rows[atom].push_back(example.rows[atom]);
  }
  const ViolationBatch batch{.size = examples.size(), .rows = {rows.begin(), rows.end()}};
  const ir::Naming naming = ir::naming_of(program, rule);
  shown.resize(examples.size());
  for (const ir::ExprPtr& score : scores) {
    const ColumnPtr values = engine.evaluate(rule, score, batch);
    for (RowId i = 0; i < examples.size(); ++i) add_score(*score, naming, *values, i, shown[i]);
  }
}

}  // namespace limno
