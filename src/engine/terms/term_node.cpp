#include "engine/terms/term_node.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <mutex>

#include "engine/expression/cells.h"
#include "engine/terms/formula.h"

// A graph's columns share a dictionary that is far larger than what one filter sees. So a function of one column is not
// tabulated: its results are remembered by code as they come up, in slots that all threads share.
namespace limno::terms {
namespace {

using namespace expression;

std::size_t slots_for(std::size_t codes, std::size_t work) { return std::min(codes, 2 * std::max(work, batch_items)); }

class TruthMemo {
 public:
  using Result = std::optional<bool>;
  struct Cursor {};

  TruthMemo(std::size_t codes, std::size_t work)
      : slots_(Buffer<std::uint8_t>::zeroed(std::bit_ceil(std::max(slots_for(codes, work), codes / 64 + 1)))),
        shift_(static_cast<unsigned>(std::countr_zero(slots_.size()))) {}

  // A slot has the code's six high bits, then 1 for an error, 2 for false or 3 for true.
  template <typename Compute>
  Result get(std::size_t code, Cursor&, const Compute& compute) {
    const std::atomic_ref slot(slots_[code & (slots_.size() - 1)]);
    const unsigned known = slot.load(std::memory_order_relaxed);
    if (known >> 2U == code >> shift_ && (known & 3U) != 0)
      return (known & 2U) != 0 ? Result((known & 1U) != 0) : Result();
    const Result result = compute();
    slot.store(static_cast<std::uint8_t>(code >> shift_ << 2U | (result ? 2U + *result : 1U)),
               std::memory_order_relaxed);
    return result;
  }

 private:
  Buffer<std::uint8_t> slots_;
  unsigned shift_;
};

class TermMemo {
 public:
  using Result = std::optional<std::string_view>;
  // Where one batch keeps its results.
  struct Cursor {
    std::span<std::uint64_t> free;
    std::size_t page_words = 32;
  };

  TermMemo(std::size_t codes, std::size_t work)
      : slots_(Buffer<const std::uint64_t*>::zeroed(std::bit_ceil(std::min(slots_for(codes, work), most_slots)))) {}

  // An entry is a word with the code and the length, then the spelling. The first to take a slot keeps it.
  template <typename Compute>
  Result get(std::size_t code, Cursor& cursor, const Compute& compute) {
    const std::atomic_ref slot(slots_[code & (slots_.size() - 1)]);
    if (const std::uint64_t* const known = slot.load(std::memory_order_acquire)) {
      if (*known >> 32U != code) return compute();
      const auto length = static_cast<std::uint32_t>(*known);
      return length == 0 ? Result() : std::string_view(reinterpret_cast<const char*>(known + 1), length);
    }
    const Result result = compute();
    const std::string_view spelling = result.value_or("");
    if (spelling.size() > longest_kept) return result;
    std::uint64_t* const entry = take(cursor, 1 + (spelling.size() + 7) / 8);
    *entry = code << 32U | spelling.size();
    std::memcpy(entry + 1, spelling.data(), spelling.size());
    slot.store(entry, std::memory_order_release);
    return result;
  }

 private:
  static constexpr std::size_t most_slots = std::size_t{1} << 21U, longest_kept = 1024;

  std::uint64_t* take(Cursor& cursor, std::size_t words) {
    if (cursor.free.size() < words) {
      cursor.page_words = std::max(words, std::min<std::size_t>(2 * cursor.page_words, 2048));
      const std::scoped_lock lock(mutex_);
      cursor.free = pages_.emplace_back(cursor.page_words);
    }
    return std::exchange(cursor.free, cursor.free.subspan(words)).data();
  }

  Buffer<const std::uint64_t*> slots_;
  std::mutex mutex_;
  std::vector<Buffer<std::uint64_t>> pages_;
};

TermMemo::Result spelling_of(const TermValue& value) {
  return value.is_error() ? TermMemo::Result() : scratch_spelling(value);
}

// `finish` turns a value into a Memo::Result, which holds a `T`. `column` is null unless the formula reads just that.
template <typename T, typename Memo, typename Finish>
std::function<Vector(const Batch&)> runner(const std::shared_ptr<const Formula>& formula, const NodePtr& column,
                                           std::size_t work, Finish finish) {
  const auto memo = column ? std::make_shared<Memo>(column->cells->column->dictionary->size(), work) : nullptr;
  return [formula, column, memo, finish](const Batch& batch) {
    Formula::Run run(*formula, batch);
    const Vector codes = memo ? run_at_width(*column, batch, sizeof(std::int64_t)) : Vector();
    typename Memo::Cursor cursor;
    return map_items({}, batch.size, T{}, [&](Args, std::size_t i, T& out) {
      const auto compute = [&] { return finish(run.value(i)); };
      const auto result = memo && codes.state(i) == State::value
                              ? memo->get(static_cast<std::size_t>(codes.ints()[i]), cursor, compute)
                              : compute();
      if (result) out = *result;
      return result ? State::value : State::null;
    });
  };
}

}  // namespace

NodePtr term_node(const ir::Expr& expr, std::size_t work, const Compile& compile) {
  const auto formula = std::make_shared<const Formula>(expr, compile);
  const ir::ExprPtr read = sole_column(expr);
  NodePtr column = read ? compile(read) : nullptr;
  if (column && (!column->cells || !column->cells->column->dictionary)) column = nullptr;
  Node node{.type = expr.type, .bounds = {0, 1}, .cost = formula->cost()};
  node.run = expr.type.kind == Kind::boolean ? runner<std::int64_t, TruthMemo>(formula, column, work, effective_boolean)
                                             : runner<std::string_view, TermMemo>(formula, column, work, spelling_of);
  return make_node(std::move(node));
}

}  // namespace limno::terms
