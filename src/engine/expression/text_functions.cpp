#include "engine/expression/text_functions.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "engine/expression/cells.h"
#include "engine/expression/operators.h"
#include "engine/expression/simd.h"
#include "match/text_measures.h"

namespace limno::expression {
namespace {

using ir::Op;
using Text = std::string_view;

constexpr std::size_t longest_result = std::size_t{64} << 20U;

// Text is mostly ASCII, which can be seen eight bytes at a time.
std::size_t length_of(Text text) {
  std::uint64_t bits = 0;
  std::size_t at = 0;
  for (std::uint64_t word = 0; at + sizeof(word) <= text.size(); at += sizeof(word)) {
    std::memcpy(&word, text.data() + at, sizeof(word));
    bits |= word;
  }
  for (; at < text.size(); ++at) bits |= static_cast<unsigned char>(text[at]);
  return (bits & 0x8080'8080'8080'8080U) == 0 ? text.size() : count_code_points(text);
}

// Whether the codes lie close together, as they do when a dictionary is tabulated, and all between them is ASCII.
bool is_ascii_stretch(const Dictionary& dictionary, const Vector& codes, std::size_t size) {
  std::int64_t low = codes.ints()[0];
  std::int64_t high = low;
  simd::extend_bounds(codes.ints(), size, low, high);
  if (static_cast<std::size_t>(high - low) > 2 * size) return false;
  const Text first = dictionary[static_cast<std::size_t>(low)];
  const Text last = dictionary[static_cast<std::size_t>(high)];
  return simd::is_ascii(first.data(), static_cast<std::size_t>(last.data() - first.data()) + last.size());
}

NodePtr length_node(const NodePtr& arg) {
  const auto run = [arg](const Batch& batch) -> Vector {
    auto* const out = scratch<std::int64_t>(batch.size);
    const std::size_t size = batch.size;
    const Vector values = run_at_width(*arg, batch, sizeof(std::int64_t));
    if (!arg->cells) {
      for (std::size_t i = 0; i < size; ++i) out[i] = static_cast<std::int64_t>(length_of(values.texts()[i]));
    } else if (const Dictionary& texts = *arg->cells->column->dictionary; is_ascii_stretch(texts, values, size)) {
      for (std::size_t i = 0; i < size; ++i) out[i] = std::ssize(texts[values.ints()[i]]);
    } else {
      for (std::size_t i = 0; i < size; ++i) out[i] = static_cast<std::int64_t>(length_of(texts[values.ints()[i]]));
    }
    return {.data = out, .states = values.states == nullptr ? nullptr : derive_states({&values, 1}, size)};
  };
  return make_node(
      {.type = {Kind::integer}, .bounds = {0, Int128{1} << 40U}, .cost = arg->cost + text_cost, .run = run});
}

// Only the latest % ever needs another try, so this takes no more than text times pattern steps.
bool is_like(Text text, Text pattern) {
  std::size_t at = 0;
  std::size_t next = 0;
  std::size_t retry_at = 0;
  std::size_t retry_next = Text::npos;
  while (at < text.size()) {
    if (next < pattern.size() && pattern[next] == '%') {
      retry_next = ++next;
      retry_at = at;
      if (next == pattern.size()) return true;
    } else if (next < pattern.size() && (pattern[next] == '_' || pattern[next] == text[at])) {
      at = pattern[next++] == '_' ? advance(text, at, 1) : at + 1;
    } else if (retry_next == Text::npos) {
      return false;
    } else {
      retry_at = advance(text, retry_at, 1);
      if (pattern[retry_next] != '_') retry_at = std::min(text.find(pattern[retry_next], retry_at), text.size());
      at = retry_at;
      next = retry_next;
    }
  }
  return pattern.find_first_not_of('%', next) == Text::npos;
}

std::shared_ptr<RegexPool> compile_pattern(const ir::Expr& expr) {
  return std::make_shared<RegexPool>(expr.args[1]->value.text, expr.args[1]->where);
}

NodePtr extract_node(const ir::Expr& expr, const Nodes& args) {
  const auto run = [args, pool = compile_pattern(expr)](const Batch& batch) {
    const auto regex = pool->borrow();
    const int group = std::min(regex->NumberOfCapturingGroups(), 1);
    return map_items(run_all(args, batch), batch.size, Text{}, [&](Args values, std::size_t i, Text& out) {
      const Text text = values[0].texts()[i];
      std::array<absl::string_view, 2> found;
      if (!regex->Match(text, 0, text.size(), RE2::UNANCHORED, found.data(), group + 1)) return State::null;
      out = found[static_cast<std::size_t>(group)];
      return State::value;
    });
  };
  return make_node({.type = {Kind::text}, .cost = total_cost(args) + 5 * text_cost, .run = run});
}

State trim(Args args, std::size_t i, Text& out) {
  out = args[0].texts()[i];
  out.remove_prefix(std::min(out.find_first_not_of(' '), out.size()));
  out = out.substr(0, out.find_last_not_of(' ') + 1);
  return State::value;
}

State substr(Args args, std::size_t i, Text& out) {
  const Text text = args[0].texts()[i];
  const Int128 start = args[1].units(i);
  const std::size_t begin = start <= 1 ? 0 : advance(text, 0, start - 1);
  out = text.substr(begin);
  if (args.size() < 3) return State::value;
  if (args[2].units(i) < 0) return State::null;
  // Positions before the first use up length too.
  const Int128 length = args[2].units(i) + std::min<Int128>(start - 1, 0);
  out = out.substr(0, length <= 0 ? 0 : advance(out, 0, length));
  return State::value;
}

void append_replaced(std::string& out, Text text, Text from, Text to, const SourceRange& where) {
  for (std::size_t at = 0; !from.empty() && (at = text.find(from)) != Text::npos;) {
    out.append(text.substr(0, at)).append(to);
    check_length(out.size(), where);
    text.remove_prefix(at + from.size());
  }
  out += text;
}

void append_padded(std::string& out, Text text, Int128 length, Text fill, const SourceRange& where) {
  if (length <= 0) return;
  const Int128 missing = length - count_code_points(text);
  if (const std::size_t each = count_code_points(fill); missing > 0 && each > 0) {
    check_length(missing, where);
    for (auto whole = static_cast<std::size_t>(missing) / each; whole > 0; --whole) out += fill;
    out += fill.substr(0, advance(fill, 0, static_cast<std::size_t>(missing) % each));
  }
  out += text.substr(0, advance(text, 0, length));
}

// `append(out, args, i)` writes the result.
template <typename Append>
NodePtr built_text(const Nodes& args, const Append& append) {
  return scalar_function<Text>({Kind::text}, args, [append](Args values, std::size_t i, Text& out) {
    std::string text;
    append(text, values, i);
    out = scratch_copy(text);
    return State::value;
  });
}

template <typename Holds>
Truth decide_items(Args args, std::size_t size, Holds holds) {
  const State* const states = derive_states(args, size);
  const Mask present = in_state(states, size, State::value);
  Mask yes;
  present.for_each([&](std::size_t i) { yes.set(i, holds(i)); });
  return {.yes = yes, .no = present & ~yes, .spoilt = in_state(states, size, State::spoilt)};
}

}  // namespace

void check_length(Int128 bytes, const SourceRange& where) {
  if (bytes <= Int128{longest_result}) return;
  throw Error({.code = "text-too-long",
               .where = where,
               .message = fmt::format("this makes a text of more than {} MB", longest_result >> 20U),
               .hint = "check the lengths and replacements that the function is given"});
}

std::size_t advance(Text text, std::size_t from, Int128 count) {
  if (count >= Int128{text.size() - from}) return text.size();
  for (auto left = static_cast<std::int64_t>(count); left > 0 && from < text.size(); --left) {
    ++from;
    while (from < text.size() && is_continuation_byte(text[from])) ++from;
  }
  return from;
}

void append_in_case(std::string& out, Text text, bool upper) {
  const char first = upper ? 'a' : 'A';
  while (!text.empty()) {
    utf8proc_int32_t point = 0;
    const auto* const bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
    const auto length = bytes[0] < 0x80 ? 0 : utf8proc_iterate(bytes, std::ssize(text), &point);
    if (length <= 0) {
      out += text[0] >= first && text[0] < first + 26 ? static_cast<char>(bytes[0] ^ 0x20U) : text[0];
      text.remove_prefix(1);
      continue;
    }
    std::array<utf8proc_uint8_t, 4> encoded{};
    const auto size = utf8proc_encode_char(upper ? utf8proc_toupper(point) : utf8proc_tolower(point), encoded.data());
    out.append(encoded.begin(), encoded.begin() + size);
    text.remove_prefix(static_cast<std::size_t>(length));
  }
}

RegexPool::RegexPool(std::string pattern, const SourceRange& where) : pattern_(std::move(pattern)) {
  const auto regex = borrow();
  if (regex->ok()) return;
  throw Error({.code = "bad-pattern",
               .where = where,
               .message = "this is not a regular expression: " + printable(regex->error())});
}

std::shared_ptr<const RE2> RegexPool::borrow() {
  const std::scoped_lock lock(mutex_);
  const auto idle = std::ranges::find_if(copies_, [](const auto& copy) { return copy.use_count() == 1; });
  return idle != copies_.end() ? *idle : copies_.emplace_back(std::make_shared<const RE2>(pattern_, RE2::Quiet));
}

NodePtr text_node(const ir::Expr& expr, const Nodes& args) {
  switch (expr.op) {
    case Op::length:
      return length_node(args[0]);
    case Op::concat:
      return built_text(args, [where = expr.where](std::string& out, Args values, std::size_t i) {
        for (const Vector& part : values) out += part.texts()[i];
        check_length(out.size(), where);
      });
    case Op::lower:
    case Op::upper:
      return built_text(args, [upper = expr.op == Op::upper](std::string& out, Args values, std::size_t i) {
        append_in_case(out, values[0].texts()[i], upper);
      });
    case Op::soundex:
      return scalar_function<Text>(expr.type, args, [](Args values, std::size_t i, Text& out) {
        out = scratch_copy(soundex(values[0].texts()[i]));
        return out.empty() ? State::null : State::value;
      });
    case Op::trim:
      return scalar_function<Text>(expr.type, args, trim);
    case Op::substr:
      return scalar_function<Text>(expr.type, args, substr);
    case Op::replace:
      return built_text(args, [where = expr.where](std::string& out, Args values, std::size_t i) {
        append_replaced(out, values[0].texts()[i], values[1].texts()[i], values[2].texts()[i], where);
      });
    case Op::lpad:
      return built_text(args, [where = expr.where](std::string& out, Args values, std::size_t i) {
        append_padded(out, values[0].texts()[i], values[1].units(i), values[2].texts()[i], where);
      });
    default:
      return extract_node(expr, args);
  }
}

TestPtr pattern_test(const ir::Expr& expr, const Nodes& args) {
  if (expr.op == Op::like) {
    return leaf_test(total_cost(args) + text_cost, [args](const Batch& batch) {
      const Args values = run_all(args, batch);
      return decide_items(values, batch.size,
                          [&](std::size_t i) { return is_like(values[0].texts()[i], values[1].texts()[i]); });
    });
  }
  return leaf_test(total_cost(args) + 3 * text_cost, [args, pool = compile_pattern(expr)](const Batch& batch) {
    const Args values = run_all(args, batch);
    const auto regex = pool->borrow();
    return decide_items(values, batch.size, [&](std::size_t i) {
      const Text text = values[0].texts()[i];
      return regex->Match(text, 0, text.size(), RE2::ANCHOR_BOTH, nullptr, 0);
    });
  });
}

}  // namespace limno::expression
