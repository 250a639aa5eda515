#include "engine/delta/rule_examples.h"

#include <algorithm>
#include <deque>

#include "engine/delta/rule_query.h"
#include "engine/detect.h"
#include "engine/plan/query.h"
#include "engine/violations.h"

namespace limno::upkeep {
namespace {

// Each lead costs a search of its own.
constexpr std::size_t most_leads = 64;
// A row with this many partners is likely to have one in a sample, which costs less to read than all of them.
constexpr std::size_t many_partners = 4096, sample_stretches = 8, stretch_rows = 256;

// Some rows of one relation, by their numbers, with their stored counts.
using Candidates = std::map<RowId, Count>;

// The rows with the highest counts in any relation. So many of them are in `wanted` violations, if the rule has as
// many.
std::map<ir::RelationId, Candidates> leading_rows(const ir::Rule& rule, std::span<const StoredCounts* const> counts,
                                                  std::size_t wanted) {
  const std::size_t asked = std::min(wanted, max_rows) * rule.premise.atoms.size();
  const std::vector<ir::RelationId> relations = counted_relations(rule);
  std::vector<std::pair<Count, RowRef>> all;
  for (std::size_t i = 0; i < relations.size(); ++i) {
    Buffer<RowId> numbers = counts[i]->leading_rows(asked);
    std::ranges::sort(numbers);
    const Buffer<Count> violations = counts[i]->at(numbers);
    for (std::size_t row = 0; row < numbers.size(); ++row)
      all.push_back({violations[row], {relations[i], numbers[row]}});
  }
  std::ranges::stable_sort(all, std::greater(), [](const auto& row) { return row.first; });
  all.resize(std::min(all.size(), asked));
  std::map<ir::RelationId, Candidates> leading;
  for (const auto& [violations, row] : all) leading[row.relation][row.row] = violations;
  return leading;
}

Buffer<RowId> numbers_in(const Candidates& candidates) {
  Buffer<RowId> numbers;
  for (const auto& [number, violations] : candidates) numbers.push_back(number);
  return numbers;
}

class ExampleFinder {
 public:
  ExampleFinder(const ir::Rule& rule, const ir::Program& program, StoredRelations stored, std::size_t wanted,
                const Context& context)
      : rule_(order_rows_by_number(rule)),
        atoms_(rule.premise.atoms),
        program_(program),
        query_(violations_query(rule)),
        stored_(stored),
        context_(context),
        symmetric_(is_symmetric(rule)),
        may_sample_(atoms_.size() == 2 && !has_subquery(query_) && wanted <= most_leads),
        examples_(atoms_, wanted) {}

  std::vector<Example> find(std::map<ir::RelationId, Candidates> candidates) && {
    if (may_sample_) search_sample(candidates);
    for (std::size_t atom = 0; atom < roles(); ++atom) {
      const Candidates& own = candidates[atoms_[atom].relation];
      if (!own.empty()) search(gather_around(query_, program_, stored_, atom, numbers_in(own), context_), atom, own);
    }
    std::ranges::sort(leads_, [](const Lead& a, const Lead& b) {
      return std::tuple(b.violations, a.number, a.search->atom) < std::tuple(a.violations, b.number, b.search->atom);
    });
    for (const Lead& lead : std::span(leads_).first(std::min(leads_.size(), most_leads))) {
      if (!examples_.is_full()) offer_violations(*lead.search, lead.place);
    }
    for (Search& search : searches_) {
      if (!examples_.is_full()) offer_violations(search, no_row);
    }
    return std::move(examples_).finish();
  }

 private:
  // The violations, among some rows, in which one atom takes a candidate.
  struct Search {
    Search(std::vector<TablePtr> tables, std::size_t lead_atom, const Context& context)
        : runtime{context, {}, std::move(tables)}, atom(lead_atom) {}

    Runtime runtime;
    std::size_t atom;
    Inputs violating;
    std::vector<bool> has_breach;
    std::map<RowId, Count> lead_violations;  // by place
  };
  struct Lead {
    Count violations = 0;
    RowId number = 0, place = 0;
    Search* search = nullptr;
  };

  std::size_t roles() const { return symmetric_ ? 1 : atoms_.size(); }

  Search& search(std::vector<TablePtr> tables, std::size_t atom, const Candidates& candidates) {
    Search& search = searches_.emplace_back(std::move(tables), atom, context_);
    const Inputs all = inputs_of(atoms_, search.runtime);
    const Table& table = *all[atom].bindings.front().table;
    Buffer<RowId> places;
    for (RowId row = 0; row < table.rows; ++row) {
      if (candidates.contains(table.origins.number(row))) places.push_back(row);
    }
    Inputs inputs = all;
    inputs[atom] = all[atom].take(share(std::move(places)));
    Detection found;
    count_violations(rule_, inputs, found, search.runtime);
    for (const Count violations : found.by_breach) search.has_breach.push_back(violations > 0);
    for (std::size_t i = 0; i < atoms_.size(); ++i)
      search.violating.push_back(violating_rows(rule_, found, i, search.runtime));
    found.row_counts[atom].for_each([&](RowId place, Count violations) {
      search.lead_violations[place] = violations;
      leads_.push_back({violations, table.origins.number(place), place, &search});
    });
    return search;
  }

