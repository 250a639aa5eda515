#include "engine/expression/evaluate.h"

#include <algorithm>

#include "engine/expression/compiler.h"
#include "engine/expression/materialise.h"
#include "engine/expression/simd.h"

namespace limno {
namespace expression {

class AllTests {
 public:
  AllTests(const ir::Exprs& conditions, const Compiler& compiler) {
    for (const ir::ExprPtr& condition : conditions) add(condition, compiler);
  }

  bool always() const { return !never_ && tests_.empty(); }
  bool never() const { return never_; }

  Mask passed(const Batch& batch) const {
    const ScratchScope scope;
    Mask alive = never_ ? Mask() : Mask::first(batch.size);
    for (std::size_t i = 0; i < tests_.size() && alive.any(); ++i) alive &= tests_[i]->run(batch, alive).yes;
    return alive;
  }

 private:
  void add(const ir::ExprPtr& condition, const Compiler& compiler) {
    if (never_) return;
    TestPtr test = compiler.test(compiler.simplified(condition));
    if (!test->constant) {
      tests_.push_back(std::move(test));
    } else if (test->constant != Outcome::yes) {
      never_ = true;
    }
  }

  Tests tests_;
  bool never_ = false;
};

}  // namespace expression

namespace {

using namespace expression;

// The items of one morsel that pass a conjunction.
struct Selection {
  std::size_t count = 0;
  Buffer<std::uint64_t> bits;  // empty when none does
};

Selection select_morsel(const AllTests& conjunction, const Tuples& tuples, std::size_t begin, std::size_t end) {
  Selection selection;
  for (std::size_t first = begin; first < end; first += batch_items) {
    const Mask passed = conjunction.passed({&tuples, {.first = first}, std::min(batch_items, end - first)});
    if (!passed.any()) continue;
    if (selection.bits.empty()) selection.bits = Buffer<std::uint64_t>::zeroed(morsel_rows / 64);
    std::ranges::copy(passed.words, selection.bits.data() + (first - begin) / 64);
    selection.count += passed.count();
  }
  return selection;
}

RowList list_selected(std::span<const Selection> morsels, std::size_t items, const Context& context) {
  std::vector<std::size_t> offsets = {0};
  for (const Selection& morsel : morsels) offsets.push_back(offsets.back() + morsel.count);
  if (offsets.back() == items) return nullptr;
  Buffer<RowId> list(offsets.back());
  if (list.empty()) return share(std::move(list));
  parallel_for(context, morsels.size(), [&](std::size_t i, unsigned) {
    const Buffer<std::uint64_t>& bits = morsels[i].bits;
    simd::list_bits(bits.data(), bits.size(), static_cast<RowId>(i * morsel_rows), list.data() + offsets[i]);
  });
  return share(std::move(list));
}

IntVector take_items(const IntVector& values, const Binding& binding, std::size_t items) {
  if (values.empty()) return {};
  if (binding.rows) return values.take({binding.rows->data(), items});
  IntVector copy(items, values.min(), values.max());
  values.visit([&](const auto* from) { copy.visit([&](auto* to) { std::memcpy(to, from, items * values.width()); }); });
  return copy;
}

}  // namespace

Column evaluate(const ir::ExprPtr& expr, const Tuples& tuples, const Context& context) {
  Column column = materialise(*Compiler(tuples, context).value(expr), tuples, context);
  column.type = expr->type;
  if (expr->op != ir::Op::column || tuples.size == 0) return column;
  const Binding& binding = tuples.at(expr->var);
  const Column& source = *binding.table->columns[expr->column];
  column.places = take_items(source.places, binding, tuples.size);
  column.spelling_codes = take_items(source.spelling_codes, binding, tuples.size);
  column.spellings = source.spellings;
  column.style = source.style;
  column.reread = source.reread;
  return column;
}

struct Filter::Compiled {
  AllTests conjunction;
};

Filter::Filter(const ir::Exprs& conditions, const Tuples& tuples, const Context& context)
    : compiled_(std::make_shared<const Compiled>(AllTests(conditions, Compiler(tuples, context)))) {}

void Filter::select(const Tuples& tuples, std::size_t begin, std::size_t end, Buffer<RowId>& passed) const {
  for (std::size_t first = begin; first < end; first += batch_items) {
    const std::size_t size = std::min(batch_items, end - first);
    const Mask mask = compiled_->conjunction.passed({&tuples, {.first = first}, size});
    const std::size_t before = passed.size();
    passed.resize(before + mask.count());
    simd::list_bits(mask.words.data(), (size + 63) / 64, static_cast<RowId>(first), passed.data() + before);
  }
}

std::vector<RowList> select_items(std::span<const ir::Exprs> conjunctions, const Tuples& tuples,
                                  const Context& context) {
  const Compiler compiler(tuples, context);
  std::vector<AllTests> compiled;
  for (const ir::Exprs& conditions : conjunctions) compiled.emplace_back(conditions, compiler);

  const std::size_t morsels = count_morsels(tuples.size);
  std::vector<Selection> selections(compiled.size() * morsels);
  parallel_ranges(context, tuples.size, [&](std::size_t begin, std::size_t end, unsigned) {
    for (std::size_t i = 0; i < compiled.size(); ++i) {
      if (compiled[i].always() || compiled[i].never()) continue;
      context.check_cancelled();
      selections[i * morsels + begin / morsel_rows] = select_morsel(compiled[i], tuples, begin, end);
    }
  });

  std::vector<RowList> lists(compiled.size());
  for (std::size_t i = 0; i < compiled.size(); ++i) {
    if (!compiled[i].always())
      lists[i] = list_selected(std::span(selections).subspan(i * morsels, morsels), tuples.size, context);
  }
  return lists;
}

}  // namespace limno
