#include "api/decision_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "api/place_resolver.h"
#include "base/text.h"
#include "workspace/decisions.h"

namespace limno {
namespace {

using Action = Decision::Action;

[[noreturn]] void refuse_words(std::string message, std::string hint) {
  throw Error({.code = "bad-decision", .message = std::move(message), .hint = std::move(hint)});
}

std::optional<std::uint64_t> read_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  return problem == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

bool take_mark(std::string_view& text, char mark) {
  if (!text.starts_with(mark)) return false;
  text.remove_prefix(1);
  return true;
}

bool can_follow_place(std::string_view rest) { return rest.empty() || rest.find_first_of(":=,") == 0; }

// Removes " (in FILE)". The file's name may have brackets of its own, as `sales (1).parquet` does.
void skip_file_note(std::string_view& text) {
  if (!text.starts_with(" (in ")) return;
  std::size_t close = text.find(')');
  while (close != std::string_view::npos && !can_follow_place(text.substr(close + 1)))
    close = text.find(')', close + 1);
  if (close != std::string_view::npos) text.remove_prefix(close + 1);
}

// Removes NAME:NUMBER, NAME#NUMBER, "NAME row NUMBER" or NUMBER. A path may hold any of the marks, as in
// s3://host:9000/year=2025/a.csv, so the place ends with the first number that stands between them.
std::optional<TypedPlace> take_place(std::string_view& text) {
  constexpr std::string_view digits = "0123456789", row_word = " row ";
  for (std::size_t at = 0, end = 0; (at = text.find_first_of(digits, end)) != std::string_view::npos;) {
    end = std::min(text.find_first_not_of(digits, at), text.size());
    std::string_view name = text.substr(0, at), rest = text.substr(end);
    const bool is_worded = name.ends_with(row_word), is_row = is_worded || name.ends_with('#');
    if (is_worded) skip_file_note(rest);
    if (!(is_row || name.empty() || name.ends_with(':')) || !can_follow_place(rest)) continue;
    const std::optional<std::uint64_t> number = read_number(text.substr(at, end - at));
    if (!number) break;
    name.remove_suffix(is_worded ? row_word.size() : std::min<std::size_t>(name.size(), 1));
    text = rest;
    return TypedPlace{std::string(name), *number, is_row};
  }
  return std::nullopt;
}

[[noreturn]] void refuse_word(Action action, std::string_view word) {
  const bool is_pair = action == Action::confirm || action == Action::reject;
  refuse_words(fmt::format("'{}' is not something to {}", printable(word),
                           review::action_names.at(static_cast<std::size_t>(action))),
               is_pair                  ? "write FILE:LINE,FILE:LINE"
               : action == Action::edit ? "write FILE:LINE:COLUMN=VALUE, or FILE:LINE=TERM for a triple's object"
                                        : "write FILE:LINE:COLUMN for a cell, or FILE:LINE for a row or triple");
}

Decision read_decision(Action action, std::string_view word, PlaceResolver& resolver) {
  Decision decision{.action = action};
  std::string_view rest = word;
  const std::optional<TypedPlace> place = take_place(rest);
  if (!place) refuse_word(action, word);
  std::optional<TypedPlace> other;
  if (action == Action::confirm || action == Action::reject) {
    if (take_mark(rest, ',')) other = take_place(rest);
    if (!other) refuse_word(action, word);
    if (other->name.empty()) other = {place->name, other->number, other->is_row || place->is_row};
  } else if (take_mark(rest, ':')) {
    decision.column = rest.substr(0, action == Action::edit ? rest.find('=') : rest.size());
    rest.remove_prefix(decision.column.size());
    if (decision.column.empty()) refuse_word(action, word);
  }
  if (action == Action::edit ? !take_mark(rest, '=') : !rest.empty()) refuse_word(action, word);
  decision.value = rest;

  const PlaceResolver::Row row = resolver.find(*place);
  decision.source = row.source;
  decision.row = row.number;
  if (other) {
    const PlaceResolver::Row second = resolver.find(*other);
    decision.other_source = second.source;
    decision.other_row = second.number;
  }
  return decision;
}

}  // namespace

std::vector<Decision> decisions_in(std::span<const std::string> words, const Workspace& workspace,
                                   const Context& context) {
  const auto& names = review::action_names;
  const auto is_action = [&](const std::string& word) { return std::ranges::count(names, word) > 0; };
  PlaceResolver resolver(workspace, context);
  std::vector<Decision> decisions;
  for (auto at = words.begin(); at != words.end();) {
    if (!is_action(*at)) {
      refuse_words(fmt::format("'{}' is not a decision", printable(*at)),
                   "start with keep, edit, delete, confirm, reject, undo or history");
    }
    const auto action = static_cast<Action>(std::ranges::find(names, *at) - names.begin());
    const auto end = std::find_if(at + 1, words.end(), is_action);
    if (end == at + 1)
      refuse_words(fmt::format("there is nothing to {}", *at), "name a place after it, such as tax.csv:17:city");
    while (++at != end) decisions.push_back(read_decision(action, *at, resolver));
  }
  return decisions;
}

DecideOptions with_words_read(DecideOptions options) {
  const std::vector<std::string>& words = options.words;
  if (!options.decisions.empty() + options.undo.has_value() + options.history + !words.empty() != 1)
    refuse_words("a step takes either decisions, an undo or the history", "ask for one of them");
  if (words.empty()) return options;
  if (words.front() == "history") {
    if (words.size() > 1) refuse_words("history takes nothing more", "write `history` alone");
    options.history = true;
  } else if (words.front() == "undo") {
    options.undo = words.size() == 1 ? 0 : read_number(words[1]).value_or(0);
    if (words.size() > 2 || (words.size() == 2 && *options.undo == 0))
      refuse_words("undo takes the number of one step, or nothing", "`limno decide DIR history` lists the steps");
  }
  return options;
}

}  // namespace limno
