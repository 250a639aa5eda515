#include "engine/violations.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>

#include "engine/plan/normal_form.h"
#include "engine/plan/query.h"

namespace limno {
namespace {

// Each lead costs a search of its own. Examples past these simply come in the order of the list.
constexpr std::size_t most_leads = 64;

// Without what every violating row is known to meet, so that no subquery runs twice.
ir::Exprs open_conditions(const ir::Rule& rule, std::size_t breach) {
  const bool only_breach = rule.breaches.size() == 1;
  ir::Exprs open = normal_form(only_breach ? conditions_of(rule, breach) : rule.premise.conditions);
  std::erase_if(open, [](const ir::ExprPtr& condition) { return ir::free_variables(*condition).size() <= 1; });
  if (!only_breach) std::ranges::copy(rule.breaches[breach].conditions, std::back_inserter(open));
  return open;
}

bool list_among(const ir::Rule& rule, const Detection& detection, const Inputs& inputs, Runtime& runtime,
                const TakeViolations& take) {
  for (std::size_t breach = 0; breach < rule.breaches.size(); ++breach) {
    const auto take_chunk = [&](const Tuples& violations) { return take(breach, violations); };
    if (detection.by_breach[breach] == 0) continue;
    if (!list_answers(open_conditions(rule, breach), inputs, runtime, take_chunk)) return false;
  }
  return true;
}

Tuples rows_of(const ir::Atom& atom, Buffer<RowId> rows, const Runtime& runtime) {
  return Tuples::all_rows(atom.var, runtime.tables[atom.relation]).take(share(std::move(rows)));
}

struct Lead {
  Count violations = 0;
  RowId row = 0;
  std::size_t atom = 0;

  bool operator<(const Lead& other) const {
    return std::tuple(other.violations, row, atom) < std::tuple(violations, other.row, other.atom);
  }
};

class ExampleChooser {
 public:
  ExampleChooser(const ir::Rule& rule, const Detection& detection, std::size_t wanted, Runtime& runtime)
      : rule_(rule),
        atoms_(rule.premise.atoms),
        detection_(detection),
        wanted_(wanted),
        runtime_(runtime),
        examples_(atoms_, wanted) {}

  std::vector<Example> choose() && {
    if (atoms_.size() > 1) {
      for (const Lead& lead : find_leads()) {
        if (!examples_.is_full()) add_example_of(lead);
      }
    }
    if (!examples_.is_full() && examples_.violations_seen() < detection_.violations) {
      list_violations(rule_, detection_, runtime_, [&](std::size_t breach, const Tuples& violations) {
        for (std::size_t i = 0; i < violations.size && !examples_.is_full(); ++i) offer(violations, i, breach, 0);
        return !examples_.is_full();
      });
    }
    return std::move(examples_).finish();
  }

 private:
  // The rows in most violations. Twice as many as are wanted, since two of them often share their only one.
  std::vector<Lead> find_leads() const {
    const std::size_t count = 2 * std::min(wanted_, most_leads / 2);
    std::vector<std::vector<Lead>> by_worker(runtime_.context.threads);
    for (std::size_t atom = 0; atom < (detection_.symmetric ? 1 : atoms_.size()); ++atom) {
      const RowCounts& counts = detection_.row_counts[atom];
      parallel_ranges(runtime_.context, counts.table_rows(), [&](std::size_t begin, std::size_t end, unsigned worker) {
        std::vector<Lead>& best = by_worker[worker];
        // A count equal to the last one kept can still win, while its row comes before that one's.
        Count floor = best.size() == count ? best.back().violations - 1 : 0;
        const auto consider = [&](RowId row, Count violations) {
          const Lead lead{violations, row, atom};
          if (best.size() < count || lead < best.back())
            best.insert(std::upper_bound(best.begin(), best.end(), lead), lead);
          if (best.size() > count) best.pop_back();
          if (best.size() == count) floor = best.back().violations - (best.back().row > row ? 1 : 0);
        };
        counts.for_each(begin, end, consider, floor);
      });
    }
    std::vector<Lead> leads;
    for (const std::vector<Lead>& best : by_worker) leads.insert(leads.end(), best.begin(), best.end());
    std::sort(leads.begin(), leads.end());
    leads.resize(std::min(count, leads.size()));
    return leads;
  }

  // The same lists for every lead, so that their indexes are built once.
  const Tuples& rows_among(std::size_t atom, std::size_t begin, std::size_t end) {
    const auto [found, is_new] = lists_.try_emplace({atom, begin, end});
    if (is_new) {
      Buffer<RowId> rows;
      detection_.row_counts[atom].for_each(begin, end, [&](RowId row, Count /*count*/) { rows.push_back(row); });
      found->second = rows_of(atoms_[atom], std::move(rows), runtime_);
    }
    return found->second;
  }

