#include "learn/model_settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/confinement.h"
#include "base/diagnostic.h"
#include "io/local_file.h"
#include "learn/weight_files.h"

namespace limno {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Slot = WordPiece::Slot;

bool is_file(const fs::path& path) {
  require_allowed(path);
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

Buffer<char> read_file(const fs::path& path, const Context& context) {
  return Input(path.string(), open_local_file(path, path.string(), context)).read_all(context);
}

// Null where there is no such member.
const Json& member(const Json& object, const char* name) {
  static const Json none;
  const auto found = object.find(name);
  return found == object.end() ? none : *found;
}

template <typename Value>
Value member_or(const Json& object, const char* name, Value otherwise) {
  const Json& value = member(object, name);
  if (value.is_null()) return otherwise;
  return value.get<Value>();
}

// What is wrong with a file, before its name is added.
struct Unsupported : std::runtime_error {
  Unsupported(std::string_view expected, std::string_view found)
      : std::runtime_error(fmt::format("expected {}, but found {}", expected, found)) {}
};

[[noreturn]] void refuse(const fs::path& path, std::string_view problem) {
  throw Error({.code = "bad-model",
               .message = fmt::format("{}: {}", path.string(), problem),
               .hint =
                   "use a model of the BERT family, such as Xenova/all-MiniLM-L6-v2; if a fetched model is damaged, "
                   "delete its folder"});
}

// Passes the file's content to `use`, if there is such a file.
bool read_json(const fs::path& path, const Context& context, const std::function<void(const Json&)>& use) {
  if (!is_file(path)) return false;
  const Buffer<char> bytes = read_file(path, context);
  try {
    use(Json::parse(bytes.begin(), bytes.end()));
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    refuse(path, fmt::format("the file is damaged: {}", cause.substr(cause.find("] ") + 2, 200)));
  } catch (const Unsupported& error) {
    refuse(path, error.what());
  }
  return true;
}

std::string type_of(const Json& part) { return member_or<std::string>(part, "type", "none"); }

TokenId id_of(const WordPiece& model, const std::string& token) {
  if (const auto id = model.vocabulary.find(token)) return *id;
  throw Unsupported(fmt::format("the token {} in the vocabulary", token), "none");
}

void use_bert_layout(TokenId start, TokenId separator, WordPiece& model) {
  model.single_layout = {{.id = start}, {.kind = Slot::Kind::first_text}, {.id = separator}};
  model.pair_layout = model.single_layout;
  model.pair_layout.push_back({.kind = Slot::Kind::second_text, .segment = 1});
  model.pair_layout.push_back({.id = separator, .segment = 1});
}

std::vector<Slot> read_template(const Json& places, const Json& special_tokens) {
  std::vector<Slot> layout;
  for (const Json& place : places) {
    if (const Json& text = member(place, "Sequence"); !text.is_null()) {
      layout.push_back({.kind = text.at("id") == "A" ? Slot::Kind::first_text : Slot::Kind::second_text,
                        .segment = text.at("type_id").get<TokenId>()});
      continue;
    }
    const Json& token = place.at("SpecialToken");
    for (const Json& id : special_tokens.at(token.at("id").get<std::string>()).at("ids")) {
      layout.push_back({.id = id.get<TokenId>(), .segment = token.at("type_id").get<TokenId>()});
    }
  }
  if (std::ranges::count(layout, Slot::Kind::token, &Slot::kind) == 0) {
    throw Unsupported("a template with tokens such as [CLS]", "one without");
  }
  return layout;
}

void read_layouts(const Json& processor, WordPiece& model) {
  const std::string type = type_of(processor);
  if (type == "TemplateProcessing") {
    model.single_layout = read_template(processor.at("single"), processor.at("special_tokens"));
    model.pair_layout = read_template(processor.at("pair"), processor.at("special_tokens"));
    return;
  }
  if (type != "BertProcessing" && type != "RobertaProcessing") throw Unsupported("BERT's post-processor", type);
  const auto separator = processor.at("sep").at(1).get<TokenId>();
  use_bert_layout(processor.at("cls").at(1).get<TokenId>(), separator, model);
  if (type == "RobertaProcessing") {
    model.pair_layout = model.single_layout;
    model.pair_layout.insert(model.pair_layout.end(),
                             {{.id = separator}, {.kind = Slot::Kind::second_text}, {.id = separator}});
  }
}

BertNormaliser read_normaliser(const Json& normaliser) {
  if (normaliser.is_null()) return {.clean = false, .separate_cjk = false, .strip_accents = false, .lower_case = false};
  if (type_of(normaliser) != "BertNormalizer") throw Unsupported("the normaliser BertNormalizer", type_of(normaliser));
  const bool lower_case = member_or(normaliser, "lowercase", true);
  return {.clean = member_or(normaliser, "clean_text", true),
          .separate_cjk = member_or(normaliser, "handle_chinese_chars", true),
          .strip_accents = member_or(normaliser, "strip_accents", lower_case),
          .lower_case = lower_case};
}

void read_tokenizer_json(const Json& root, WordPiece& model) {
  const Json& core = root.at("model");
  // Early files do not name the type.
  const auto type = member_or<std::string>(core, "type",
                                           core.contains("max_input_chars_per_word") ? "WordPiece"
                                           : core.contains("merges")                 ? "BPE"
                                                                                     : "Unigram");
  if (type != "WordPiece") throw Unsupported("a WordPiece tokeniser", type);
  if (const auto splitter = type_of(member(root, "pre_tokenizer")); splitter != "BertPreTokenizer") {
    throw Unsupported("the pre-tokeniser BertPreTokenizer", splitter);
  }
  model.normaliser = read_normaliser(member(root, "normalizer"));
  for (const auto& [piece, id] : core.at("vocab").get_ref<const Json::object_t&>())
    model.vocabulary.add(piece, id.get<TokenId>());
  model.unknown = id_of(model, member_or<std::string>(core, "unk_token", "[UNK]"));
  model.continuation = member_or(core, "continuing_subword_prefix", model.continuation);
  model.longest_word = member_or(core, "max_input_chars_per_word", model.longest_word);
  for (const Json& token : member(root, "added_tokens")) {
    auto text = token.at("content").get<std::string>();
    if (member_or(token, "single_word", false)) throw Unsupported("added tokens without single_word", text);
    const bool normalised = member_or(token, "normalized", false);
    if (normalised) text = model.normaliser.apply(text);
    if (text.empty()) continue;
    (normalised ? model.added_when_normalised : model.added_as_written)
        .push_back({text, token.at("id").get<TokenId>()});
  }
  read_layouts(member(root, "post_processor"), model);
}

void read_vocab_txt(const fs::path& folder, const Context& context, WordPiece& model) {
  const fs::path path = folder / "vocab.txt";
  if (!is_file(path)) refuse(folder, "expected tokenizer.json or vocab.txt in this folder, but found neither");
  const Buffer<char> bytes = read_file(path, context);
  std::string_view rest(bytes.data(), bytes.size());
  for (TokenId id = 0; !rest.empty(); ++id) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    model.vocabulary.add(line.substr(0, line.find_last_not_of(" \t\r") + 1), id);
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
  }

  std::array<std::string, 5> special{"[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"};
  read_json(folder / "tokenizer_config.json", context, [&](const Json& config) {
    const auto kind = member_or<std::string>(config, "tokenizer_class", "BertTokenizer");
    const std::array alike{"Bert", "DistilBert", "Electra", "MobileBert", "SqueezeBert", "ConvBert"};
    if (std::ranges::none_of(
            alike, [&](std::string_view name) { return kind.starts_with(std::string(name) + "Tokenizer"); })) {
      throw Unsupported("BertTokenizer for vocab.txt", kind);
    }
    model.normaliser.lower_case = member_or(config, "do_lower_case", true);
    model.normaliser.strip_accents = member_or(config, "strip_accents", model.normaliser.lower_case);
    model.normaliser.separate_cjk = member_or(config, "tokenize_chinese_chars", true);
    const std::array keys{"unk_token", "cls_token", "sep_token", "pad_token", "mask_token"};
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const Json& token = member(config, keys[i]);
      special[i] = token.is_object() ? member_or(token, "content", special[i]) : member_or(config, keys[i], special[i]);
    }
  });
  try {
    model.unknown = id_of(model, special[0]);
    use_bert_layout(id_of(model, special[1]), id_of(model, special[2]), model);
  } catch (const Unsupported& error) {
    refuse(path, error.what());
  }
  for (const std::string& token : special) {
    if (const auto id = model.vocabulary.find(token); id && !token.empty())
      model.added_as_written.push_back({token, *id});
  }
}

}  // namespace

