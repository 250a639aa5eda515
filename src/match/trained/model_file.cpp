#include "match/trained/model_file.h"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <memory>

#include "base/diagnostic.h"
#include "match/trained/grades.h"

namespace limno::trained {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "LIMNOMDL";
constexpr std::uint32_t version = 1;

struct Damaged {};

class Writer {
 public:
  template <typename... Numbers>
  void numbers(const Numbers&... values) {
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
  }
  void text(const std::string& value) {
    numbers(std::uint64_t{value.size()});
    bytes += value;
  }
  template <typename List, typename Each>
  void list(const List& items, Each each) {
    numbers(std::uint64_t{items.size()});
    for (const auto& item : items) each(item);
  }
  void counts(const Counts& table) {
    list(table.repeated(), [&](Counts::Entry entry) { numbers(entry.key, static_cast<std::uint32_t>(entry.count)); });
  }

  std::string bytes;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <typename... Numbers>
  void numbers(Numbers&... values) {
    (read(values), ...);
  }
  void text(std::string& value) { value = take(size()); }
  template <typename Item, typename Each>
  void list(std::vector<Item>& items, Each each) {
    for (std::size_t left = size(); left > 0; --left) each(items.emplace_back());
  }
  void counts(Counts& table) {
    for (std::size_t left = size(); left > 0; --left) {
      std::uint64_t key = 0;
      std::uint32_t count = 0;
      numbers(key, count);
      table.add(key, count);
    }
  }
  bool finished() const { return rest_.empty(); }

 private:
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw Damaged();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }
  std::size_t size() {
    std::uint64_t value = 0;
    read(value);
    return value;
  }
  void read(bool& value) { value = take(1).front() != 0; }
  template <typename Number>
  void read(Number& value) {
    std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
    if constexpr (std::is_floating_point_v<Number>) {
      if (!std::isfinite(value)) throw Damaged();
    }
  }

  std::string_view rest_;
};

// The one statement of the layout, for both directions.
template <typename Stream, typename AnyModel>
void transfer(Stream& stream, AnyModel& model) {
  const auto number = [&](auto& value) { stream.numbers(value); };
  stream.numbers(model.one_table, model.records, model.threshold);
  stream.list(model.attributes, [&](auto& attribute) {
    stream.text(attribute.left);
    stream.text(attribute.right);
    stream.numbers(attribute.form, attribute.numeric, attribute.in_whole, attribute.by_words, attribute.by_grams);
    for (auto* counts : {&attribute.values, &attribute.words, &attribute.grams}) stream.counts(*counts);
  });
  stream.list(model.scheme.column_keys, [&](auto& key) { stream.list(key, number); });
  stream.numbers(model.scheme.rare_count, model.scheme.paired_words);
  stream.list(model.trees, [&](auto& tree) {
    stream.list(tree.nodes, [&](auto& node) { stream.numbers(node.feature, node.low, node.high, node.value); });
  });
  stream.text(model.embedding);
  stream.text(model.embedding_fingerprint);
  const auto comparison = [&](auto& one) {
    stream.numbers(one.kind, one.attribute, one.by_chance);
    stream.list(one.weights, number);
  };
  stream.list(model.comparisons, comparison);
  stream.list(model.relations, [&](auto& relation) {
    stream.numbers(relation.log_odds);
    stream.list(relation.comparisons, comparison);
  });
  stream.numbers(model.slope, model.intercept);
}

