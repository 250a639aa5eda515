#include "engine/delta/index/key_hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <numeric>

namespace limno::probing {
namespace {

constexpr std::uint64_t null_hash = 0x6e756c6c6e756c6c, spoilt_hash = 0x73706f696c742121;

// The finaliser of SplitMix64.
std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
  return x ^ (x >> 31U);
}

template <typename T>
std::uint64_t hash_exact(T units, std::uint64_t scale) {
  for (; scale > 0 && units % 10 == 0; --scale) units /= 10;
  const Int128 wide = units;
  return static_cast<std::uint64_t>(wide) + mix(static_cast<std::uint64_t>(wide >> 64) * 64 + scale);
}

// Empty where there are so many texts that it is quicker to hash each row's.
Buffer<std::uint64_t> hash_texts(const Column& column, const Context& context) {
  if (column.type.kind != Kind::text || column.size == 0 || column.dictionary->size() > column.size / 2) return {};
  Buffer<std::uint64_t> hashes(column.dictionary->size());
  parallel_ranges(context, hashes.size(), [&](std::size_t begin, std::size_t end, unsigned /*worker*/) {
    for (std::size_t code = begin; code < end; ++code) hashes[code] = stable_hash((*column.dictionary)[code]);
  });
  return hashes;
}

void mix_in(const Column& column, const Buffer<std::uint64_t>& texts, std::size_t begin, std::span<std::uint64_t> out) {
  const auto each = [&](auto of_value) {
    for (std::size_t i = 0; i < out.size(); ++i) {
      const State state = column.state(begin + i);
      std::uint64_t own = state == State::null ? null_hash : spoilt_hash;
      if (state == State::value) own = of_value(begin + i);
      if (state == State::misfit) own = stable_hash(column.spelling(begin + i));
      out[i] = mix(out[i] + own + 0x9e3779b97f4a7c15);
    }
  };
  if (column.type.kind == Kind::floating) return each([&](std::size_t row) { return ordinal_of(column.reals[row]); });
  column.ints.visit([&](const auto* ints) {
    if (column.type.kind != Kind::text) {
      each([&](std::size_t row) { return hash_exact(ints[row], column.type.scale); });
    } else {
      each([&](std::size_t row) {
        const auto code = static_cast<std::size_t>(ints[row]);
        return texts.empty() ? stable_hash((*column.dictionary)[code]) : texts[code];
      });
    }
  });
}

}  // namespace

std::uint64_t stable_hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::vector<std::size_t> key_order(const ir::Exprs& keys) {
  std::vector<std::size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t key) { return ir::fingerprint(*keys[key]); });
  return order;
}

Buffer<KeyHash> hash_keys(const ir::Exprs& exprs, std::span<const ColumnPtr> keys, std::size_t rows,
                          const Context& context) {
  const std::vector<std::size_t> order = key_order(exprs);
  std::vector<Buffer<std::uint64_t>> texts;
  for (const ColumnPtr& key : keys) texts.push_back(hash_texts(*key, context));
  Buffer<KeyHash> hashes(rows);
  parallel_ranges(context, rows, [&](std::size_t begin, std::size_t end, unsigned /*worker*/) {
    auto wide = Buffer<std::uint64_t>::zeroed(end - begin);
    for (const std::size_t key : order) mix_in(*keys[key], texts[key], begin, wide);
    for (std::size_t row = begin; row < end; ++row) hashes[row] = static_cast<KeyHash>(wide[row - begin] >> 32U);
  });
  return hashes;
}

}  // namespace limno::probing