  TablePtr sample_with(ir::RelationId relation, const Candidates& candidates, const ir::Exprs& cells) const {
    Buffer<RowId> numbers = numbers_in(candidates);
    const std::size_t end = stored_[relation]->next_number();
    for (std::size_t stretch = 0; stretch < sample_stretches; ++stretch) {
      const std::size_t first = end * stretch / sample_stretches;
      for (std::size_t number = first; number < std::min(first + stretch_rows, end); ++number)
        numbers.push_back(static_cast<RowId>(number));
    }
    sort_without_repeats(numbers);
    return std::make_shared<const Table>(stored_[relation]->take(numbers, columns_of(cells)));
  }

  // Takes away the candidates that have many partners and one in the sample. Their counts are the stored ones.
  void search_sample(std::map<ir::RelationId, Candidates>& candidates) {
    std::map<ir::RelationId, Candidates> heavy;
    for (const auto& [relation, rows] : candidates) {
      for (const auto& row : rows) {
        if (row.second >= many_partners) heavy[relation].insert(row);
      }
    }
    if (heavy.empty()) return;
    std::vector<TablePtr> tables(program_.relations.size());
    for (const auto& [relation, cells] : reads_of(query_))
      tables[relation] = sample_with(relation, heavy[relation], cells);
    for (std::size_t atom = 0; atom < roles(); ++atom) search(tables, atom, heavy[atoms_[atom].relation]);

    // A row leads once, as the atom that takes it most often.
    std::ranges::stable_sort(leads_, std::greater(), &Lead::violations);
    for (Lead lead : std::exchange(leads_, {})) {
      Search& search = *lead.search;
      const ir::RelationId relation = atoms_[search.atom].relation;
      lead.violations = heavy[relation].at(lead.number);
      if (symmetric_) {
        lead.violations /= 2;
      } else if (atoms_[0].relation == atoms_[1].relation) {
        lead.violations -= count_self_pairs(rule_, one_row(search, 0, lead.place), search.runtime);
      }
      search.lead_violations[lead.place] = lead.violations;
      if (candidates[relation].erase(lead.number) > 0) leads_.push_back(lead);
    }
  }

  static Tuples one_row(const Search& search, std::size_t atom, RowId place) {
    const Binding& binding = search.violating[atom].bindings.front();
    return Tuples::all_rows(binding.var, binding.table).take(share(Buffer<RowId>::filled(1, place)));
  }

  // The first new one of a lead, or with none, as many as are wanted.
  void offer_violations(Search& search, RowId lead) {
    Inputs inputs = search.violating;
    if (lead != no_row) inputs[search.atom] = one_row(search, search.atom, lead);
    for (std::size_t breach = 0; breach < rule_.breaches.size(); ++breach) {
      const auto offer = [&](const Tuples& violations) {
        for (std::size_t item = 0; item < violations.size; ++item) {
          Example example{.breach = breach, .lead = search.atom};
          example.lead_violations = search.lead_violations.at(violations.bindings[search.atom].row(item));
          for (const Binding& binding : violations.bindings)
            example.rows.push_back(binding.table->origins.number(binding.row(item)));
          if (examples_.offer(std::move(example)) && (lead != no_row || examples_.is_full())) return false;
        }
        return true;
      };
      if (search.has_breach[breach] && !list_answers(conditions_of(rule_, breach), inputs, search.runtime, offer))
        return;
    }
  }

  ir::Rule rule_;
  const std::vector<ir::Atom>& atoms_;
  const ir::Program& program_;
  WatchedQuery query_;
  StoredRelations stored_;
  const Context& context_;
  bool symmetric_, may_sample_;
  ExampleSet examples_;
  std::deque<Search> searches_;
  std::vector<Lead> leads_;
};

}  // namespace

std::vector<Example> find_examples(const ir::Rule& rule, const ir::Program& program, StoredRelations stored,
                                   std::span<const StoredCounts* const> counts, std::size_t wanted,
                                   const Context& context) {
  std::map<ir::RelationId, Candidates> candidates = leading_rows(rule, counts, wanted);
  if (rule.premise.atoms.size() > 1)
    return ExampleFinder(rule, program, stored, wanted, context).find(std::move(candidates));
  std::vector<Example> examples;
  for (const RowId number : numbers_in(candidates[rule.premise.atoms[0].relation]))
    examples.push_back({.rows = {number}});
  return examples;
}

}  // namespace limno::upkeep
