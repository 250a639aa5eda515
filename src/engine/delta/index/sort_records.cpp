#include "engine/delta/index/sort_records.h"

#include <hwy/contrib/sort/vqsort.h>

#include <utility>
#include <vector>

namespace limno::probing {
namespace {

// A sort key has the hash in its top 32 bits, and the place in its lowest 32.
void set_key(std::uint64_t& key, std::uint64_t hash, std::uint64_t /*code*/, std::uint64_t place) {
  key = hash << 32U | place;
}
void set_key(hwy::uint128_t& key, std::uint64_t hash, std::uint64_t code, std::uint64_t place) {
  key.hi = hash << 32U | code >> 32U;
  key.lo = code << 32U | place;
}
KeyHash hash_of(std::uint64_t key) { return static_cast<KeyHash>(key >> 32U); }
KeyHash hash_of(const hwy::uint128_t& key) { return hash_of(key.hi); }
std::size_t place_of(std::uint64_t key) { return static_cast<std::uint32_t>(key); }
std::size_t place_of(const hwy::uint128_t& key) { return place_of(key.lo); }

template <typename Key>
Buffer<KeyHash> sort_by(const std::byte* records, std::size_t record_size, std::span<const KeyHash> hashes, Slot first,
                        std::byte* sorted, const Context& context) {
  const std::size_t rows = hashes.size(), morsels = count_morsels(rows);
  const unsigned shift = morsels > 1 ? 24 : 32;
  const std::size_t parts = std::size_t{1} << (32 - shift);
  const auto part_of = [&](std::size_t row) { return std::uint64_t{hashes[row]} >> shift; };

  std::vector<std::size_t> next(morsels * parts), starts = {0};
  parallel_ranges(context, rows, [&](std::size_t begin, std::size_t end, unsigned /*worker*/) {
    for (std::size_t row = begin; row < end; ++row) ++next[begin / morsel_rows * parts + part_of(row)];
  });
  for (std::size_t part = 0, total = 0; part < parts; ++part) {
    for (std::size_t morsel = 0; morsel < morsels; ++morsel) total += std::exchange(next[morsel * parts + part], total);
    starts.push_back(total);
  }
  Buffer<Key> keys(rows);
  parallel_ranges(context, rows, [&](std::size_t begin, std::size_t end, unsigned /*worker*/) {
    std::size_t* const own = next.data() + begin / morsel_rows * parts;
    for (std::size_t row = begin; row < end; ++row)
      set_key(keys[own[part_of(row)]++], hashes[row], first.get(records + row * record_size), row);
  });
  parallel_for(context, parts, [&](std::size_t part, unsigned /*worker*/) {
    const std::size_t size = starts[part + 1] - starts[part];
    if (size > 1) hwy::VQSort(keys.data() + starts[part], size, hwy::SortAscending());
  });

  Buffer<KeyHash> in_order(rows);
  parallel_ranges(context, rows, [&](std::size_t begin, std::size_t end, unsigned /*worker*/) {
    constexpr std::size_t ahead = 24;
    for (std::size_t i = begin; i < end; ++i) {
      if (i + ahead < end) __builtin_prefetch(records + place_of(keys[i + ahead]) * record_size);
      std::memcpy(sorted + i * record_size, records + place_of(keys[i]) * record_size, record_size);
      in_order[i] = hash_of(keys[i]);
    }
  });
  return in_order;
}

}  // namespace

Buffer<KeyHash> sort_records(const std::byte* records, std::size_t record_size, std::span<const KeyHash> hashes,
                             Slot first, std::byte* sorted, const Context& context) {
  return first.mask == 0 ? sort_by<std::uint64_t>(records, record_size, hashes, first, sorted, context)
                         : sort_by<hwy::uint128_t>(records, record_size, hashes, first, sorted, context);
}

}  // namespace limno::probing