  // A lead has many partners, so one is sought among the first rows of another atom before the rest are looked at.
  void add_example_of(const Lead& lead) {
    const std::size_t other = lead.atom == 0 ? 1 : 0;
    Inputs inputs(atoms_.size());
    for (std::size_t atom = 0; atom < atoms_.size(); ++atom) {
      if (atom != lead.atom && atom != other) inputs[atom] = rows_among(atom, 0, max_rows);
    }
    inputs[lead.atom] = rows_of(atoms_[lead.atom], Buffer<RowId>::filled(1, lead.row), runtime_);
    const std::size_t rows = detection_.row_counts[other].table_rows();
    const std::size_t first_look = detection_.rows <= 4 * morsel_rows ? rows : morsel_rows;
    for (std::size_t begin = 0, end = first_look; begin < rows; begin = std::exchange(end, 4 * end)) {
      inputs[other] = rows_among(other, begin, end >= rows ? max_rows : end);
      const bool none = list_among(rule_, detection_, inputs, runtime_, [&](std::size_t breach, const Tuples& found) {
        for (std::size_t i = 0; i < found.size; ++i) {
          if (offer(found, i, breach, lead.atom)) return false;
        }
        return true;
      });
      if (!none) return;
    }
  }

  bool offer(const Tuples& violations, std::size_t item, std::size_t breach, std::size_t lead) {
    Example example{.breach = breach, .lead = lead};
    for (std::size_t atom = 0; atom < atoms_.size(); ++atom)
      example.rows.push_back(violations.bindings[atom].row(item));
    if (!atoms_.empty()) example.lead_violations = detection_.row_counts[lead].at(example.rows[lead]);
    return examples_.offer(std::move(example));
  }

  const ir::Rule& rule_;
  const std::vector<ir::Atom>& atoms_;
  const Detection& detection_;
  std::size_t wanted_;
  Runtime& runtime_;
  ExampleSet examples_;
  std::map<std::array<std::size_t, 3>, Tuples> lists_;
};

}  // namespace

void for_batches(const Tuples& violations, std::size_t breach, const Context& context,
                 const std::function<void(const ViolationBatch&)>& take) {
  for (std::size_t begin = 0; begin < violations.size; begin += morsel_rows) {
    context.check_cancelled();
    ViolationBatch batch{.size = std::min(morsel_rows, violations.size - begin), .breach = breach};
    for (const Binding& binding : violations.bindings)
      batch.rows.emplace_back(binding.rows->data() + begin, batch.size);
    take(batch);
  }
}

bool ExampleSet::offer(Example example) {
  if (!seen_.insert(example.rows).second) return false;
  std::vector<RowRef> rows;
  for (std::size_t atom = 0; atom < atoms_.size(); ++atom) rows.push_back({atoms_[atom].relation, example.rows[atom]});
  std::sort(rows.begin(), rows.end());
  const bool is_new = seen_in_any_order_.insert(std::move(rows)).second;
  example.mirror = !is_new;
  (is_new ? examples_ : mirrors_).push_back(std::move(example));
  return is_new;
}

std::vector<Example> ExampleSet::finish() && {
  mirrors_.resize(std::min(mirrors_.size(), wanted_ - examples_.size()));
  std::ranges::move(mirrors_, std::back_inserter(examples_));
  return std::move(examples_);
}

ir::Exprs conditions_of(const ir::Rule& rule, std::size_t breach) {
  ir::Exprs conditions = rule.premise.conditions;
  std::ranges::copy(rule.breaches[breach].conditions, std::back_inserter(conditions));
  return conditions;
}

Tuples violating_rows(const ir::Rule& rule, const Detection& detection, std::size_t atom, const Runtime& runtime) {
  return rows_of(rule.premise.atoms[atom], detection.row_counts[atom].rows(), runtime);
}

void list_violations(const ir::Rule& rule, const Detection& detection, Runtime& runtime, const TakeViolations& take) {
  Inputs inputs;
  for (std::size_t atom = 0; atom < rule.premise.atoms.size(); ++atom) {
    inputs.push_back(violating_rows(rule, detection, atom, runtime));
  }
  list_among(rule, detection, inputs, runtime, take);
}

std::vector<Example> choose_examples(const ir::Rule& rule, const Detection& detection, std::size_t wanted,
                                     Runtime& runtime) {
  if (wanted == 0 || detection.violations == 0) return {};
  return ExampleChooser(rule, detection, wanted, runtime).choose();
}

}  // namespace limno
