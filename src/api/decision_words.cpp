#include "api/decision_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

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

// Removes and returns what comes before `mark`, or all.
std::string_view take_until(std::string_view& text, char mark) {
  const std::string_view front = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(text.size(), front.size() + 1));
  return front;
}

// [SOURCE:]ROW, which leaves the column in `text`.
bool take_row(std::string_view& text, std::string& source, std::uint64_t& row) {
  std::string_view part = take_until(text, ':');
  if (!read_number(part)) source = std::exchange(part, take_until(text, ':'));
  row = read_number(part).value_or(0);
  return read_number(part).has_value();
}

Decision read_decision(Action action, std::string_view word) {
  Decision decision{.action = action};
  const bool is_pair = action == Action::confirm || action == Action::reject;
  std::string_view rest = word;
  std::string_view place = is_pair ? take_until(rest, ',') : action == Action::edit ? take_until(rest, '=') : word;
  bool is_whole = take_row(place, decision.source, decision.row) && !word.ends_with(':');
  decision.column = place;
  if (is_pair) {
    is_whole = is_whole && place.empty() && take_row(rest, decision.other_source, decision.other_row) && rest.empty();
  } else if (action == Action::edit) {
    decision.value = rest;
    is_whole = decision.row != 0 && word.find('=') != std::string_view::npos;
  }
  if (is_whole) return decision;
  refuse_words(fmt::format("'{}' is not something to {}", printable(word),
                           review::action_names.at(static_cast<std::size_t>(action))),
               is_pair                  ? "write SOURCE:ROW,SOURCE:ROW"
               : action == Action::edit ? "write SOURCE:ROW:COLUMN=VALUE, or SOURCE:ROW=TERM for a triple's object"
                                        : "write SOURCE:ROW:COLUMN for a cell, or SOURCE:ROW for a row or triple");
}

void read_decisions(std::span<const std::string> words, std::vector<Decision>& decisions) {
  const auto& names = review::action_names;
  const auto is_action = [&](const std::string& word) { return std::ranges::count(names, word) > 0; };
  if (!is_action(words.front())) {
    refuse_words(fmt::format("'{}' is not a decision", printable(words.front())),
                 "start with keep, edit, delete, confirm, reject, undo or history");
  }
  for (auto at = words.begin(); at != words.end();) {
    const auto action = static_cast<Action>(std::ranges::find(names, *at) - names.begin());
    const auto end = std::find_if(at + 1, words.end(), is_action);
    if (end == at + 1)
      refuse_words(fmt::format("there is nothing to {}", *at), "name a place after it, such as tax:17:city");
    while (++at != end) decisions.push_back(read_decision(action, *at));
  }
}

}  // namespace

DecideOptions with_words_read(DecideOptions options) {
  const std::vector<std::string> words = std::exchange(options.words, {});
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
  } else {
    read_decisions(words, options.decisions);
  }
  return options;
}

}  // namespace limno