WordPiece read_tokeniser(const fs::path& folder, const Context& context) {
  WordPiece model;
  // Each file below overrules those above it. A vast number is how transformers writes "not known".
  const auto set_length = [&](const Json& object, const char* name) {
    constexpr double vast = 1e6;
    if (const double length = member_or(object, name, vast); length < vast)
      model.max_tokens = static_cast<std::size_t>(std::max(length, 0.0));
  };
  read_json(folder / "tokenizer_config.json", context, [&](const Json& root) { set_length(root, "model_max_length"); });
  const bool whole = read_json(folder / "tokenizer.json", context, [&](const Json& root) {
    read_tokenizer_json(root, model);
    set_length(member(root, "truncation"), "max_length");
  });
  if (!whole) read_vocab_txt(folder, context, model);
  read_json(folder / "sentence_bert_config.json", context, [&](const Json& root) {
    set_length(root, "max_seq_length");
    model.normaliser.lower_case |= member_or(root, "do_lower_case", false);
  });
  read_json(folder / "config.json", context, [&](const Json& root) {
    model.max_tokens = std::min(model.max_tokens, member_or(root, "max_position_embeddings", model.max_tokens));
  });
  if (model.max_tokens < std::max(model.single_layout.size(), model.pair_layout.size())) {
    refuse(folder, fmt::format("expected room for a text, but found a length of {} tokens", model.max_tokens));
  }
  return model;
}