// Whether using it would stay within its own lists.
bool is_sound(const Model& model) {
  if (model.attributes.size() < 2 || model.attributes.size() > most_attributes || model.records == 0) return false;
  const auto has_column = [&](const std::string Attribute::* side) {
    return std::ranges::any_of(std::span(model.attributes).first(model.whole()),
                               [&](const Attribute& attribute) { return !(attribute.*side).empty(); });
  };
  if (!has_column(&Attribute::left) || !has_column(&Attribute::right) || model.scheme.paired_words > most_paired_words)
    return false;
  const auto sound_key = [&](const std::vector<std::uint32_t>& key) {
    return !key.empty() && std::ranges::max(key) < model.whole();
  };
  const auto sound_comparison = [&](const Comparison& comparison) {
    return comparison.kind <= Comparison::Kind::codes && comparison.attribute <= model.whole() &&
           comparison.weights.size() == count_levels(comparison.kind) &&
           (comparison.kind != Comparison::Kind::amount || model.attributes[comparison.attribute].numeric);
  };
  const auto sound_relation = [&](const Relation& relation) {
    return std::ranges::equal(relation.comparisons, model.comparisons, {}, &Comparison::kind, &Comparison::kind) &&
           std::ranges::all_of(relation.comparisons, sound_comparison);
  };
  return std::ranges::all_of(model.relations, sound_relation) && model.trees.empty() != model.comparisons.empty() &&
         std::ranges::all_of(model.trees, is_tree) && model.embedding.empty() == model.embedding_fingerprint.empty() &&
         std::ranges::all_of(model.scheme.column_keys, sound_key) &&
         std::ranges::all_of(model.comparisons, sound_comparison);
}

// At most `most` of its bytes, or nothing with errno set.
std::optional<std::string> read_bytes(const std::filesystem::path& path, std::size_t most) {
  const auto close = [](std::FILE* open) { static_cast<void>(std::fclose(open)); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"));
  if (!file) return std::nullopt;
  std::string bytes, block(std::min<std::size_t>(most, 1U << 16U), 0);
  while (bytes.size() < most && std::feof(file.get()) == 0) {
    bytes.append(block, 0, std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) return std::nullopt;
  }
  return bytes;
}

[[noreturn]] void refuse(const std::filesystem::path& path, std::string_view problem, std::string hint) {
  throw Error({.code = "bad-model", .message = fmt::format("{} {}", path.string(), problem), .hint = std::move(hint)});
}

}  // namespace

std::string encode_model(const Model& model) {
  Writer writer{std::string(magic)};
  writer.numbers(version);
  transfer(writer, model);
  writer.numbers(std::uint64_t{XXH3_64bits(writer.bytes.data(), writer.bytes.size())});
  return std::move(writer.bytes);
}

bool is_model_file(const std::filesystem::path& path) { return read_bytes(path, magic.size()) == magic; }

Model read_model(const std::filesystem::path& path) {
  const std::optional<std::string> file = read_bytes(path, std::string::npos);
  if (!file) {
    const std::string cause = std::generic_category().message(errno);
    throw Error({.code = "missing-model",
                 .message = fmt::format("cannot read the model {}: {}", path.string(), cause),
                 .hint = "make it with `limno train`; a relative path starts from the rules file"});
  }
  const std::string_view bytes = *file;
  if (!bytes.starts_with(magic)) refuse(path, "is not a model from `limno train`", "train it again");
  try {
    std::uint32_t its_version = 0;
    std::uint64_t checksum = 0;
    const std::string_view body = bytes.substr(0, bytes.size() - sizeof(checksum));
    Reader(bytes.substr(magic.size())).numbers(its_version);
    if (its_version > version) {
      refuse(path, fmt::format("is a model of version {}, and this Limno reads up to version {}", its_version, version),
             "use a newer Limno, or train the model again with this one");
    }
    Reader(bytes.substr(body.size())).numbers(checksum);
    const std::size_t header = magic.size() + sizeof(version);
    if (body.size() < header || checksum != XXH3_64bits(body.data(), body.size())) throw Damaged();
    Reader reader(body.substr(header));
    Model model;
    transfer(reader, model);
    if (!reader.finished() || !is_sound(model)) throw Damaged();
    return model;
  } catch (const Damaged&) {
    refuse(path, "is damaged or cut short", "copy it again, or train it again");
  }
}

}  // namespace limno::trained
