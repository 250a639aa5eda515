#include "table/used_texts.h"

#include <algorithm>
#include <bit>

namespace limno {

Buffer<std::uint32_t> recode_texts(const Column& column,
                                   const std::function<std::uint32_t(std::string_view)>& code_of) {
  auto codes = Buffer<std::uint32_t>::zeroed(column.size);
  if (column.nulls == column.size) return codes;
  const Dictionary& texts = *column.dictionary;
  const auto for_each_value = [&](auto use) {
    column.ints.visit([&](const auto* own) {
      for (std::size_t row = 0; row < column.size; ++row) {
        if (column.state(row) != State::null) use(row, static_cast<std::size_t>(own[row]));
      }
    });
  };

  // A bit for each code. The bits below one give its place among those in use.
  auto used = Buffer<std::uint64_t>::zeroed(texts.size() / 64 + 1);
  for_each_value([&](std::size_t /*row*/, std::size_t code) { used[code / 64] |= std::uint64_t{1} << code % 64; });
  Buffer<std::uint32_t> before(used.size()), new_codes;
  for (std::size_t word = 0; word < used.size(); ++word) {
    before[word] = static_cast<std::uint32_t>(new_codes.size());
    for (std::uint64_t bits = used[word]; bits != 0; bits &= bits - 1) {
      new_codes.push_back(code_of(texts[word * 64 + std::countr_zero(bits)]));
    }
  }
  for_each_value([&](std::size_t row, std::size_t code) {
    codes[row] = new_codes[before[code / 64] + std::popcount(used[code / 64] & ((std::uint64_t{1} << code % 64) - 1))];
  });
  return codes;
}

Column compact_texts(const Column& column, const std::function<std::string_view(std::string_view)>& part_of,
                     const Context& context) {
  Buffer<std::string_view> parts;
  Buffer<std::uint64_t> offsets;
  parts.reserve(column.size);
  offsets.reserve(column.size + 1);
  offsets.push_back(0);
  const Buffer<std::uint32_t> codes = recode_texts(column, [&](std::string_view text) {
    const std::string_view part = part_of(text);
    parts.push_back(part);
    offsets.push_back(offsets.back() + part.size());
    return static_cast<std::uint32_t>(parts.size() - 1);
  });
  Buffer<char> bytes(offsets.back());
  parallel_ranges(context, parts.size(), [&](std::size_t begin, std::size_t end, unsigned /*worker*/) {
    for (std::size_t i = begin; i < end; ++i) std::ranges::copy(parts[i], bytes.data() + offsets[i]);
  });
  return with_texts(column, codes,
                    std::make_shared<const Dictionary>(std::move(bytes), Buffer<std::uint64_t>::copy_of(offsets)));
}

void set_texts(Column& column, std::span<const std::uint32_t> codes, DictionaryPtr texts) {
  if (texts->size() == 0 && !codes.empty()) {
    auto blank = std::make_shared<Dictionary>();
    blank->append("");
    texts = std::move(blank);
  }
  column.ints = IntVector(codes.size(), 0, std::max<std::size_t>(texts->size(), 1) - 1);
  column.ints.visit([&]<typename T>(T* out) {
    for (std::size_t row = 0; row < codes.size(); ++row) out[row] = static_cast<T>(codes[row]);
  });
  column.dictionary = std::move(texts);
}

Column with_texts(const Column& like, std::span<const std::uint32_t> codes, DictionaryPtr texts) {
  Column column{.size = like.size, .states = Buffer<State>::copy_of(like.states), .nulls = like.nulls};
  set_texts(column, codes, std::move(texts));
  return column;
}

}  // namespace limno