Pooling read_pooling(const fs::path& folder, const Context& context) {
  read_json(folder / "modules.json", context, [](const Json& modules) {
    for (const Json& module : modules) {
      const std::string type = type_of(module);
      if (type.ends_with(".Transformer") || type.ends_with(".Pooling") || type.ends_with(".Normalize")) continue;
      throw Unsupported("only pooling and normalising after the ONNX model", type);
    }
  });
  Pooling pooling = Pooling::mean;
  read_json(folder / "1_Pooling" / "config.json", context, [&](const Json& config) {
    constexpr std::string_view prefix = "pooling_mode_";
    std::vector<std::string> modes;
    for (const auto& [key, value] : config.get_ref<const Json::object_t&>()) {
      if (key.starts_with(prefix) && value == true) modes.push_back(key.substr(prefix.size()));
    }
    const auto mode = member_or(config, "pooling_mode", fmt::format("{}", fmt::join(modes, " and ")));
    if (mode == "cls_token" || mode == "cls") {
      pooling = Pooling::first;
    } else if (mode == "lasttoken") {
      pooling = Pooling::last;
    } else if (mode == "max_tokens" || mode == "max") {
      pooling = Pooling::max;
    } else if (mode != "mean_tokens" && mode != "mean" && mode != "mean_sqrt_len_tokens") {  // the same once normalised
      throw Unsupported("pooling by mean, max, first or last token", mode.empty() ? "none" : mode);
    }
  });
  return pooling;
}

std::string fingerprint_model(const fs::path& folder, const fs::path& onnx_file, const Context& context) {
  std::vector<fs::path> paths{onnx_file,
                              folder / "tokenizer.json",
                              folder / "vocab.txt",
                              folder / "tokenizer_config.json",
                              folder / "sentence_bert_config.json",
                              folder / "config.json",
                              folder / "modules.json",
                              folder / "1_Pooling" / "config.json"};
  for (const std::string& name : weight_files(onnx_file, context)) paths.push_back(onnx_file.parent_path() / name);
  XXH3_state_t state;
  XXH3_128bits_reset(&state);
  Buffer<char> chunk(std::size_t{1} << 18U);
  for (const fs::path& path : paths) {
    const FilePtr file = is_file(path) ? open_local_file(path, path.string(), context) : nullptr;
    const std::uint64_t size = file ? file->size() : 0;
    XXH3_128bits_update(&state, &size, sizeof(size));
    for (std::uint64_t offset = 0; offset < size; offset += chunk.size()) {
      context.check_cancelled();
      XXH3_128bits_update(&state, chunk.data(), file->read_at(offset, chunk));
    }
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace limno
