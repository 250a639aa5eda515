#include "exchange/compare/pairing.h"

#include <algorithm>
#include <functional>

#include "exchange/compare/tolerance.h"

namespace limno::warehouse {
namespace {

bool plainly_distinct(const Buffer<Term>& terms) {
  return std::adjacent_find(terms.begin(), terms.end(), std::greater_equal<>()) == terms.end();
}

}  // namespace

Pairing::Pairing(const Instance& facts, const Warehouse& warehouse, const ir::Mapping& maps, const Constants& terms,
                 const Context& job)
    : core(facts),
      real(warehouse.instance),
      mapping(maps),
      constants(terms),
      context(job),
      targets(maps.targets.size()),
      owners(Buffer<FactNumber>::zeroed(facts.unknowns)),
      lost(Buffer<CauseId>::zeroed(facts.unknowns)) {
  std::vector<std::function<void()>> tasks;
  FactNumber next_fact = 1;
  for (ir::TargetId target = 0; target < targets.size(); ++target) {
    targets[target].first_fact = next_fact;
    next_fact += core.targets[target].size;
    if (!mapping.targets[target].key.empty()) {
      tasks.emplace_back([this, target] {
        targets[target].by_key =
            std::make_unique<TermIndex>(real.targets[target], mapping.targets[target].key, context);
      });
    }
    tasks.emplace_back([this, target, &warehouse] {
      TargetPairing& state = targets[target];
      const std::size_t size = core.targets[target].size;
      state.verdicts = Buffer<Verdict>::filled(size, Verdict::undecided);
      state.partners = Buffer<RowId>::filled(size, no_row);
      state.causes = Buffer<CauseId>::zeroed(size);
      state.rivals = Buffer<RowId>::zeroed(size);

      const Facts& rows = real.targets[target];
      state.standings = Buffer<RowStanding>::filled(rows.size, RowStanding::unexpected);
      for (RowId row = 0; target < warehouse.in_scope.size() && row < warehouse.in_scope[target].size(); ++row)
        if (warehouse.in_scope[target][row] == 0) state.standings[row] = RowStanding::out_of_scope;

      const std::optional<ColumnId> id = mapping.targets[target].id;
      if (id && mapping.targets[target].key != std::vector{*id} && !plainly_distinct(rows.columns[*id]))
        state.by_id = std::make_unique<TermIndex>(rows, std::vector{*id}, context);
    });
  }
  tasks.emplace_back([this] { values = Buffer<Term>::filled(core.unknowns, any_term); });
  tasks.emplace_back([this] { links = SharedUnknowns(core, link_columns(mapping), context); });
  parallel_for(context, tasks.size(), [&](std::size_t task, unsigned) { tasks[task](); });
}

FactRef Pairing::fact_numbered(FactNumber number) const {
  const auto holder = std::ranges::upper_bound(targets, number, {}, &TargetPairing::first_fact) - 1;
  return {static_cast<ir::TargetId>(holder - targets.begin()), number - holder->first_fact};
}

bool Pairing::tolerates(ir::TargetId target, ColumnId column, Term expected, Term actual) const {
  const ir::Target& declared = mapping.targets[target];
  const std::optional<ir::Tolerance>& tolerance = declared.columns[column].tolerance;
  if (!tolerance || is_unknown(expected)) return false;
  const Type type = mapping.program.relations[declared.relation].schema[column].type;
  return within_tolerance(constants.decode(expected, type), constants.decode(actual, type), *tolerance);
}

bool Pairing::fits(FactRef fact, RowId row, std::optional<ColumnId> except) const {
  for (ColumnId column = 0; column < width(fact.target); ++column) {
    const Term wanted = term(fact, column), actual = cell(fact.target, row, column);
    if (column == except || is_free(wanted) || value_of(wanted) == actual) continue;
    if (!tolerates(fact.target, column, wanted, actual)) return false;
  }
  return true;
}

bool Pairing::keeps_links(FactRef fact, RowId row) const {
  for (ColumnId column = 0; column < width(fact.target); ++column)
    if (cell(fact.target, row, column) == null_term && links.contains(term(fact, column))) return false;
  return true;
}

std::vector<Term> Pairing::pattern_of(FactRef fact) const {
  std::vector<Term> pattern(width(fact.target));
  for (ColumnId column = 0; column < pattern.size(); ++column) {
    const Term wanted = term(fact, column);
    const bool loose = mapping.targets[fact.target].columns[column].tolerance && !is_unknown(wanted);
    pattern[column] = loose ? any_term : value_of(wanted);
  }
  return pattern;
}

std::span<const RowId> Pairing::rows_keyed_like(ir::TargetId target, RowId row) const {
  std::vector<Term> key;
  for (const ColumnId column : mapping.targets[target].key) key.push_back(cell(target, row, column));
  if (key.empty() || std::ranges::count(key, null_term) > 0) return {};
  return targets[target].by_key->find(key);
}

CauseId Pairing::cause_from(FactRef fact) {
  if (const CauseId cause = targets[fact.target].causes[fact.row]) return cause;
  causes.push_back(fact);
  return causes.size();
}

}  // namespace limno::warehouse
