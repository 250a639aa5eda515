#include "repair/traits.h"

#include <algorithm>
#include <span>

#include "repair/slips.h"
#include "repair/spelling.h"

namespace limno::blame {
namespace {

constexpr std::size_t fewest_trait_rows = 10, fewest_trait_values = 5;
constexpr double least_share_in_class = 0.9, most_share_elsewhere = 0.05, trait_score = 0.45;

// Whether nothing speaks against a cell but that its value is unlisted, or rare and like another.
bool is_merely_unusual(const Finding& finding) {
  if (finding.lost_vote) return false;
  if (finding.cause == Cause::flaw) return finding.clause->demand && finding.clause->demand->op == ir::Op::in;
  return finding.cause == Cause::slip || finding.cause == Cause::stray || finding.cause == Cause::wrong_key;
}

bool fills_class(std::size_t rows, std::size_t class_rows) {
  return rows >= fewest_trait_rows && rows >= least_share_in_class * class_rows;
}

// Among the suspects of one text column.
class TraitFinder {
 public:
  TraitFinder(Scene& scene, Findings& findings, Place place) : scene_(scene), findings_(findings), place_(place) {}

  void run() {
    const Table& table = scene_.table(place_.first);
    for (const auto& [row, finding] : findings_.by_column().at(place_)) {
      if (is_merely_unusual(finding) && table.columns[place_.second]->state(row) == State::value) rows_.push_back(row);
    }
    if (rows_.size() < fewest_trait_rows) return;
    std::ranges::sort(rows_);
    // The search for slips has already grouped these columns, so only the suspects' rows are read.
    for (ColumnId id = 0; id < table.columns.size(); ++id) {
      if (id != place_.second && may_hold_categories(table, id)) try_classes_of(id);
    }
    // A state says more than each of its towns.
    std::ranges::stable_sort(traits_, [](const Trait& a, const Trait& b) { return a.rows.size() > b.rows.size(); });
    for (const Trait& trait : traits_) excuse(trait);
  }

 private:
  struct Trait {
    ColumnId class_column = 0;
    std::vector<RowId> rows;
  };

  Cell cell(RowId row) const { return {place_.first, row, place_.second}; }

  void try_classes_of(ColumnId column) {
    scene_.runtime.context.check_cancelled();
    const ColumnValues& classes = scene_.values(place_.first, column);
    std::vector<std::size_t> suspects(classes.first_rows().size());
    for (const RowId row : rows_) ++suspects[classes.id(row)];
    for (RowId id = 0; id < suspects.size(); ++id) {
      const RowId first = classes.first_rows()[id];
      const std::size_t size = classes.rows_like(first), other_rows = classes.column().size - size;
      if (classes.is_null(first) || !fills_class(suspects[id], size) || other_rows < size ||
          rows_.size() - suspects[id] > most_share_elsewhere * other_rows)
        continue;
      std::vector<RowId> own;
      for (const RowId row : rows_) {
        if (classes.id(row) == id && is_value_of_its_own(row)) own.push_back(row);
      }
      if (fills_class(own.size(), size) && are_varied(own)) traits_.push_back({column, std::move(own)});
    }
  }

  // A feed that writes the usual values in capitals, or with other signs, is wrong in every row.
  bool is_value_of_its_own(RowId row) {
    const Finding& finding = *findings_.find(cell(row));
    const std::u32string essence = essence_of(scene_.spelling(cell(row)));
    if (finding.witness) return essence != essence_of(scene_.spelling(*finding.witness));
    return finding.cause != Cause::flaw || !listed_by(*finding.clause).contains(essence);
  }

  const std::set<std::u32string>& listed_by(const Clause& clause) {
    std::set<std::u32string>& essences = listed_[&clause];
    if (essences.empty()) {
      for (const ir::ExprPtr& literal : std::span(clause.demand->args).subspan(1))
        essences.insert(essence_of(to_text(literal->value)));
    }
    return essences;
  }

  // A few misspellings may well be copied through a class.
  bool are_varied(const std::vector<RowId>& rows) const {
    std::map<std::string, std::size_t> counts;
    std::size_t commonest = 0;
    for (const RowId row : rows) commonest = std::max(commonest, ++counts[scene_.spelling(cell(row))]);
    return counts.size() >= fewest_trait_values && 2 * commonest <= rows.size();
  }

  void excuse(const Trait& trait) {
    for (const RowId row : trait.rows) {
      const Finding known = *findings_.find(cell(row));
      if (known.cause == Cause::trait) continue;
      findings_.replace(cell(row), {.score = std::min(known.score, trait_score),
                                    .cause = Cause::trait,
                                    .rule = known.rule,
                                    .witness = Cell{place_.first, row, trait.class_column},
                                    .others = static_cast<std::uint32_t>(trait.rows.size() - 1)});
    }
  }

  Scene& scene_;
  Findings& findings_;
  Place place_;
  std::vector<RowId> rows_;  // of the cells that are merely unusual, rising
  std::vector<Trait> traits_;
  std::map<const Clause*, std::set<std::u32string>> listed_;
};

}  // namespace

void excuse_traits(Scene& scene, Findings& findings) {
  for (const auto& entry : findings.by_column()) {
    const Place place = entry.first;
    if (place.second != whole_row && scene.holds_cells(place.first) &&
        scene.table(place.first).columns[place.second]->type.kind == Kind::text)
      TraitFinder(scene, findings, place).run();
  }
}

}  // namespace limno::blame
