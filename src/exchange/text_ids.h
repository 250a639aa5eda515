#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/context.h"
#include "table/dictionary.h"

namespace limno::warehouse {

// Where a text was first seen: the number of a dictionary in the upper half, and its code there in the lower.
using TextId = std::uint64_t;

// One id for each text of any number of dictionaries. It keeps those dictionaries and copies no text.
class TextIds {
 public:
  TextIds();

  TextId id_of(std::string_view text);
  // By code. A dictionary is worked through once, however often it is asked about. Valid while it lives.
  const Buffer<TextId>& ids_of(const DictionaryPtr& texts, const Context& context);

  std::string_view text(TextId id) const { return (*homes_[home_of(id)])[code_of(id)]; }
  // The dictionary in which the text has `code_of(id)`; null for a text that came alone.
  DictionaryPtr home(TextId id) const { return home_of(id) == 0 ? nullptr : homes_[home_of(id)]; }

  static constexpr std::uint32_t home_of(TextId id) { return static_cast<std::uint32_t>(id >> 32U); }
  static constexpr std::uint32_t code_of(TextId id) { return static_cast<std::uint32_t>(id); }

 private:
  struct Slot {
    std::uint32_t hash, home, code_plus_one;
  };
  // Threads fill different shards at once, each of which stays in cache for millions of texts.
  struct Shard {
    Buffer<Slot> slots = Buffer<Slot>::zeroed(16);
    std::size_t size = 0;
  };
  struct Translation {
    std::weak_ptr<const Dictionary> texts;
    Buffer<TextId> ids;
  };
  static constexpr std::size_t shard_count = 128;

  TextId find_or_add(Shard& shard, std::uint32_t hash, std::string_view wanted, TextId fresh);
  Buffer<TextId> translate(const DictionaryPtr& texts, const Context& context);

  std::shared_ptr<Dictionary> loose_;  // the first of `homes_`
  std::vector<DictionaryPtr> homes_;
  std::array<Shard, shard_count> shards_;
  std::unordered_map<const Dictionary*, Translation> translations_;
  std::size_t next_sweep_ = 0;  // the number of translations at which those of dead dictionaries go
};

}  // namespace limno::warehouse
