#include "lake/fuzzy.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "base/text.h"
#include "match/similarities.h"
#include "match/text_measures.h"
#include "table/used_texts.h"

namespace limno::lake {
namespace {

// With fewer letters a key is a number or a code, in which every character counts.
constexpr std::size_t least_letters = 4;
// Shorter names are too often one edit from another name: Iceland and Ireland, Gambia and Zambia.
constexpr std::size_t letters_for_one_edit = 8, letters_for_two_edits = 20;

constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

// What is compared of a key.
struct Skeleton {
  std::string text;   // its words run together, without case or accents
  std::string marks;  // what no edit may touch: numbers, and a last word such as B or VIII
  std::size_t letters = 0;

  std::size_t edits() const { return letters >= letters_for_two_edits ? 2 : letters >= letters_for_one_edit ? 1 : 0; }
};

Skeleton skeleton_of(std::string_view key) {
  Skeleton skeleton;
  const std::vector<std::string> words = words_of(without_accents(key));
  for (const std::string& word : words) {
    // 1.5 is not 15.
    if (!skeleton.text.empty() && is_digit(skeleton.text.back()) && is_digit(word.front())) skeleton.text += '.';
    skeleton.text += word;
  }
  bool in_number = false;
  for (const char byte : skeleton.text) {
    const bool digit = is_digit(byte);
    if (digit || in_number) skeleton.marks += digit ? byte : ' ';
    if (!digit && byte != '.' && !is_continuation_byte(byte)) ++skeleton.letters;
    in_number = digit;
  }
  if (words.size() > 1 && !is_digit(words.back().front()) &&
      (words.back().size() == 1 || words.back().find_first_not_of("ivx") == std::string::npos)) {
    skeleton.marks += words.back();
  }
  return skeleton;
}

// Whether they differ by one swap of neighbours, which is one slip of the fingers but two edits.
bool differ_by_swap(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  return at + 1 < a.size() && a[at] == b[at + 1] && a[at + 1] == b[at] && a.substr(at + 2) == b.substr(at + 2);
}

// The keys of one side that may have a fuzzy partner.
struct Side {
  std::vector<Skeleton> skeletons;
  std::vector<std::uint32_t> codes;

  void add(std::uint32_t code, std::string_view key) {
    Skeleton skeleton = skeleton_of(key);
    if (skeleton.letters < least_letters) return;
    skeletons.push_back(std::move(skeleton));
    codes.push_back(code);
  }

  RecordsPtr records() const {
    ColumnBuilder texts({});
    for (const Skeleton& skeleton : skeletons) texts.append(Value::of_text(skeleton.text));
    return std::make_shared<const Records>(Records{.columns = {share(std::move(texts).finish())}});
  }
};

struct Nearest {
  std::size_t edits = SIZE_MAX;
  RowId place = no_row;  // no_row after a tie

  void offer(std::size_t distance, RowId other) {
    if (distance <= edits) place = distance < edits ? other : no_row;
    edits = std::min(edits, distance);
  }
};

std::vector<Nearest> find_nearest(const Side& ours, const Side& theirs, const Context& context) {
  std::vector<Nearest> nearest(ours.codes.size());
  if (ours.codes.empty() || theirs.codes.empty()) return nearest;
  const MatcherPtr matcher = levenshtein_matcher();
  const auto scorer = matcher->prepare(ours.records(), theirs.records(), context);
  std::mutex mutex;
  scorer->join(2, context, [&](std::span<const ScoredPair> pairs, unsigned /*worker*/) {
    const std::scoped_lock lock(mutex);
    for (const ScoredPair& pair : pairs) {
      const Skeleton& a = ours.skeletons[pair.left];
      const Skeleton& b = theirs.skeletons[pair.right];
      const std::size_t edits = differ_by_swap(a.text, b.text) ? 1 : static_cast<std::size_t>(pair.score);
      if (edits == 0 || (edits <= std::max(a.edits(), b.edits()) && a.marks == b.marks)) {
        nearest[pair.left].offer(edits, pair.right);
      }
    }
  });
  return nearest;
}

}  // namespace

std::string without_accents(std::string_view text) {
  // Letters with a stroke do not decompose.
  constexpr std::u32string_view struck = U"øØłŁđĐħĦı", plain = U"oOlLdDhHi";
  std::u32string points;
  append_code_points(points, text);
  std::string out;
  for (char32_t point : points) {
    if (const std::size_t at = struck.find(point); at != std::u32string_view::npos) point = plain[at];
    std::array<utf8proc_int32_t, 8> parts{static_cast<utf8proc_int32_t>(point)};
    const utf8proc_ssize_t count =
        point < 0x80U ? 1 : utf8proc_decompose_char(parts[0], parts.data(), parts.size(), UTF8PROC_DECOMPOSE, nullptr);
    for (const utf8proc_int32_t part : std::span(parts).first(static_cast<std::size_t>(count))) {
      // The marks of other blocks are the vowels of their scripts.
      if (part >= 0x300 && part < 0x370) continue;
      std::array<utf8proc_uint8_t, 4> bytes{};
      out.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(part, bytes.data()));
    }
  }
  return out;
}

bool may_match_fuzzily(std::string_view key) { return skeleton_of(key).letters >= least_letters; }

Buffer<RowId> partners_among(std::span<const std::string_view> keys, const Column& lake_keys, const Context& context) {
  auto partners = Buffer<RowId>::filled(keys.size(), no_row);
  if (lake_keys.nulls == lake_keys.size) return partners;
  const Dictionary& texts = *lake_keys.dictionary;
  DictionaryBuilder known;
  for (std::size_t code = 0; code < texts.size(); ++code) known.intern(texts[code]);
  Side ours, theirs;
  for (std::uint32_t place = 0; place < keys.size(); ++place) {
    if (place % morsel_rows == 0) context.check_cancelled();
    partners[place] = known.find(keys[place]).value_or(no_row);
    if (partners[place] == no_row) ours.add(place, keys[place]);
  }
  for (std::uint32_t code = 0; code < texts.size() && !ours.codes.empty(); ++code) {
    if (code % morsel_rows == 0) context.check_cancelled();
    theirs.add(code, texts[code]);
  }
  const std::vector<Nearest> nearest = find_nearest(ours, theirs, context);
  for (std::size_t i = 0; i < nearest.size(); ++i) {
    if (nearest[i].place != no_row) partners[ours.codes[i]] = theirs.codes[nearest[i].place];
  }
  return partners;
}

Column with_fuzzy_partners(const Column& keys, const Column& lake_keys, const Context& context) {
  std::vector<std::string_view> texts;
  Buffer<std::uint32_t> codes = recode_texts(keys, [&](std::string_view text) {
    texts.push_back(text);
    return static_cast<std::uint32_t>(texts.size() - 1);
  });
  Buffer<RowId> new_codes = partners_among(texts, lake_keys, context);
  DictionaryBuilder respelt;
  for (std::size_t place = 0; place < texts.size(); ++place) {
    const RowId partner = new_codes[place];
    new_codes[place] = respelt.intern(partner == no_row ? texts[place] : (*lake_keys.dictionary)[partner]);
  }
  if (!texts.empty()) std::ranges::transform(codes, codes.begin(), [&](std::uint32_t code) { return new_codes[code]; });
  return with_texts(keys, codes, std::move(respelt).finish());
}

}  // namespace limno::lake
