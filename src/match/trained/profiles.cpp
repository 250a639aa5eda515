#include "match/trained/profiles.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <tuple>

#include "learn/embedder.h"
#include "match/record_text.h"
#include "match/trained/cell_text.h"

namespace limno::trained {
namespace {

// Characters beyond these count only towards equality.
constexpr std::size_t longest_text = 4000;

bool is_gap(char32_t point) { return point == space_gap || point == punctuation_gap; }
bool is_digit_point(char32_t point) { return point >= U'0' && point <= U'9'; }

// Of the letters and digits alone, and never 0.
std::uint64_t hash_of(std::u32string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325ULL;
  for (const char32_t point : text) {
    if (!is_gap(point)) hash = (hash ^ point) * 0x100000001B3ULL;
  }
  return std::max<std::uint64_t>(1, mix(0, hash));
}

std::uint32_t id_of(std::u32string_view word) { return static_cast<std::uint32_t>(hash_of(word)); }

// Visits the parts of `text` that end with a gap for which `ends` holds.
template <typename Ends, typename Visit>
void for_each_part(std::u32string_view text, Ends ends, Visit visit) {
  for (std::size_t begin = 0, at = 0; at < text.size(); ++at) {
    if (!ends(text[at])) continue;
    visit(text.substr(begin, at - begin));
    begin = at + 1;
  }
}

bool is_space_gap(char32_t point) { return point == space_gap; }

class ChunkBuilder {
 public:
  ChunkBuilder(const Model& model, const std::vector<ColumnPtr>& columns, std::size_t rows)
      : model_(model),
        columns_(columns),
        numeric_(std::ranges::any_of(model.attributes, &Attribute::numeric)),
        termed_(std::ranges::any_of(model.attributes, [](const Attribute& a) { return a.by_words || a.by_grams; })) {
    chunk_.cells.reserve(rows * model.attributes.size() + 1);
    chunk_.code_bounds.push_back(0);
    if (termed_) chunk_.term_bounds.push_back(0);
  }

  void add_record(std::size_t row) {
    whole_.clear();
    std::uint64_t whole_hash = 0;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Attribute& attribute = model_.attributes[i];
      spelling_.clear();
      if (columns_[i]) append_cell(spelling_, *columns_[i], row);
      fold_words(folded_, spelling_);
      if (attribute.in_whole) whole_ += folded_;
      const double number = attribute.numeric && !folded_.empty() ? number_in(*columns_[i], row, spelling_) : none;
      std::uint64_t hash = folded_.empty() ? 0 : hash_of(folded_);
      // So that 399.0 equals $399.00.
      if (attribute.form == Attribute::Form::amount && !std::isnan(number))
        hash = mix(1, std::bit_cast<std::uint64_t>(number));
      add_cell(attribute, folded_, hash, number);
      if (hash != 0 && attribute.shared()) whole_hash = mix(whole_hash + i, hash);
    }
    add_cell(model_.attributes.back(), whole_, whole_hash != 0 || whole_.empty() ? whole_hash : hash_of(whole_), none);
    add_codes(std::u32string_view(whole_).substr(0, longest_text));
  }

  ProfileChunk finish() && {
    chunk_.cells.push_back({.text_begin = static_cast<std::uint32_t>(chunk_.text.size())});
    return std::move(chunk_);
  }

 private:
  static constexpr double none = std::numeric_limits<double>::quiet_NaN();

  void add_cell(const Attribute& attribute, std::u32string_view text, std::uint64_t hash, double number) {
    text = text.substr(0, longest_text);
    Cell cell{.hash = hash, .text_begin = static_cast<std::uint32_t>(chunk_.text.size())};
    std::uint32_t previous = 0;
    const auto add_bigram = [&](std::uint32_t point) {
      const std::uint32_t bit = ((previous * 0x10193U + point) * 0x9E3779B1U) >> 25U;
      cell.bigrams[bit / 64] |= std::uint64_t{1} << (bit % 64);
      previous = point;
    };
    for (const char32_t point : text) {
      if (is_gap(point)) continue;
      chunk_.text.push_back(static_cast<char>(point < 0x80U ? point : 0x80U | (point % 127)));
      add_bigram(point);
    }
    add_bigram(0);
    chunk_.cells.push_back(cell);
    if (numeric_) chunk_.numbers.push_back(number);
    if (!termed_) return;
    if (attribute.by_words) add_words(text);
    end_terms();
    if (attribute.by_grams) add_grams(text);
    end_terms();
  }

  // "dcr-sr85" gives dcr, sr85 and dcrsr85.
  void add_words(std::u32string_view text) {
    const auto add = [&](std::u32string_view word) { ids_.push_back(id_of(word)); };
    for_each_part(text, is_gap, add);
    for_each_part(text, is_space_gap, add);
  }

  void add_grams(std::u32string_view text) {
    std::uint64_t last = space_gap;
    for (const char32_t point : text) {
      if (point == punctuation_gap) continue;
      last = ((last << 21U) | point) & (~std::uint64_t{0} >> 1U);
      if (last >> 42U != 0) ids_.push_back(static_cast<std::uint32_t>(mix(0, last)));
      if (point == space_gap) last = space_gap;
    }
  }

