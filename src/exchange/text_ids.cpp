#include "exchange/text_ids.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <numeric>

#include "exchange/terms.h"
#include "table/hash_slots.h"

namespace limno::warehouse {
namespace {

std::uint64_t hash_of(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }
constexpr TextId text_id(std::size_t home, std::size_t code) { return home << 32U | code; }

}  // namespace

TextIds::TextIds() : loose_(std::make_shared<Dictionary>()), homes_{loose_} {}

TextId TextIds::find_or_add(Shard& shard, std::uint32_t hash, std::string_view wanted, TextId fresh) {
  if (2 * shard.size >= shard.slots.size()) shard.slots = doubled(shard.slots);
  const std::size_t mask = shard.slots.size() - 1;
  for (std::size_t index = hash & mask;; index = (index + 1) & mask) {
    Slot& slot = shard.slots[index];
    if (slot.code_plus_one == 0) {
      slot = {hash, home_of(fresh), code_of(fresh) + 1};
      ++shard.size;
      return fresh;
    }
    const TextId known = text_id(slot.home, slot.code_plus_one - 1);
    if (slot.hash == hash && text(known) == wanted) return known;
  }
}

TextId TextIds::id_of(std::string_view text) {
  const std::uint64_t hash = hash_of(text);
  const TextId fresh = text_id(0, loose_->size());
  const TextId id = find_or_add(shards_[hash % shard_count], short_hash(hash), text, fresh);
  if (id == fresh) loose_->append(text);
  return id;
}

Buffer<TextId> TextIds::translate(const DictionaryPtr& texts, const Context& context) {
  const std::size_t size = texts->size(), home = homes_.size();
  homes_.push_back(texts);
  Buffer<TextId> ids(size);  // at first the hashes
  parallel_ranges(context, size, [&](std::size_t begin, std::size_t end, unsigned) {
    for (std::size_t code = begin; code < end; ++code) ids[code] = hash_of((*texts)[code]);
  });

  struct Entry {
    std::uint32_t hash, code;
  };
  std::array<std::size_t, shard_count + 1> starts{};
  for (const std::uint64_t hash : ids) ++starts[hash % shard_count];
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  Buffer<Entry> entries(size);
  for (auto code = static_cast<std::uint32_t>(size); code-- > 0;) {
    entries[--starts[ids[code] % shard_count]] = {short_hash(ids[code]), code};
  }

  const auto fill = [&](std::size_t shard, unsigned) {
    constexpr std::size_t ahead = 8;
    for (std::size_t i = starts[shard]; i < starts[shard + 1]; ++i) {
      if (i + ahead < size) __builtin_prefetch((*texts)[entries[i + ahead].code].data());
      const auto [hash, code] = entries[i];
      ids[code] = find_or_add(shards_[shard], hash, (*texts)[code], text_id(home, code));
    }
  };
  if (size < morsel_rows / 8) {
    for (std::size_t shard = 0; shard < shard_count; ++shard) fill(shard, 0);
  } else {
    parallel_for(context, shard_count, fill);
  }
  if (std::ranges::none_of(ids, [&](TextId id) { return home_of(id) == home; })) homes_.pop_back();
  return ids;
}

const Buffer<TextId>& TextIds::ids_of(const DictionaryPtr& texts, const Context& context) {
  if (translations_.size() >= next_sweep_) {
    std::erase_if(translations_, [](const auto& entry) { return entry.second.texts.expired(); });
    next_sweep_ = 2 * translations_.size() + 1;
  }
  Translation& known = translations_[texts.get()];
  if (known.texts.expired()) known = {texts, translate(texts, context)};
  return known.ids;
}

}  // namespace limno::warehouse
