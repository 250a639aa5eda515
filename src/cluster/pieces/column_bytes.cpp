#include "cluster/pieces/column_bytes.h"

#include <algorithm>
#include <map>

namespace limno::cluster {
namespace {

// What a column of what its texts mostly are can take for each, beside its spelling.
constexpr std::size_t reread_bytes = 32;

template <typename T>
void write_chosen(WireWriter& out, const T* elements, std::span<const RowId> rows) {
  if (rows.empty()) return;
  if (rows.back() - rows.front() + std::size_t{1} == rows.size()) {
    out.raw(elements + rows.front(), rows.size() * sizeof(T));
  } else {
    write_elements<T>(out, rows.size(), [elements, rows](std::size_t i) { return elements[rows[i]]; });
  }
}

template <typename T>
void write_buffer(WireWriter& out, const Buffer<T>& elements, std::span<const RowId> rows) {
  out.put(!elements.empty());
  if (!elements.empty()) write_chosen(out, elements.data(), rows);
}

template <typename T>
Buffer<T> read_buffer(WireReader& in, std::size_t rows) {
  return read_elements<T>(in, in.get<bool>() ? rows : 0);
}

void write_dictionary(WireWriter& out, const Dictionary& texts, std::span<const RowId> codes) {
  out.put(std::uint64_t{codes.size()});
  write_elements<std::uint32_t>(out, codes.size(), [&](std::size_t i) { return texts[codes[i]].size(); });
  // Texts that lie side by side are copied together.
  for (std::size_t first = 0, last = 0; first < codes.size(); first = ++last) {
    while (last + 1 < codes.size() && codes[last + 1] == codes[last] + 1) ++last;
    const char* const begin = texts[codes[first]].data();
    const std::string_view end = texts[codes[last]];
    out.raw(begin, static_cast<std::size_t>(end.data() + end.size() - begin));
  }
}

DictionaryPtr read_dictionary(WireReader& in) {
  const Buffer<std::uint32_t> sizes = read_elements<std::uint32_t>(in, in.get<std::uint64_t>());
  Buffer<std::uint64_t> offsets(sizes.size() + 1);
  offsets[0] = 0;
  for (std::size_t code = 0; code < sizes.size(); ++code) offsets[code + 1] = offsets[code] + sizes[code];
  Buffer<char> bytes = read_elements<char>(in, offsets.back());
  return std::make_shared<const Dictionary>(std::move(bytes), std::move(offsets));
}

// The codes that the rows use, rising, so that their texts are copied in the order in which they lie.
Buffer<RowId> mark_used_codes(std::span<const IntVector* const> users, std::span<const RowId> rows,
                              Buffer<std::uint32_t>& marks) {
  Buffer<RowId> used;
  for (const IntVector* user : users) {
    user->visit([&](const auto* codes) {
      for (const RowId row : rows) {
        if (codes[row] < 0) continue;
        const auto code = static_cast<RowId>(codes[row]);
        if (std::exchange(marks[code], 1) == 0) used.push_back(code);
      }
    });
  }
  if (used.size() * 32 < marks.size()) {
    std::ranges::sort(used);
    return used;
  }
  for (std::size_t code = 0, found = 0; found < used.size(); ++code) {
    used[found] = static_cast<RowId>(code);
    found += marks[code];
  }
  return used;
}

void write_recoded(WireWriter& out, const IntVector& codes, std::span<const RowId> rows,
                   const Buffer<std::uint32_t>& new_codes, std::size_t count) {
  const IntVector model(0, codes.min() < 0 ? -1 : 0, std::max<std::size_t>(count, 1) - 1);
  out.put(true, model.min(), model.max());
  if (model.min() == model.max()) return;
  model.visit([&]<typename T>(const T*) {
    codes.visit([&](const auto* own) {
      write_elements<T>(out, rows.size(), [&](std::size_t i) {
        const auto code = own[rows[i]];
        return code < 0 ? -1 : std::int64_t{new_codes[static_cast<std::size_t>(code)]} - 1;
      });
    });
  });
}

}  // namespace

void write_ints(WireWriter& out, const IntVector& ints, std::span<const RowId> rows) {
  out.put(!ints.empty());
  if (ints.empty()) return;
  out.put(ints.min(), ints.max());
  if (ints.min() == ints.max()) return;
  // Bounds that were tightened may call for a narrower vector than the one that holds them.
  const IntVector model(0, ints.min(), ints.max());
  ints.visit([&](const auto* elements) {
    if (model.width() == ints.width()) return write_chosen(out, elements, rows);
    model.visit([&]<typename T>(const T*) {
      write_elements<T>(out, rows.size(), [&](std::size_t i) { return elements[rows[i]]; });
    });
  });
}

IntVector read_ints(WireReader& in, std::size_t rows) {
  if (!in.get<bool>()) return {};
  const auto min = in.get<Int128>();
  const auto max = in.get<Int128>();
  IntVector ints(rows, min, max);
  ints.visit([&]<typename T>(T* elements) {
    if (min == max) {
      std::fill_n(elements, rows, static_cast<T>(min));
    } else if (rows > 0) {
      std::memcpy(elements, in.raw(rows * sizeof(T)).data(), rows * sizeof(T));
    }
  });
  return ints;
}

ColumnsWriter::ColumnsWriter(std::vector<ColumnPtr> columns) : columns_(std::move(columns)) {
  std::map<std::pair<const Dictionary*, const Column*>, std::uint32_t> known;
  for (const ColumnPtr& column : columns_) {
    row_bytes_ += (column->reals.empty() ? column->ints.width() : sizeof(double)) + (column->states.empty() ? 0 : 1) +
                  (column->places.empty() ? 0 : 1) + (column->spelling_codes.empty() ? 0 : sizeof(std::uint32_t));
    if (!column->spelling_codes.empty()) {
      uses_.push_back(static_cast<std::uint32_t>(texts_.size()));
      texts_.push_back({column->spellings.get(), {&column->spelling_codes}});
    }
    if (column->type.kind != Kind::text) continue;
    const auto [place, is_new] =
        known.emplace(std::pair(column->dictionary.get(), column->reread.get()), texts_.size());
    if (is_new) texts_.push_back({column->dictionary.get(), {}, column->reread.get()});
    texts_[uses_.emplace_back(place->second)].users.push_back(&column->ints);
  }
}

std::size_t ColumnsWriter::most_bytes(std::size_t rows) const {
  std::size_t bytes = rows * row_bytes_;
  for (const Texts& texts : texts_) {
    const std::size_t own = texts.dictionary->bytes() + texts.dictionary->size() * sizeof(std::uint32_t);
    bytes += texts.reread != nullptr ? 2 * own + texts.dictionary->size() * reread_bytes : own;
  }
  return bytes;
}

void ColumnsWriter::weigh(std::span<std::uint64_t> weights) const {
  for (std::uint64_t& weight : weights) weight += row_bytes_;
  for (const Texts& texts : texts_) {
    for (const IntVector* user : texts.users) {
      user->visit([&](const auto* codes) {
        for (std::size_t row = 0; row < weights.size(); ++row) {
          if (codes[row] < 0) continue;
          const std::size_t own = (*texts.dictionary)[static_cast<std::size_t>(codes[row])].size() + sizeof(RowId);
          weights[row] += texts.reread != nullptr ? 2 * own + reread_bytes : own;
        }
      });
    }
  }
}

void ColumnsWriter::write_texts(WireWriter& out, Texts& texts, std::span<const RowId> rows) {
  const Dictionary& dictionary = *texts.dictionary;
  // A dictionary that is small beside the rows goes whole, and its codes as they are.
  const bool goes_whole = dictionary.bytes() + dictionary.size() * sizeof(std::uint32_t) <= rows.size();
  if (!goes_whole && texts.new_codes.empty()) texts.new_codes = Buffer<std::uint32_t>::zeroed(dictionary.size());
  const Buffer<RowId> used =
      goes_whole ? rows_below(dictionary.size()) : mark_used_codes(texts.users, rows, texts.new_codes);
  write_dictionary(out, dictionary, used);
  out.put(texts.reread != nullptr);
  if (texts.reread != nullptr) ColumnsWriter({share(texts.reread->take(used))}).write(out, rows_below(used.size()));

  const bool keeps_codes = used.size() == dictionary.size();
  for (std::uint32_t i = 0; !goes_whole && i < used.size(); ++i) texts.new_codes[used[i]] = i + 1;
  out.put(std::uint64_t{texts.users.size()});
  for (const IntVector* user : texts.users) {
    if (keeps_codes) {
      write_ints(out, *user, rows);
    } else {
      write_recoded(out, *user, rows, texts.new_codes, used.size());
    }
  }
  for (std::size_t i = 0; !goes_whole && i < used.size(); ++i) texts.new_codes[used[i]] = 0;
}

void ColumnsWriter::write(WireWriter& out, std::span<const RowId> rows) {
  out.put(std::uint64_t{texts_.size()});
  for (Texts& texts : texts_) write_texts(out, texts, rows);

  auto use = uses_.begin();
  out.put(std::uint64_t{columns_.size()});
  for (const ColumnPtr& column : columns_) {
    out.put(column->type, column->style.has_value(), !column->spelling_codes.empty());
    if (column->style) out.put(column->style->separator, column->style->zone);
    if (!column->spelling_codes.empty()) out.put(*use++);
    if (column->type.kind == Kind::text) {
      out.put(*use++);
    } else if (column->type.kind == Kind::floating) {
      write_buffer(out, column->reals, rows);
    } else {
      write_ints(out, column->ints, rows);
    }
    write_buffer(out, column->states, rows);
    write_ints(out, column->places, rows);
  }
}

std::vector<ColumnPtr> read_columns(WireReader& in, std::size_t rows) {
  struct CodedTexts {
    DictionaryPtr dictionary;
    ColumnPtr reread;
    std::vector<IntVector> codes;  // of each user in turn
    std::size_t taken = 0;
  };
  std::vector<CodedTexts> all_texts(in.get<std::uint64_t>());
  for (CodedTexts& texts : all_texts) {
    texts.dictionary = read_dictionary(in);
    if (in.get<bool>()) texts.reread = read_columns(in, texts.dictionary->size()).at(0);
    texts.codes.resize(in.get<std::uint64_t>());
    for (IntVector& codes : texts.codes) codes = read_ints(in, rows);
  }

  std::vector<ColumnPtr> columns(in.get<std::uint64_t>());
  for (ColumnPtr& made : columns) {
    Column column{.type = in.get<Type>(), .size = rows};
    const bool has_style = in.get<bool>();
    const bool has_spellings = in.get<bool>();
    if (has_style) column.style = TimestampStyle{in.get<char>(), in.get<TimestampStyle::Zone>()};
    if (has_spellings) {
      CodedTexts& texts = all_texts.at(in.get<std::uint32_t>());
      if (texts.dictionary->size() > 0) {
        column.spellings = texts.dictionary;
        column.spelling_codes = std::move(texts.codes.at(0));
      }
    }
    if (column.type.kind == Kind::text) {
      CodedTexts& texts = all_texts.at(in.get<std::uint32_t>());
      column.dictionary = texts.dictionary;
      column.reread = texts.reread;
      column.ints = std::move(texts.codes.at(texts.taken++));
    } else if (column.type.kind == Kind::floating) {
      column.reals = read_buffer<double>(in, rows);
    } else {
      column.ints = read_ints(in, rows);
    }
    column.states = read_buffer<State>(in, rows);
    column.count_states();
    column.places = read_ints(in, rows);
    made = share(std::move(column));
  }
  return columns;
}

}  // namespace limno::cluster