  void end_terms() {
    std::ranges::sort(ids_);
    ids_.erase(std::ranges::unique(ids_).begin(), ids_.end());
    for (const std::uint32_t id : ids_) chunk_.terms.push_back({.id = id});
    ids_.clear();
    chunk_.term_bounds.push_back(static_cast<std::uint32_t>(chunk_.terms.size()));
  }

  // Four or more letters and digits with a digit among them, or five or more digits.
  void add_codes(std::u32string_view text) {
    std::size_t begin = 0;
    for_each_part(text, is_space_gap, [&](std::u32string_view part) {
      const auto size = part.size() - static_cast<std::size_t>(std::ranges::count(part, punctuation_gap));
      const auto digits = static_cast<std::size_t>(std::ranges::count_if(part, is_digit_point));
      if (digits > 0 && size >= (digits == size ? 5U : 4U)) {
        const std::uint32_t id = id_of(part);
        const std::span<const Code> known(chunk_.codes.begin() + chunk_.code_bounds.back(), chunk_.codes.end());
        if (std::ranges::find(known, id, &Code::id) == known.end())
          chunk_.codes.push_back({id, 1, static_cast<std::uint16_t>(begin), static_cast<std::uint16_t>(size)});
      }
      begin += size;
    });
    chunk_.code_bounds.push_back(static_cast<std::uint32_t>(chunk_.codes.size()));
  }

  const Model& model_;
  const std::vector<ColumnPtr>& columns_;
  bool numeric_, termed_;
  ProfileChunk chunk_;
  std::string spelling_;
  std::u32string folded_, whole_;
  std::vector<std::uint32_t> ids_;
};

void weigh_chunk(const Model& model, ProfileChunk& chunk) {
  const std::size_t width = model.attributes.size(), cells = chunk.cells.size() - 1;
  for (std::size_t i = 0; i < model.whole(); ++i) {
    const Counts& values = model.attributes[i].values;
    for (std::size_t at = i; at < cells; at += width) chunk.cells[at].count = values[chunk.cells[at].hash];
  }
  for (std::size_t list = 0; list + 1 < chunk.term_bounds.size(); ++list) {
    const Attribute& attribute = model.attributes[list / 2 % width];
    const Counts& counts = list % 2 == 0 ? attribute.words : attribute.grams;
    for (std::size_t at = chunk.term_bounds[list]; at < chunk.term_bounds[list + 1]; ++at)
      chunk.terms[at].weight = idf(model, counts[chunk.terms[at].id]);
  }
  for (Code& code : chunk.codes) code.count = model.attributes.back().words[code.id];
  for (std::size_t row = 0; row + 1 < chunk.code_bounds.size(); ++row) {
    std::sort(chunk.codes.begin() + chunk.code_bounds[row], chunk.codes.begin() + chunk.code_bounds[row + 1],
              [](const Code& a, const Code& b) { return std::tie(a.count, a.begin) < std::tie(b.count, b.begin); });
  }
}

Vectors embed(const Embedder& embedder, const std::vector<ColumnPtr>& columns, const Context& context) {
  Records records;
  std::ranges::copy_if(columns, std::back_inserter(records.columns), [](const ColumnPtr& c) { return c != nullptr; });
  const Dictionary texts = record_texts(records, context);
  Buffer<std::string_view> views(texts.size());
  for (std::size_t i = 0; i < views.size(); ++i) views[i] = texts[i];
  return embedder.embed(views, context);
}

}  // namespace

float idf(const Model& model, std::uint32_t count) {
  return static_cast<float>(std::log(1 + static_cast<double>(model.records) / count));
}

Profiles::Profiles(const Model& model, const std::vector<ColumnPtr>& columns, const Embedder* embedder,
                   const Context& context)
    : width_(model.attributes.size()) {
  for (const ColumnPtr& column : columns) {
    if (column) size_ = column->size;
  }
  chunks_.resize((size_ + chunk_rows - 1) / chunk_rows);
  parallel_for(context, chunks_.size(), [&](std::size_t chunk, unsigned) {
    const std::size_t begin = chunk * chunk_rows, end = std::min(size_, begin + chunk_rows);
    ChunkBuilder builder(model, columns, end - begin);
    for (std::size_t row = begin; row < end; ++row) builder.add_record(row);
    chunks_[chunk] = std::move(builder).finish();
  });
  if (embedder != nullptr && size_ > 0) vectors_ = embed(*embedder, columns, context);
}

void Profiles::count_into(Model& model, const Context& context) const {
  model.records += size_;
  parallel_for(context, width_, [&](std::size_t i, unsigned) {
    constexpr std::size_t ahead = 16;
    Attribute& attribute = model.attributes[i];
    for (std::size_t row = 0; row < size_; ++row) {
      if (row % chunk_rows == 0) context.check_cancelled();
      if (row + 2 * ahead < size_) {
        __builtin_prefetch(&(*this)[row + 2 * ahead].cell(i));
        attribute.values.prefetch((*this)[row + ahead].cell(i).hash);
      }
      const Profile record = (*this)[row];
      if (attribute.shared() && record.has(i)) attribute.values.add(record.cell(i).hash);
      for (const Term& word : record.words(i)) attribute.words.add(word.id);
      for (const Term& gram : record.grams(i)) attribute.grams.add(gram.id);
    }
  });
}

void Profiles::weigh(const Model& model, const Context& context) {
  parallel_for(context, chunks_.size(), [&](std::size_t chunk, unsigned) { weigh_chunk(model, chunks_[chunk]); });
}

}  // namespace limno::trained
