#include "exchange/search/shape_join.h"

#include <algorithm>
#include <numeric>

namespace limno::warehouse {
namespace {

constexpr std::size_t batch_images = 256;
// The rows that a join may read for each fact of its crowd.
constexpr std::size_t rows_per_quick_fact = 8, rows_per_slow_fact = 64;

}  // namespace

bool ShapeJoin::list_images(const Crowd& crowd, Searches searches, const Visit& visit) {
  shape_.read(blocks_[crowd[0]], values_);
  const std::size_t facts = crowd.size() * shape_.atoms();
  std::size_t table_rows = 0;
  for (Atom atom = 0; atom < shape_.atoms(); ++atom) table_rows += table_of(atom).size;
  rows_left_ = searches == Searches::slow ? rows_per_slow_fact * facts + table_rows : rows_per_quick_fact * facts;
  if (rows_left_ < table_rows) return false;

  stages_.clear();
  constants_ = {.size = crowd.size()};
  constant_places_.clear();
  for (Stage& lookup : plan_lookups()) {
    // Unsieved, an order with many lines would have an image for every choice of them.
    if (stages_.size() > 1 && !lookup.index->is_unique() && !constant_places_.empty()) add_sieve();
    add_constants(lookup.atom, crowd);
    stages_.push_back(std::move(lookup));
  }
  add_sieve();

  refill(stages_.front().images, shape_.atoms(), no_row);
  for (std::size_t depth = 0; depth < stages_.size(); ++depth) {
    if (!drain(depth, crowd, visit)) return false;
  }
  return true;
}

// Breadth first from the smallest table. A variable takes its value from the first cell that has it.
std::vector<ShapeJoin::Stage> ShapeJoin::plan_lookups() {
  std::vector<Atom> order{0};
  for (Atom atom = 0; atom < shape_.atoms(); ++atom) {
    if (table_of(atom).size < table_of(order.front()).size) order.front() = atom;
  }
  std::vector<Place> binders(shape_.unknowns().size());
  std::vector<Stage> lookups;
  while (lookups.size() < order.size()) {
    Stage stage{.atom = order[lookups.size()]};
    std::vector<ColumnId> bound;
    const std::span<const BlockQuery::Cell> cells = shape_.cells(stage.atom);
    for (ColumnId column = 0; column < cells.size(); ++column) {
      const Variable variable = cells[column].variable;
      if (variable == no_variable) continue;
      Place& binder = binders[variable];
      if (binder.atom == stage.atom) {
        stage.equal_columns.emplace_back(binder.column, column);
      } else if (binder.atom != no_atom) {
        bound.push_back(column);
        stage.key.push_back(binder);
      } else {
        binder = {stage.atom, column};
        for (const Atom holder : shape_.holders(variable)) {
          if (std::ranges::count(order, holder) == 0) order.push_back(holder);
        }
      }
    }
    stage.index = &into_.index_on(shape_.fact(stage.atom).target, std::move(bound));
    lookups.push_back(std::move(stage));
  }
  return lookups;
}

void ShapeJoin::add_constants(Atom atom, const Crowd& crowd) {
  for (ColumnId column = 0; column < shape_.cells(atom).size(); ++column) {
    if (shape_.cells(atom)[column].variable != no_variable) continue;
    context_.check_cancelled();
    constant_places_.push_back({atom, column});
    const Buffer<Term>& terms = from_.targets[shape_.fact(atom).target].columns[column];
    std::ranges::transform(crowd, constants_.columns.emplace_back(crowd.size()).begin(),
                           [&](RowId block) { return value_in(values_, terms[blocks_[block][atom].row]); });
  }
}

// It lets a partial image through if some block has its constants. The last one names those blocks.
void ShapeJoin::add_sieve() {
  std::vector<ColumnId> columns(constant_places_.size());
  std::iota(columns.begin(), columns.end(), 0);
  Stage& sieve = stages_.emplace_back();
  sieve.blocks_by_constants = std::make_unique<TermIndex>(constants_, std::move(columns), context_);
  sieve.index = sieve.blocks_by_constants.get();
  sieve.key = constant_places_;
}

bool ShapeJoin::fits(const Stage& stage, RowId row) const {
  const std::vector<Buffer<Term>>& columns = table_of(stage.atom).columns;
  return !into_.erased({shape_.fact(stage.atom).target, row}) &&
         std::ranges::all_of(stage.equal_columns,
                             [&](const auto& pair) { return columns[pair.first][row] == columns[pair.second][row]; });
}

// Passes the stage's images on to the next. False if the join is given up.
bool ShapeJoin::drain(std::size_t depth, const Crowd& crowd, const Visit& visit) {
  context_.check_cancelled();
  Stage& stage = stages_[depth];
  const std::size_t atoms = shape_.atoms(), count = stage.images.size() / atoms, width = stage.key.size();
  stage.keys.resize(count * width);
  for (std::size_t part = 0; part < width; ++part) {
    const auto [atom, column] = stage.key[part];
    const Term* const terms = table_of(atom).columns[column].data();
    for (std::size_t item = 0; item < count; ++item) {
      stage.keys[item * width + part] = terms[stage.images[item * atoms + atom]];
    }
  }
  stage.found.resize(count);
  stage.index->find_many(stage.keys, stage.found);

  for (std::size_t item = 0; item < count; ++item) {
    const std::span<RowId> image(&stage.images[item * atoms], atoms);
    const auto pass_on = [&] {
      Buffer<RowId>& next = stages_[depth + 1].images;
      next.append(image);
      return next.size() < batch_images * atoms || drain(depth + 1, crowd, visit);
    };
    const bool is_last = depth + 1 == stages_.size();
    if (stage.atom == no_atom && !is_last) {
      if (!stage.found[item].empty() && !pass_on()) return false;
      continue;
    }
    for (const RowId row : stage.found[item]) {
      if (rows_left_-- == 0) return false;
      if (is_last) {
        visit(crowd[row], image);
      } else if (fits(stage, row)) {
        image[stage.atom] = row;
        if (!pass_on()) return false;
      }
    }
  }
  stage.images.clear();
  return true;
}

}  // namespace limno::warehouse
