#pragma once

#include "lake/keys.h"

namespace limno::lake {

// What an index keeps of a column: the keys that keys_of gives, with no row's code and no normal key's text.
struct CountedKeys {
  struct Key {
    std::string_view spelling;
    std::uint64_t normal_hash, rows;
  };

  DictionaryPtr texts;  // which the spellings are in
  Buffer<Key> keys;
  Buffer<std::uint64_t> normal_hashes;   // each once
  Buffer<std::uint64_t> literal_hashes;  // empty if every spelling is its normal form
};

CountedKeys count_keys(const Column& column, const Context& context);

}  // namespace limno::lake
